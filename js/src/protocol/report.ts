// Generated from designer/editor/protocol by `npm run types`. Do not edit.
import type { BranchComparison, CanvasView, Contents, ConversationLine, Difference, DocumentState, Moment, RunState, StepDetail, Totals, TraceRow } from "./index";

/** No kernel sends this. An exported page holds it, and answers its own requests from it. */
export interface Report {
  name: string;
  /** What a reader must know, such as what is left out. */
  notes: string[];
  /** The outermost first. */
  graphs: ReportedGraph[];
  branch: string;
  branches: ReportedBranch[];
  comparisons: ReportedComparison[];
  differences: ReportedDifference[];
  /** By handle, the stretches of each value that are kept. There are none of one that is left out. */
  values: Contents[][];
}

export interface ReportedBranch {
  state: RunState;
  rows: TraceRow[];
  totals: Totals;
  /** None for one that is left out. */
  steps: (ReportedStep | null)[];
  end: Moment;
  conversation: ConversationLine[];
}

export interface ReportedComparison {
  left: string;
  right: string;
  comparison: BranchComparison;
}

export interface ReportedDifference {
  left: number | null;
  right: number | null;
  difference: Difference;
}

export interface ReportedGraph {
  document: DocumentState;
  view: CanvasView;
}

export interface ReportedStep {
  detail: StepDetail;
  moment: Moment;
}
