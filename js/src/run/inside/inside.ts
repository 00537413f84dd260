import { computed, effect, signal } from "@preact/signals";
import { type Editor, perEditor, useEditor } from "../../editor";
import type { FrameRow } from "../../protocol";
import type { Path } from "../format";
import { runOf } from "../run";

/** What the Source pane is about. */
export type Subject = { node: Path } | { breakpoint: number } | "run";

/** The page's side of a run that stands inside a node, or has failed there. */
export class Inside {
  readonly state = computed(() =>
    this.editor.link.connected.value ? this.editor.link.topic("InsideNode").value : undefined,
  );
  readonly breakpoints;
  /** None while the panes show an earlier step. */
  readonly frames = computed<FrameRow[]>(() =>
    runOf(this.editor).pastStep.value === null ? (this.state.value?.frames ?? []) : [],
  );
  /** The chosen one of `frames`; -1 if there are none. */
  readonly frame = computed(() => Math.min(this.picked.value ?? Infinity, this.frames.value.length - 1));
  /** A call stands still, half-way through. */
  readonly isHeld = computed(() => this.state.value?.is_held ?? false);
  /** The step buttons go by lines. */
  readonly isAtLine = computed(() => this.isHeld.value && !this.state.value?.prompt && this.frames.value.length > 0);
  /** The last question was that of `input()` or `getpass()`, and not a break's. */
  readonly isAfterPrompt = signal(false);
  readonly subject = signal<Subject>("run");
  private readonly picked = signal<number | null>(null);

  constructor(private readonly editor: Editor) {
    this.breakpoints = editor.link.topic("LineBreakpoints");
    const stop = computed(() => this.state.value?.stop);
    const effects = [
      effect(() => {
        const [first] = editor.selection.value;
        if (first?.type === "node") this.subject.value = { node: [...runOf(editor).level.peek(), first.name] };
        else if (!first) this.subject.value = "run";
      }),
      stop.subscribe((number) => number && this.showStop()),
      effect(() => {
        const state = runOf(editor).state.value;
        if (this.state.value?.prompt) this.isAfterPrompt.value = true;
        else if (state?.questions.length || state?.status === "finished") this.isAfterPrompt.value = false;
      }),
      effect(() => {
        if (editor.activeNode.value) this.subject.value = "run";
      }),
    ];
    for (const dispose of effects) editor.closed.addEventListener("abort", dispose);
  }

  pick(frame: number): void {
    this.picked.value = frame;
    this.show("run");
  }

  show(subject: Subject): void {
    this.subject.value = subject;
    this.editor.showSource();
  }

  private showStop(): void {
    this.picked.value = null;
    if (!this.state.value?.frames.length) return;
    this.subject.value = "run";
    this.editor.sideTab.value = "state";
    if (this.isAtLine.value) this.editor.showSource();
  }
}

export const insideOf = perEditor((editor) => new Inside(editor));

export function useInside(): Inside {
  return insideOf(useEditor());
}
