// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export type * from "./canvas";
export type * from "./catalog";
export type * from "./conversation";
export type * from "./core";
export type * from "./document";
export type * from "./export";
export type * from "./history";
export type * from "./inside";
export type * from "./messages";
export type * from "./report";
export type * from "./run";
export type * from "./source";
export type * from "./spending";
export type * from "./table";
export type * from "./values";
