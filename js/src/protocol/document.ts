// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { AddBranch, AddField, AddFunction, AddHandoff, AddModelNode, AddNode, AddScope, AddStateClass, AddTool, Connect, Disconnect, NewGraph, Paste, RemoveField, RemoveHandoff, RemoveNode, RemoveScope, RemoveTool, RenameNode, RenameStateKey, SetChatOption, SetPrompt, SetValidate, UpdateEdge, UpdateField, UpdateGraph, UpdateNode, UpdateScope, UpdateTool, UseStarter } from "./index";

export interface ApplyEdits {
  version: number;
  edits: (AddNode | UpdateNode | AddModelNode | SetChatOption | SetPrompt | AddTool | UpdateTool | RemoveTool | AddHandoff | RemoveHandoff | AddBranch | RenameNode | RemoveNode | Connect | UpdateEdge | Disconnect | AddScope | UpdateScope | RemoveScope | NewGraph | UseStarter | UpdateGraph | SetValidate | AddStateClass | AddField | UpdateField | RemoveField | RenameStateKey | AddFunction | Paste)[];
}

export interface BindingRef {
  type: "binding";
  node: string;
  key: string;
  access: "read" | "write";
  /** Tells apart several bindings of one node, key and access. */
  index: number;
}

/** The page has no way to the notebook's cells. */
export type CannotWriteCells = Record<string, never>;

/** Does nothing. Once it is answered, the topics show every earlier request. */
export type CatchUp = Record<string, never>;

/** The text that a cell should hold. A cell is known by its id, or else by its text and execution count. */
export interface CellText {
  buffer: number;
  label: string;
  id: string | null;
  number: number | null;
  text: string;
  /** What the cell held when it was last seen, while `text` has yet to be written over that. */
  replaces: string | null;
  /** What its metadata should hold: nothing if this is empty, and whatever it does if this is None. */
  notes: unknown;
}

/** Goes ahead of the topics, so that a cell is written while the picture is still being made. */
export interface CellsEdited {
  cells: CellText[];
}

/** The kernel's names, or the attributes of the dotted name `owner`; in a string, the nodes and state keys. */
export interface Complete {
  owner?: string;
  in_string?: boolean;
}

export interface Completion {
  label: string;
  type: "function" | "class" | "namespace" | "variable" | "property" | "text";
}

export interface Crumb {
  name: string;
  kind: string;
}

export type DismissOvertaken = Record<string, never>;

export interface DocumentState {
  version: number;
  path: string[];
  /** The outermost graph, then one for each step of the path. */
  crumbs: Crumb[];
  /** The cell or file of the graph on show. */
  buffer: number;
  label: string;
  text: string;
  /** False while the text does not parse, and the picture is of the last one that did. */
  readable: boolean;
  /** A graph with no source: a ready-made one, or one whose source is missing. */
  read_only: boolean;
  source_missing: boolean;
  /** The name of the library whose graph it is, if that is another. */
  library: string | null;
  problems: ProblemView[];
  cautions: ProblemView[];
  positions: Record<string, [number, number]>;
  cells: CellText[];
  /** The other cells that define what the graph uses. The editor only reads them. */
  followed: CellText[];
  not_run: NotRun[];
  cells_run: number;
  /** If the editor's own cell holds code that it edits: the ids of the other cells that can have displayed it. */
  own_cells: string[] | null;
  file_faults: string[];
  overtaken: Overtaken[];
  left_over: LeftOver[];
  /** Running a cell is known to put its waiting edits into it. */
  written_by_running: boolean;
  can_undo: boolean;
  can_redo: boolean;
}

export interface EdgeRef {
  type: "edge";
  source: string;
  target: string;
}

/** What is written at a cursor, or wholly inside a range. */
export interface ElementsIn {
  start: number;
  end: number;
}

export interface KeyRef {
  type: "key";
  name: string;
}

/** Edits that never reached their cell and are not in the picture. `text` is the cell as they would have left it. */
export interface LeftOver {
  id: string;
  label: string;
  text: string;
}

export interface NodeRef {
  type: "node";
  name: string;
}

/** Definitions that the graph uses, which have been typed in since the kernel ran them. */
export interface NotRun {
  buffer: number;
  label: string;
  names: string[];
  /** The editor's next run defines them again by itself. */
  runs_here: boolean;
}

/** A cell that changed before an edit reached it, and what the edit would have made of it. */
export interface Overtaken {
  label: string;
  text: string;
}

export interface ProblemView {
  message: string;
  hint: string;
  line: number | null;
  nodes: string[];
  edges: [string, string][];
  keys: string[];
}

/** Typing in the Code pane, which is merged with whatever else has changed since the text was `before`. */
export interface Retype {
  buffer: number;
  before: string;
  after: string;
}

export interface Retyped {
  /** What other people changed meanwhile, as replacements in the typed text. */
  changes: [number, number, string][];
  /** The first line at which they and the typing changed the same words. */
  clash: number | null;
}

export interface SavePositions {
  path: string[];
  positions: Record<string, [number, number]>;
  /** The picture before a drag or a Tidy. None when the page only saves what it shows, which is no step to undo. */
  shown?: Record<string, [number, number]> | null;
}

/** What a cell holds now. `notes` is its metadata, which may have been edited into anything. */
export interface SawCell {
  buffer: number;
  id: string;
  text: string;
  notes?: unknown;
}

export interface ScopeRef {
  type: "scope";
  index: number;
}

/** Put left-over edits back, or discard them. The reply is the line where they met a later change, if they did. */
export interface SettleLeftOver {
  id: string;
  put_back: boolean;
}

export interface ShowPath {
  path: string[];
}

export interface SpansOf {
  elements: (NodeRef | KeyRef | EdgeRef | BindingRef | ScopeRef)[];
}

/** The reply tells of a step that was passed over. */
export interface Undo {
  redo?: boolean;
}
