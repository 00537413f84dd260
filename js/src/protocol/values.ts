// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export interface ChatLine {
  role: string;
  text: string;
}

export interface ChatPreview {
  kind: "chat";
  lines: ChatLine[];
  /** How many earlier messages are left out. */
  omitted: number;
}

export interface Contents {
  preview: TextPreview | TablePreview | ImagePreview | ChatPreview | null;
  entries: NamedValue[];
  offset: number;
  total: number;
}

/** Of a line that only one side has, `change` is the part that its counterpart lacks. */
export interface DiffLine {
  side: "both" | "left" | "right" | "gap";
  start: string;
  change: string;
  end: string;
}

export interface Difference {
  lines: DiffLine[];
  note: string | null;
}

/** What an edit of a value starts from. Each is None unless it is exact, and of a size fit to edit. */
export interface Editable {
  literal: string | null;
  text: string | null;
}

export interface ImagePreview {
  kind: "image";
  url: string;
}

/** A named value in a tree, with what a step did to it. */
export interface NamedValue {
  label: string;
  value: Value;
  change: "added" | "changed" | "removed" | null;
  /** The summary of the value that it replaced, where that says something. */
  before: string | null;
  note: string | null;
  /** The Python that leads to it from the value around it, such as `.age` or `[0]`, if it can be edited in place. */
  accessor: string | null;
}

/** A text diff of two whole values, by handle. None stands for no value. */
export interface ReadDifference {
  left: number | null;
  right: number | null;
}

export interface ReadEditable {
  handle: number;
}

/** A page of a value's children. With no offset, the page that holds the first change. */
export interface ReadValue {
  handle: number;
  offset?: number | null;
}

/** Bind a copy of the value to a notebook variable. */
export interface SendToNotebook {
  handle: number;
  name: string;
  overwrite?: boolean;
}

export interface TablePreview {
  kind: "table";
  columns: string[];
  /** Each begins with its index. */
  rows: string[][];
  caption: string;
}

export interface TextPreview {
  kind: "text";
  text: string;
  omitted: number;
}

export interface Value {
  handle: number;
  summary: string;
  tone: "text" | "scalar" | "other";
  expandable: boolean;
}
