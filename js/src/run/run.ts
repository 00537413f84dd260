import { computed, effect, signal, untracked } from "@preact/signals";
import type { RunActions } from "../canvas/overlay";
import { type Editor, perEditor, useEditor } from "../editor";
import type { BreakRule, Control, Moment, Totals, Typed } from "../protocol";
import { type Path, samePath } from "./format";
import { paintOverlay } from "./overlay";
import { Query } from "./query";

export type Action = Control["action"];
export type TraceView = "steps" | "compare" | "stored";

const FOLLOW_INTERVAL_MS = 700;

/** The page's side of a run: what the user is looking at, and what they can ask of it. */
export class Run implements RunActions {
  readonly state;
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
  /** The path of the nested graph on the canvas. */
  readonly level = computed<Path>(() => JSON.parse(this.levelKey.value));
  readonly overlay = computed(() =>
    paintOverlay(this.level.value, this.state.value, this.moment.answer.value, this.breakpoints.value?.rows ?? []),
  );
  private readonly levelKey = computed(() => JSON.stringify(this.editor.document.value?.path ?? []));
  private inputsSaved: Promise<unknown> = Promise.resolve();

  constructor(private readonly editor: Editor) {
    this.state = editor.link.topic("RunState");
    this.breakpoints = editor.link.topic("BreakpointList");
    this.onChange(
      () => this.state.value?.status ?? "idle",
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
    const timer = setInterval(() => this.following.value && this.refresh(), FOLLOW_INTERVAL_MS);
    editor.closed.addEventListener("abort", () => clearInterval(timer));
  }

  can(action: Action): boolean {
    return this.state.value?.actions.includes(action) ?? false;
  }

  async control(action: Action): Promise<void> {
    if (!this.can(action)) return;
    this.beforeMoving();
    await this.inputsSaved;
    const { cells, link } = this.editor;
    const send = () => link.request("Control", { action });
    // What was just typed in a cell must reach the kernel first, but Pause waits for nothing.
    await this.editor.attempt(action === "pause" ? send() : cells.change(send));
  }

  /** A run that starts after this call starts with these, even if the kernel has not got them yet. */
  saveInputs(input: Typed, state: Typed): void {
    this.inputsSaved = this.editor.attempt(this.editor.link.request("SetInputs", { input, state }));
  }

  async answer(): Promise<void> {
    const value = this.answerDraft.value;
    await this.editor.link.request("Answer", { value });
    this.answerDraft.value = { ...value, text: "" };
    this.returnToPresent();
  }

  runTo(node: string): void {
    this.beforeMoving();
    void this.editor.attempt(this.editor.link.request("RunTo", { path: [...this.level.value, node] }));
  }

  toggleBreakpoint(node: string): void {
    this.toggle({ kind: "before", target: [...this.level.value, node], when: null, visit: null });
  }

  breakOnChange(key: string, graph: Path = this.level.value): void {
    this.toggle({ kind: "change", target: [...graph, key], when: null, visit: null });
  }

  watches(key: string, graph: Path): boolean {
    return this.breakpointsLike({ kind: "change", target: [...graph, key] }).length > 0;
  }

  returnToPresent(): void {
    this.picked.value = null;
    this.rewinding.value = null;
  }

  /** Opens the question that comes before a rewind. */
  offerRewind(step: number): void {
    this.editor.bottomTab.value = "trace";
    this.traceView.value = "steps";
    this.rewinding.value = step;
  }

  private toggle(rule: BreakRule): void {
    const { link } = this.editor;
    const ids = this.breakpointsLike(rule);
    void this.editor.attempt(
      ids.length ? link.request("RemoveBreakpoints", { ids }) : link.request("AddBreakpoint", { rule }),
    );
  }

  private breakpointsLike({ kind, target }: Pick<BreakRule, "kind" | "target">): number[] {
    return (this.breakpoints.value?.rows ?? [])
      .filter(({ rule }) => (rule.kind === "change") === (kind === "change") && samePath(rule.target, target))
      .map((row) => row.id);
  }

  private beforeMoving(): void {
    this.returnToPresent();
    this.traceView.value = "steps";
    if (this.editor.sideTab.value === "properties") this.editor.sideTab.value = "state";
    if (this.editor.bottomTab.value === "input") this.editor.bottomTab.value = "trace";
  }

  /** Between runs, whoever picks something wants to edit it. */
  private showSelection(): void {
    const { selection, sideTab, status } = this.editor;
    const isBetweenRuns = status.value === "idle" || status.value === "finished";
    if (isBetweenRuns && selection.value.length > 0 && sideTab.value === "state") sideTab.value = "properties";
  }

  private showStatus(status: string): void {
    const { editor } = this;
    const answered = editor.status.value === "waiting" && editor.bottomTab.value === "input";
    if (status === "waiting") editor.bottomTab.value = "input";
    else if (status === "failed" || answered) editor.bottomTab.value = "trace";
    editor.status.value = status;
  }

  private readMoment(): void {
    const idle = (this.state.value?.status ?? "idle") === "idle";
    const step = this.pastStep.value;
    this.moment.ask(async () => (idle ? undefined : this.editor.link.request("ReadMoment", { step })));
  }

  /** The node that the canvas should show. It holds still while the run is moving. */
  private focus(): Path | null {
    const [state, moment] = [this.state.value, this.moment.answer.value];
    if (!state || state.status === "idle" || state.status === "running") return null;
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
    const watched = computed(read);
    const stop = effect(() => {
      const value = watched.value;
      untracked(() => react(value));
    });
    this.editor.closed.addEventListener("abort", stop);
  }
}

export const runOf = perEditor((editor) => new Run(editor));

export function useRun(): Run {
  return runOf(useEditor());
}
