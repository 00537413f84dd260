// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { ChatLine, OutputField } from "./index";

export interface BindingView extends LinkView {
  node: string;
  key: string;
  access: "read" | "write";
  index: number;
}

export interface CanvasView {
  path: string[];
  has_graph: boolean;
  name: string;
  kind: "flow" | "decision";
  first_match: boolean;
  /** The expression given as `state=`. */
  state: string;
  state_class: string | null;
  /** The names that another cell must have defined by the time that this one runs. */
  needs: string[];
  /** False while a loop or helper that may add to the graph has not run. */
  complete: boolean;
  direction: "LR" | "TB";
  chosen_direction: "LR" | "TB" | null;
  /** An SVG path for each kind of node that has an icon. */
  icons: Record<string, string>;
  nodes: NodeView[];
  edges: EdgeView[];
  bindings: BindingView[];
  keys: KeyView[];
  scopes: ScopeView[];
}

/** A box, by its centre. */
export interface CentredBox {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A `Chat(...)` or an `Agent(...)`. */
export interface ChatView {
  is_agent: boolean;
  /** Empty if the call is written in the node's V. */
  variable: string;
  place: string;
  /** Each argument's source text, but for the key and those that have a field of their own here. */
  options: Record<string, string>;
  /** The code of each model that the graph or the notebook has. */
  models: string[];
  /** None if they are computed. */
  messages: ChatLine[] | null;
  /** None if they are computed. */
  tools: ToolView[] | null;
  /** None for a Chat, and if they are computed. */
  handoffs: string[] | null;
  choices: ChoiceView[];
  why_no_branches: string | null;
  preview: ChatLine[];
  has_values: boolean;
  fault: string | null;
}

export interface ChoiceView {
  choice: string | boolean | number;
  /** Where its branch leads, if it has one. */
  target: string | null;
}

export interface CopyNodes {
  nodes: string[];
}

export interface DescribeChat {
  node: string;
}

/** What each node takes and gives, where that can be known. */
export interface DescribeNodes {
  nodes: string[];
}

export interface EdgeView extends LinkView {
  source: string;
  target: string;
  kind: "flow" | "decision";
  on_error: string;
}

export interface ElementView {
  line: number | null;
  /** Made by a loop or a helper, so that no statement of its own can be edited. */
  by_code: boolean;
  problems: string[];
  /** All that the picture leaves out or shortens, for a tooltip. */
  detail: string;
}

/** A word on a node. `box` is relative to the node's centre, and `full` is not shortened. */
export interface FaceText {
  role: "name" | "caption" | "read" | "arrow" | "write" | "more";
  shown: string;
  full: string;
  box: CentredBox;
}

export type GetCatalog = Record<string, never>;

export type GetStarters = Record<string, never>;

export interface KeyView {
  name: string;
  title: string;
  role: "field" | "method" | "property" | "undeclared";
  /** Whether it is a field whose text the editor has. */
  editable: boolean;
  type: string;
  default: string;
  /** Whether its text says `list.append`, which the editor can take out. */
  append: boolean;
  /** The callable that a write goes through, if any. */
  setter: string;
  fields: OutputField[];
  problems: string[];
  place: CentredBox;
}

/** Keep in step with the cells of the other graphs that use a state key, since a rename will write to them. */
export interface LinkUsersOfKey {
  key: string;
}

export interface LinkView extends ElementView {
  cond: string;
  /** Each port of the receiver with its path into the sender's value. */
  terms: [string, string][];
  caption: string;
  caption_place: CentredBox | null;
  /** From the border of the sender to that of the receiver. */
  route: [number, number][];
}

export interface NodeView extends ElementView {
  name: string;
  /** The name, cut to one short line. */
  title: string;
  caption: string;
  role: "start" | "end" | null;
  /** False for a Start or End that the text does not mention yet. */
  exists: boolean;
  func: string;
  label: string;
  nested: boolean;
  is_break: boolean;
  for_each: (number | string)[];
  filter: boolean;
  flat: boolean;
  /** Those of concurrency, retries, backoff and timeout that are set. */
  policy: Record<string, number>;
  retry_on: string;
  fallback: string;
  place: CentredBox;
  kind: "start" | "end" | "step" | "model" | "person" | "graph";
  icon: CentredBox | null;
  texts: FaceText[];
}

/** How large a picture the canvas can show. It decides the direction as a graph opens, and at a Tidy. */
export interface OfferSpace {
  width: number;
  height: number;
}

export interface ScopeView {
  kind: "flow" | "decision";
  line: number;
  nodes: string[];
}

export interface StarterView {
  name: string;
  title: string;
  summary: string;
}

/** Forget where things were drawn, and lay the graph out afresh. With no direction, it takes the one that suits. */
export interface Tidy {
  direction?: "LR" | "TB" | null;
}

export interface ToolView {
  name: string;
  /** None for a Chat's tool, and where `approve` is computed. */
  needs_approval: boolean | null;
}
