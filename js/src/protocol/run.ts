// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { CostStop, RetryOffer, Value } from "./index";

export interface AddBreakpoint {
  rule: BreakRule;
  replaces?: number | null;
}

/** For a question that waits; or with `next_turn`, for Start once the run has finished. */
export interface Answer {
  value?: Typed;
  /** What is typed in the question's form, in place of `value`. */
  fields?: Record<string, string> | null;
  question?: string | null;
  next_turn?: boolean;
}

/** One field of a model that is asked for. */
export interface AnswerField {
  name: string;
  title: string;
  hint: string;
  options: ReadyAnswer[];
  is_required: boolean;
}

export interface BatchProgress {
  path: string[];
  done: number;
  total: number;
}

/** `target` is a node's path, or for `change` the path of a graph followed by a state key. */
export interface BreakRule {
  kind: "before" | "after" | "change" | "before_tool" | "after_tool" | "tool_error";
  target: string[];
  when: string | null;
  visit: number | null;
  tool: string | null;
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
  action: "run" | "step" | "into" | "out" | "back" | "pause" | "abandon" | "restart" | "retry";
  /** The page showed a run to go on with. If that has ended since, no new one is begun. */
  midway?: boolean;
  /** For Retry. None does what `RetryOffer` says. */
  reuse?: boolean | null;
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

/** Drop every run but the one on show. */
export type ForgetRuns = Record<string, never>;

/** Say how typed text will be taken, without running any of it. */
export interface Interpret {
  value: Typed;
  use: "input" | "state" | "answer";
  question?: string | null;
}

/** The store's runs, latest first: at most `limit` of those whose row has the text `wanted`. */
export interface ListRuns {
  wanted?: string;
  limit?: number | null;
}

/** The graph changed under the run, which cannot go on from where it stands. */
export interface LostPosition {
  message: string;
  /** The last step from which it can. */
  step: number | null;
}

export interface OpenRun {
  run_id: string;
  partition: string | null;
}

export interface Reading {
  mode: "auto" | "text" | "literal" | "python";
  sends: string | null;
  fault: string | null;
}

/** A ready-made answer. */
export interface ReadyAnswer {
  title: string;
  value: Typed;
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
  cautions: string[];
}

export interface RunRow {
  number: number;
  status: "idle" | "paused" | "running" | "waiting" | "failed" | "finished";
  steps: number;
  input: string;
  began: number;
}

export interface RunState {
  status: "idle" | "paused" | "running" | "waiting" | "failed" | "finished";
  message: string;
  /** Those that make sense now. */
  actions: ("run" | "step" | "into" | "out" | "back" | "pause" | "abandon" | "restart" | "retry")[];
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
  is_pausing: boolean;
  questions: WaitingQuestion[];
  questions_left_out: number;
  /** The nodes that have asked. */
  waiting: string[][];
  output: Value | null;
  failure: string | null;
  retry: RetryOffer | null;
  cost_stop: CostStop | null;
  lost: LostPosition | null;
  /** Why the last move was not made, if the stored run was someone else's. */
  overtaken: string | null;
  branch: string;
  branches: string[];
  run_id: string | null;
  partition: string | null;
  is_stored: boolean;
  has_store: boolean;
  number: number | null;
  /** All that are kept, the one on show included, newest first. */
  runs: RunRow[];
  forgotten: number;
}

export interface RunTo {
  path: string[];
}

export interface SetInputs {
  input: Typed;
  state: Typed;
}

export interface ShowRun {
  number: number;
}

export interface StoredRun {
  run_id: string;
  partition: string | null;
  graph: string;
  status: string;
  input: string;
  /** Such as "waiting at confirm". */
  standing: string;
  is_running: boolean;
  updated: number | null;
}

/** Where the run has been. */
export interface Trail {
  visits: Visits[];
  edges: EdgeTaken[];
}

/** A value as the user typed it. `auto` stands until they choose a mode, and is whichever suits the receiver. */
export interface Typed {
  text: string;
  mode: "auto" | "text" | "literal" | "python";
}

export interface Visits {
  path: string[];
  count: number;
}

export interface WaitingQuestion {
  id: string;
  /** Such as "research[2].approve". */
  asker: string;
  value: Value;
  /** In place of `value`: a short text, or the whole of plain data where a yes or a no is wanted. */
  text: string | null;
  /** None at a break, which takes any answer. */
  type: string | null;
  choices: ReadyAnswer[];
  fields: AnswerField[];
}
