// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export type * from "./canvas";
export type * from "./catalog";
export type * from "./conversation";
export type * from "./core";
export type * from "./document";
export type * from "./export";
export type * from "./history";
export type * from "./inside";
export type * from "./report";
export type * from "./run";
export type * from "./source";
export type * from "./spending";
export type * from "./table";
export type * from "./values";

export type Requests = import("./canvas").CanvasRequests & import("./conversation").ConversationRequests & import("./core").CoreRequests & import("./document").DocumentRequests & import("./export").ExportRequests & import("./history").HistoryRequests & import("./inside").InsideRequests & import("./run").RunRequests & import("./spending").SpendingRequests & import("./table").TableRequests & import("./values").ValuesRequests;

export type Topics = import("./canvas").CanvasTopics & import("./document").DocumentTopics & import("./export").ExportTopics & import("./inside").InsideTopics & import("./report").ReportTopics & import("./run").RunTopics & import("./table").TableTopics;

export type Events = import("./document").DocumentEvents;
