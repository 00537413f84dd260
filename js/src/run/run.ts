import { computed, type Signal, signal } from "@preact/signals";
import { type Editor, perEditor, useEditor } from "../editor";
import type { Answer, BreakpointRow, BreakRule, Control, Moment, RunState, Totals, Typed } from "../protocol";
import { type Path, samePath } from "./format";
import { paintOverlay } from "./overlay";
import { Query } from "./query";

export type Action = Control["action"];
export type TraceView = "steps" | "compare" | "stored" | "earlier";

const FOLLOW_INTERVAL_MS = 700;
const UNSEEN_MS = 1500;

/** The page's side of a run: what the user is looking at, and what they can ask of it. */
export class Run {
  /** Without a kernel, what the run was last seen to be, with nothing under way and nothing on offer. */
  readonly state = computed(() => {
    const state = this.editor.link.topic("RunState").value;
    return state && !this.editor.link.connected.value ? stilled(state) : state;
  });
  readonly breakpoints;
  /** The row picked in the trace; null follows the run. */
  readonly picked = signal<number | null>(null);
  /** The picked step, unless the run still stands there. */
  readonly pastStep = computed(() => {
    const picked = this.picked.value;
    return picked !== null && picked < (this.state.value?.steps ?? 0) - 1 ? picked : null;
  });
  readonly moment = new Query<Moment>();
  readonly traceView = signal<TraceView>("steps");
  readonly filter = signal("");
  readonly totals = signal<Totals | undefined>(undefined);
  /** The step that the user is being asked to confirm a rewind to. */
  readonly rewinding = signal<number | null>(null);
  readonly following = signal(false);
  /** The paths of the open rows of the value trees. */
  readonly expanded = signal<ReadonlySet<string>>(new Set());
  readonly answerDraft = signal<Typed>({ text: "", mode: "auto" });
  /** True while the Input pane has the answer box, and not the input of a new run. */
  readonly asking = signal(false);
  /** True once the user has chosen to give a finished run further turns. */
  readonly conversing = signal(false);
  /** The path of the nested graph on the canvas. */
  readonly level = computed<Path>(() => JSON.parse(this.levelKey.value));
  readonly overlay = computed(() =>
    paintOverlay(this.level.value, this.state.value, this.moment.answer.value, this.breakpoints.value?.rows ?? []),
  );
  private readonly levelKey = computed(() => JSON.stringify(this.editor.document.value?.path ?? []));
  private inputsSaved: Promise<unknown> = Promise.resolve();
  private views = 0;

  constructor(private readonly editor: Editor) {
    this.breakpoints = editor.link.topic("BreakpointList");
    this.onChange(
      () => (editor.link.connected.value ? (this.state.value?.status ?? "idle") : "disconnected"),
      (status) => this.showStatus(status),
    );
    this.onChange(
      () => this.state.value?.node?.join(".") ?? null,
      (node) => {
        editor.activeNode.value = node;
      },
    );
    this.onChange(
      () => this.state.value?.timeline,
      () => this.returnToPresent(),
    );
    this.onChange(
      () => `${this.state.value?.revision} ${this.pastStep.value} ${editor.link.gaps.value}`,
      () => this.readMoment(),
    );
    this.onChange(
      () => JSON.stringify(this.focus()),
      () => this.followIntoGraph(),
    );
    this.onChange(
      () => editor.selection.value,
      () => this.showSelection(),
    );
    // Code that came with the notebook's metadata is in no cell, so it is put on show before it can run.
    const inputs = editor.link.topic("RunInputs");
    this.onChange(
      () => inputs.value?.input.mode === "python" || inputs.value?.state.mode === "python",
      (isCode) => {
        if (isCode && editor.status.value === "idle") editor.bottomTab.value = "input";
      },
    );
    const timer = setInterval(() => this.following.value && this.refresh(), FOLLOW_INTERVAL_MS);
    editor.closed.addEventListener("abort", () => clearInterval(timer));
  }

  can(action: Action): boolean {
    return this.state.value?.actions.includes(action) ?? false;
  }

  async control(action: Action, reuse: boolean | null = null): Promise<void> {
    if (!this.can(action)) return;
    const { cells, link } = this.editor;
    const midway = !this.isOver();
    const send = () => link.request("Control", { action, midway, reuse });
    if (action === "pause" || action === "abandon") return void (await this.editor.attempt(send()));
    this.beforeMoving();
    await this.inputsSaved;
    // What was just typed in a cell must reach the kernel first.
    await this.editor.attempt(cells.change(send));
  }

  /** There is nothing to go on with, so Run and Step begin a new run. */
  isOver(): boolean {
    const status = this.state.value?.status ?? "idle";
    return status === "idle" || status === "finished";
  }

  /** The step whose details are on show: the picked one, or the one that met a breakpoint, or the last. */
  shownStep(state: RunState): number {
    const [last, moment] = [state.steps - 1, this.moment.answer.value];
    const met = moment?.step === last ? moment.stopped_after : null;
    return Math.min(this.picked.value ?? met ?? last, last);
  }

  /** Counts a view of the run, until the returned function is called. A run that has lost its last view is paused. */
  watch(): () => void {
    this.views++;
    return () => {
      this.views--;
      // Moving a cell removes its view only for a moment.
      setTimeout(() => this.views === 0 && this.control("pause"), UNSEEN_MS);
    };
  }

  /** A run that starts after this call starts with these, even if the kernel has not got them yet. */
  saveInputs(input: Typed, state: Typed): void {
    this.inputsSaved = this.editor.attempt(this.editor.link.request("SetInputs", { input, state }));
  }

  /** Answers a question, or else gives a finished run its next turn. */
  async answer(given: Omit<Answer, "next_turn">): Promise<void> {
    const { cells, link } = this.editor;
    const next_turn = given.question === undefined;
    await cells.change(() => link.request("Answer", { ...given, next_turn }));
    this.returnToPresent();
  }

  /** Sends what is in a box, and keeps what is typed there meanwhile. */
  async answerFrom(draft: Signal<Typed>, question?: string): Promise<void> {
    const value = draft.value;
    await this.answer({ value, question });
    draft.value = { ...value, text: draft.value.text.replace(value.text, "") };
  }

  offerNextTurn(): void {
    this.conversing.value = this.asking.value = true;
    this.editor.bottomTab.value = "input";
  }

  runTo(node: string): void {
    this.beforeMoving();
    const { cells, link } = this.editor;
    const path = [...this.level.value, node];
    void this.editor.attempt(cells.change(() => link.request("RunTo", { path })));
  }

  toggleBreakpoint(node: string): void {
    this.toggle({ kind: "before", target: [...this.level.value, node], when: null, visit: null, tool: null });
  }

  breakOnChange(key: string, graph: Path = this.level.value): void {
    this.toggle({ kind: "change", target: [...graph, key], when: null, visit: null, tool: null });
  }

  watches(key: string, graph: Path): boolean {
    return this.breakpointsLike({ kind: "change", target: [...graph, key] }).some((row) => row.enabled);
  }

  /** An open question about a rewind was about the step that was on show before. */
  pick(step: number | null): void {
    this.picked.value = step;
    this.rewinding.value = null;
  }

  returnToPresent(): void {
    this.pick(null);
  }

  /** Opens the question that comes before a rewind. */
  offerRewind(step: number): void {
    this.editor.bottomTab.value = "trace";
    this.traceView.value = "steps";
    this.rewinding.value = step;
  }

  /** A breakpoint that took more than a click to make is switched off and on, and never removed. */
  private toggle(plain: BreakRule): void {
    const { link } = this.editor;
    const rows = this.breakpointsLike(plain);
    const enabled = !rows.some((row) => row.enabled);
    const requests = rows.map(({ id, rule }) =>
      enabled || rule.when || rule.visit || rule.kind !== plain.kind
        ? link.request("EnableBreakpoint", { id, enabled })
        : link.request("RemoveBreakpoints", { ids: [id] }),
    );
    void this.editor.attempt(Promise.all(rows.length ? requests : [link.request("AddBreakpoint", { rule: plain })]));
  }

  private breakpointsLike({ kind, target }: Pick<BreakRule, "kind" | "target">): BreakpointRow[] {
    return (this.breakpoints.value?.rows ?? []).filter(
      ({ rule }) => (rule.kind === "change") === (kind === "change") && samePath(rule.target, target),
    );
  }

  private beforeMoving(): void {
    this.returnToPresent();
    this.traceView.value = "steps";
    if (this.isOver()) this.conversing.value = false;
    this.asking.value = this.editor.status.value === "waiting";
    if (this.editor.sideTab.value === "properties") this.editor.sideTab.value = "state";
    if (this.editor.bottomTab.value === "input") this.editor.bottomTab.value = "trace";
  }

  /** Between runs, whoever picks something wants to edit it. */
  private showSelection(): void {
    const { report, selection, sideTab, status } = this.editor;
    const isBetweenRuns = status.value === "idle" || status.value === "finished";
    if (isBetweenRuns && !report.value && selection.value.length > 0 && sideTab.value === "state")
      sideTab.value = "properties";
  }

  private showStatus(status: string): void {
    const { editor } = this;
    // The answer box stays for as long as another answer may follow.
    const mayAskAgain = status === "running" || (status === "finished" && this.conversing.value);
    const isDone = this.asking.value && !mayAskAgain && editor.bottomTab.value === "input";
    // The Source pane shows a failure at its line.
    const isInSource = editor.bottomTab.value === "source" && !!editor.link.topic("InsideNode").value?.frames.length;
    const showsFailure = status === "failed" && !isInSource && this.breakpoints.value?.on_exception !== false;
    this.asking.value = status === "waiting" || (this.asking.value && mayAskAgain);
    if (status === "waiting" && !editor.report.value) editor.bottomTab.value = "input";
    else if (showsFailure || isDone) editor.bottomTab.value = "trace";
    editor.status.value = status;
  }

  private readMoment(): void {
    if (!this.editor.link.connected.value) return;
    const idle = (this.state.value?.status ?? "idle") === "idle";
    const step = this.pastStep.value;
    this.moment.ask(async () => (idle ? undefined : this.editor.link.request("ReadMoment", { step })));
  }

  /** The node that the canvas should show. It holds still while the run is moving. */
  private focus(): Path | null {
    const [state, moment] = [this.state.value, this.moment.answer.value];
    if (!state || state.status === "idle" || state.status === "running") return null;
    if (!this.editor.link.connected.value) return null;
    return (moment?.trail ? moment.node : state.node) ?? [];
  }

  private followIntoGraph(): void {
    const graph = this.focus()?.slice(0, -1);
    // A nested graph that the editor cannot open is still marked on the node that holds it.
    if (graph && !samePath(graph, this.level.value)) this.editor.showPath(graph).catch(() => {});
  }

  private refresh(): void {
    this.editor.link.request("RefreshRun", {}).catch((error: Error) => {
      this.following.value = false;
      this.editor.notice.value = error.message;
    });
  }

  private onChange<T>(read: () => T, react: (value: T) => void): void {
    this.editor.closed.addEventListener("abort", computed(read).subscribe(react));
  }
}

function stilled(state: RunState): RunState {
  const message = "No connection to the kernel";
  return { ...state, message, actions: [], node: null, running: [], batches: [], lost: null, is_pausing: false };
}

export const runOf = perEditor((editor) => new Run(editor));

export function useRun(): Run {
  return runOf(useEditor());
}
