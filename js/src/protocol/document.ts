// Generated from designer/widget/protocol by `npm run types`. Do not edit.

export interface ApplyEdits {
  version: number;
  edits: unknown[];
}

export interface DocumentRequests {
  ApplyEdits: [ApplyEdits, null];
  Undo: [Undo, null];
  Redo: [Redo, null];
  ShowPath: [ShowPath, null];
}

export interface DocumentState {
  version: number;
  name: string;
  path: string[];
  problems: string[];
  can_undo: boolean;
  can_redo: boolean;
}

export interface DocumentTopics {
  DocumentState: DocumentState;
}

export type Redo = Record<string, never>;

export interface ShowPath {
  path: string[];
}

export type Undo = Record<string, never>;
