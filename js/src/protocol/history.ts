// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { Bill, ChatLine, NamedValue, NodeUsage, ToolCallView, Trail, Value } from "./index";

export interface BranchComparison {
  /** How many steps come before the branches part. */
  shared: number;
  left: BranchSide;
  right: BranchSide;
  /** Those on which the branches end differently. */
  keys: ComparedKey[];
}

export interface BranchSide {
  rows: ComparedStep[];
  total: number;
}

export interface Checkout {
  branch: string;
}

export interface Compare {
  left: string;
  right: string;
  offset: number;
  limit: number;
}

/** A side that lacks the key has None. */
export interface ComparedKey {
  name: string;
  left: Value | null;
  right: Value | null;
}

export interface ComparedStep {
  step: number;
  name: string;
  summary: string;
  failed: boolean;
  differs: boolean;
  /** The handle of its output, or of its failure's message. */
  result: number;
  /** The same for this call on the other branch, if that made it. */
  counterpart: number | null;
}

export interface ContextUse {
  path: string[];
  key: string;
  access: "read" | "write";
}

export interface EditInput {
  port: string;
  expression: string;
  accessors?: string[];
}

/** Go on from a step, in a new branch, as if it had returned this. */
export interface EditOutput {
  step: number;
  expression: string;
  branch: string | null;
}

export interface EditState {
  graph: string[];
  key: string;
  expression: string;
  /** Those of the entries that lead to the part to replace. With none, it is the whole value. */
  accessors?: string[];
}

export interface Evaluate {
  expression: string;
  step: number | null;
  graph: string[];
}

export interface GraphState {
  graph: string[];
  /** The path with its batch numbers, such as `each[1]`. */
  name: string;
  keys: StateKey[];
}

/** A node that is still running, with the end of what it has streamed or printed. */
export interface LiveCall {
  name: string;
  text: string;
}

export interface ModelCallView {
  messages: ChatLine[];
  reply: ChatLine[];
  facts: string[];
}

/** The run just after one step, or as it stands. */
export interface Moment {
  step: number | null;
  /** The step that met the breakpoint, if the run stands at one. */
  stopped_after: number | null;
  node: string[] | null;
  /** Of the innermost graph first, then of those around it. */
  states: GraphState[];
  /** The node that `next_input` is for, with its batch numbers. */
  next_name: string | null;
  next_input: NamedValue[] | null;
  /** For a moment in the past. */
  trail: Trail | null;
  context: ContextUse[];
  outputs: OutputFields[];
  usage: NodeUsage[];
}

export interface OutputFields {
  path: string[];
  names: string[];
}

export interface Printed {
  kind: "stdout" | "stderr" | "log";
  text: string;
}

export interface ReadMoment {
  step: number | null;
}

export interface ReadStep {
  step: number;
}

/** Rows from `offset`; or around the step `reveal`; or, with neither, the last ones. */
export interface ReadTrace {
  offset: number | null;
  limit: number;
  reveal?: number | null;
  filter?: string;
  collapsed?: number[];
}

/** Go back to just before a step. What follows is a new branch. */
export interface Rewind {
  step: number;
  branch: string | null;
  reuse?: boolean;
}

export interface StateKey {
  entry: NamedValue;
  length: number | null;
  writer: Writer | null;
}

export interface StepDetail {
  step: number;
  name: string;
  input: NamedValue[];
  output: Value | null;
  route: string | null;
  printed: Printed[];
  streamed: string;
  changes: NamedValue[];
  traceback: string | null;
  /** Each error that the run went on from: what was done about it, then its traceback. */
  handled: string[];
  model_calls: ModelCallView[];
  tool_calls: ToolCallView[];
  /** Why each attempt before the last one failed. */
  attempts: string[];
}

export interface Totals {
  seconds: number;
  tokens: number;
  tool_errors: number;
  bill: Bill;
}

export interface TracePage {
  rows: TraceRow[];
  offset: number;
  total: number;
  totals: Totals;
  live: LiveCall[];
}

export interface TraceRow {
  /** None for a nested graph that has not finished. */
  step: number | null;
  name: string;
  depth: number;
  /** For a row with rows inside, what to collapse it by. */
  group: number | null;
  summary: string;
  failed: boolean;
  /** One that went back to the model, so the step did not fail. */
  has_tool_error: boolean;
  /** One that a fallback or an error edge dealt with. */
  has_handled_error: boolean;
  printed: boolean;
  /** Seconds of running before it began. Pauses do not count. */
  start: number;
  seconds: number;
  tokens: number | null;
  bill: Bill | null;
}

export interface Writer {
  step: number;
  name: string;
}
