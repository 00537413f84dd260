// Generated from designer/editor/protocol by `npm run types`. Do not edit.

export interface AnswerPrompt {
  stop: number;
  text: string;
}

export interface BreakAtLine {
  file: string;
  line: number;
  when?: string | null;
}

export interface EvaluateInFrame {
  stop: number;
  frame: number;
  expression: string;
}

export interface FrameRow {
  function: string;
  file: string;
  label: string;
  line: number;
  text: string;
}

export interface InsideNode {
  /** The user's own, outermost first. */
  frames: FrameRow[];
  /** A call stands still, half-way through. */
  is_held: boolean;
  /** Changes whenever the frames are those of another stop. */
  stop: number;
  /** What the last frame raised, if they are a failure's. */
  error: string | null;
  prompt: LinePrompt | null;
  /** What the run's other calls do meanwhile. */
  others: string | null;
}

export interface LineBreakpointRow {
  id: number;
  function: string;
  label: string;
  line: number;
  text: string;
  when: string | null;
  enabled: boolean;
  /** Its line has been deleted. */
  missing: boolean;
}

export interface LineBreakpoints {
  rows: LineBreakpointRow[];
}

/** A call of `input()` or `getpass()` that waits. */
export interface LinePrompt {
  text: string;
  is_secret: boolean;
  /** The end of what the call has printed so far, which may be the real question. */
  printed: string;
}

/** A function as it was when it was defined. */
export interface Listing {
  name: string;
  role: "node" | "condition" | "helper";
  file: string;
  /** Such as "cell 3", or a file's name. */
  label: string;
  cell: SourceCell | null;
  lines: SourceLine[];
  /** Its cell or file now has other text for it. */
  is_outdated: boolean;
}

export interface Listings {
  functions: Listing[];
  /** Which of them was asked for. */
  wanted: number;
  /** Why there is none, or why a run cannot stop in them. */
  note: string | null;
}

export interface ReadLocals {
  stop: number;
  frame: number;
}

/** The functions of a node, together with that of a frame or of a line breakpoint. */
export interface ReadSource {
  node?: string[] | null;
  frame?: number | null;
  breakpoint?: number | null;
}

export interface SetLineCondition {
  id: number;
  when: string | null;
}

export interface SourceCell {
  id: string | null;
  number: number | null;
  text: string;
}

export interface SourceLine {
  /** As in a traceback. */
  number: number;
  text: string;
  can_stop: boolean;
  breakpoint: number | null;
}
