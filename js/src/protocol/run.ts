// Generated from designer/widget/protocol by `npm run types`. Do not edit.
import type { Value } from "./index";

export interface AddBreakpoint {
  rule: BreakRule;
  replaces?: number | null;
}

export interface Answer {
  value: Typed;
}

export interface BatchProgress {
  path: string[];
  done: number;
  total: number;
}

/** `target` is a node's path, or for `change` the path of a graph followed by a state key. */
export interface BreakRule {
  kind: "before" | "after" | "change";
  target: string[];
  when: string | null;
  visit: number | null;
}

export interface BreakpointList {
  rows: BreakpointRow[];
  on_exception: boolean;
  nodes: string[][];
}

export interface BreakpointRow {
  id: number;
  rule: BreakRule;
  enabled: boolean;
  /** The graph has no such node at present. */
  missing: boolean;
}

export interface Control {
  action: "run" | "step" | "into" | "out" | "back" | "pause" | "restart" | "retry";
}

export interface EdgeTaken {
  graph: string[];
  source: string;
  target: string;
  why: string | null;
}

export interface EnableBreakpoint {
  /** None stands for the stop on an exception. */
  id: number | null;
  enabled: boolean;
}

/** Say how typed text will be taken, without running any of it. */
export interface Interpret {
  value: Typed;
}

/** The store's runs, latest first. */
export type ListRuns = Record<string, never>;

export interface OpenRun {
  run_id: string;
  partition: string | null;
}

/** Take in what another process has added to the open run. */
export type RefreshRun = Record<string, never>;

export interface RemoveBreakpoints {
  ids: number[];
}

/** What the next run starts with. A blank field stands for what the cell gave. */
export interface RunInputs {
  input: Typed;
  state: Typed;
  given_input: string | null;
  given_state: string | null;
}

export interface RunRequests {
  Control: [Control, null];
  RunTo: [RunTo, null];
  Answer: [Answer, null];
  SetInputs: [SetInputs, null];
  Interpret: [Interpret, string];
  AddBreakpoint: [AddBreakpoint, null];
  EnableBreakpoint: [EnableBreakpoint, null];
  RemoveBreakpoints: [RemoveBreakpoints, null];
  ListRuns: [ListRuns, StoredRun[]];
  OpenRun: [OpenRun, null];
  RefreshRun: [RefreshRun, null];
}

export interface RunState {
  status: "idle" | "paused" | "running" | "waiting" | "failed" | "finished";
  message: string;
  /** Those that make sense now. */
  actions: ("run" | "step" | "into" | "out" | "back" | "pause" | "restart" | "retry")[];
  /** Changes when step numbers stop meaning what they did: a new run, a rewind, another branch. */
  timeline: number;
  /** Changes whenever anything that was read about the run may be out of date. */
  revision: number;
  steps: number;
  node: string[] | null;
  running: string[][];
  batches: BatchProgress[];
  changed: string[][];
  trail: Trail;
  question: Value | null;
  output: Value | null;
  failure: string | null;
  stranded: Stranded | null;
  branch: string;
  branches: string[];
  run_id: string | null;
  has_store: boolean;
}

export interface RunTo {
  path: string[];
}

export interface RunTopics {
  RunState: RunState;
  RunInputs: RunInputs;
  BreakpointList: BreakpointList;
}

export interface SetInputs {
  input: Typed;
  state: Typed;
}

export interface StoredRun {
  run_id: string;
  partition: string | null;
  graph: string;
  status: string;
  updated: number | null;
}

/** The graph changed under the run, which cannot go on from where it stands. */
export interface Stranded {
  message: string;
  /** The last step from which it can. */
  step: number | null;
}

/** Where the run has been. */
export interface Trail {
  visits: Visits[];
  edges: EdgeTaken[];
}

/** A value as the user typed it. `auto` takes a JSON or Python literal, and anything else as text. */
export interface Typed {
  text?: string;
  mode?: "auto" | "text" | "python";
}

export interface Visits {
  path: string[];
  count: number;
}
