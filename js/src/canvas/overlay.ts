/** What a run paints over the graph that is on show. The debugger fills it in and the canvas draws it. */

import type { ContextUse, EdgeTaken } from "../protocol";

export interface NodeRun {
  phase?: "paused" | "waiting" | "running" | "failed";
  visits?: number;
  /** What it has cost and how long it has taken, such as "$0.012" and "1.4 s". */
  usage?: { cost: string; time: string };
  batch?: { done: number; total: number };
  breakpoint?: "on" | "off" | "conditional";
  /** Its code differs from what the run has used so far. */
  changed?: boolean;
  /** The fields of its last output, which the mapping editor offers. */
  outputFields?: readonly string[];
}

export interface KeyRun {
  /** A few characters shown after the key's name, such as "[2]". */
  note?: string;
  changed?: boolean;
}

export interface RunOverlay {
  nodes: ReadonlyMap<string, NodeRun>;
  taken: readonly (EdgeTaken & { last: boolean })[];
  /** The run has finished, so what it has not reached was passed by. */
  isOver?: boolean;
  /** Reads and writes made through `Context`, which no edge declares. */
  context: readonly { node: string; key: string; access: ContextUse["access"] }[];
  keys: ReadonlyMap<string, KeyRun>;
}
