// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export type CloseRow = Record<string, never>;

/** The graph, with the number of rows that took each edge and that failed at each node. */
export interface Flow {
  frame: [number, number, number, number];
  nodes: FlowNode[];
  edges: FlowEdge[];
}

export interface FlowEdge {
  source: string;
  target: string;
  /** As SVG spells it. */
  path: string;
  /** Where the arrowhead is, and its heading in degrees. */
  tip: [number, number, number];
  label: string;
  label_box: [number, number, number, number];
  rows: number;
}

export interface FlowNode {
  name: string;
  label: string;
  is_terminal: boolean;
  /** Left, top, width and height. */
  box: [number, number, number, number];
  rows: number;
  failed: number;
}

/** Show a row's run in the debugger. The reply is the row's place among those that the query finds. */
export interface OpenRow {
  key: number;
  query: TableQuery;
  /** Open instead the row that is this far from it. */
  move?: number;
  side?: string | null;
}

export interface OpenedRow {
  key: number;
  title: string;
  /** Its longer cells, each with its column's title. */
  texts: [string, TableCell][];
  /** The runs that it has to choose from, in a comparison. */
  sides: string[];
  side: string | null;
}

export interface ReadTable {
  query: TableQuery;
  offset: number;
  limit: number;
}

export interface TableCell {
  text: string;
  tone: "plain" | "good" | "bad" | "quiet";
}

export interface TableColumn {
  title: string;
  kind: "number" | "word" | "text" | "long text";
}

export interface TablePage {
  offset: number;
  /** How many rows the query finds. */
  total: number;
  rows: TableRow[];
}

/** The rows that reached a node, that failed at it, or that went from it to `target`. */
export interface TablePlace {
  node: string;
  target?: string | null;
  failed?: boolean;
}

export interface TableQuery {
  /** Text in any cell, or a test of a column of numbers, such as `score < 1`. */
  text?: string;
  group?: string | null;
  place?: TablePlace | null;
  /** A column's place among the columns. */
  sort?: number | null;
  descending?: boolean;
}

export interface TableRow {
  key: number;
  cells: TableCell[];
}

export interface TableState {
  revision: number;
  title: string;
  progress: string;
  is_running: boolean;
  columns: TableColumn[];
  /** Of text in each row. */
  lines: number;
  /** Each status or verdict, with its number of rows. */
  groups: [string, number][];
  totals: TableTotal[];
  notes: string[];
  flow: Flow | null;
  opened: OpenedRow | null;
}

export interface TableTotal {
  title: string;
  value: string;
  note: string;
  tone: "plain" | "good" | "bad" | "quiet";
}
