// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export interface Bill {
  spent: number;
  saved: number;
  calls: number;
  reused: number;
  /** Why more may have been spent. */
  gaps: string[];
}

export interface CostStop {
  spent: number;
  limit: number | null;
}

/** Of all the visits of a node, with whatever is nested in it. */
export interface NodeUsage {
  path: string[];
  seconds: number;
  bill: Bill;
}

/** The failed step had replies from a model, which Retry can reuse. */
export interface RetryOffer {
  replies: number;
  /** Since the step failed. Of a run that failed elsewhere, that is unknown. */
  code: "changed" | "same" | "unknown";
  reuses: boolean;
}

/** For the run on show, as it was typed. Blank means no limit. */
export interface SetMaxCost {
  dollars: string;
}
