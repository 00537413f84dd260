// Generated from designer/widget/protocol by `npm run types`. Do not edit.

export type * from "./core";
export type * from "./document";

export type Requests = import("./core").CoreRequests & import("./document").DocumentRequests;

export type Topics = import("./document").DocumentTopics;

export type Events = Record<never, never>;
