// Generated from designer/editor/protocol by `npm run types`. Do not edit.

/** Send every topic again: the page is new, or has missed a frame. */
export type Sync = Record<string, never>;
