// The text of the graph on show, in CodeMirror, tied both ways to the kernel's text and the canvas's selection.
import { isolateHistory } from "@codemirror/commands";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, ChangeSet, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, type ViewUpdate } from "@codemirror/view";
import { effect, untracked } from "@preact/signals";
import { type ElementRef, refOf } from "../canvas/elements";
import type { Editor } from "../editor";
import { Refusal } from "../link/link";
import { difference } from "../link/notebook";
import { pythonSetup } from "./python";

const fromKernel = Annotation.define<true>();
const setMarked = StateEffect.define<[number, number][]>();
const mark = Decoration.mark({ class: "dz-code-selected" });

const marked = StateField.define({
  create: () => Decoration.none,
  update(marks, transaction) {
    const spans = transaction.effects.find((each) => each.is(setMarked))?.value as [number, number][] | undefined;
    if (!spans) return marks.map(transaction.changes);
    const valid = spans.filter(([from, to]) => from < to && to <= transaction.newDoc.length);
    const ranges = valid.map(([from, to]) => mark.range(from, to));
    return Decoration.set(ranges, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class CodeEditor {
  private readonly view: EditorView;
  /** The kernel's text when it last answered, and what has been typed since. */
  private base: string;
  private typed: ChangeSet;
  private sending = false;
  private followed: string | undefined;
  private selectedHere: readonly ElementRef[] | undefined;
  private revealed: readonly ElementRef[] | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly buffer: number,
  ) {
    this.base = editor.document.peek()?.text ?? "";
    this.typed = ChangeSet.empty(this.base.length);
    const extensions = [
      pythonSetup(editor.link),
      marked,
      EditorView.updateListener.of((update) => this.changed(update)),
    ];
    this.view = new EditorView({ state: EditorState.create({ doc: this.base, extensions }) });
  }

  mount(parent: HTMLElement): () => void {
    const { document, selection, wantedLine } = this.editor;
    parent.append(this.view.dom);
    // CodeMirror keeps its styles, and looks for the selection, in the root that it is told of.
    const root = parent.getRootNode();
    this.view.setRoot(root instanceof ShadowRoot ? root : parent.ownerDocument);
    const effects = [
      effect(() => {
        if (document.value?.buffer !== this.buffer) return;
        const selected = selection.value;
        untracked(() => {
          this.follow();
          void this.markSelected(selected);
        });
      }),
      effect(() => {
        if (wantedLine.value === null) return;
        const { doc } = this.view.state;
        const line = doc.line(Math.min(wantedLine.value, doc.lines));
        wantedLine.value = null;
        this.revealed = selection.peek();
        this.view.dispatch({
          selection: { anchor: line.to },
          effects: EditorView.scrollIntoView(line.from, { y: "center" }),
        });
        this.view.focus();
      }),
    ];
    return () => {
      for (const dispose of effects) dispose();
      this.view.destroy();
    };
  }

  private get text(): string {
    return this.view.state.doc.toString();
  }

  private get fileIsAway(): boolean {
    return !!this.editor.document.peek()?.file_faults.length;
  }

  /** Shows the kernel's text and problems, unless typing is on its way there. */
  private follow(): void {
    const state = this.editor.document.peek();
    if (this.sending || state?.buffer !== this.buffer || this.fileIsAway) return;
    const isNews = state.text !== this.followed;
    this.followed = state.text;
    if (isNews && this.text !== state.text) {
      void this.send();
      return;
    }
    const { doc } = this.view.state;
    const diagnostics = state.problems.flatMap(({ line, message, hint }): Diagnostic[] => {
      if (line === null) return [];
      const { from, to, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
      const severity = state.readable ? "warning" : "error";
      return [{ from: Math.min(to, from + text.search(/\S|$/)), to, severity, message: `${message} ${hint}` }];
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  private changed(update: ViewUpdate): void {
    if (update.docChanged) {
      if (update.transactions.every((each) => each.annotation(fromKernel))) return;
      this.typed = this.typed.compose(update.changes);
      void this.send();
    } else if (update.transactions.some((each) => each.isUserEvent("select"))) {
      void this.selectOnCanvas();
    }
  }

  private async send(): Promise<void> {
    if (this.sending) return;
    const { editor } = this;
    this.sending = true;
    try {
      do await editor.cells.change(() => this.exchange());
      while (!this.typed.empty);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (this.fileIsAway) {
        editor.notice.value = "Your typing is kept here, and will be saved once the file can be read again.";
        this.followed = undefined;
      } else {
        editor.notice.value = `${error.message} Undo in the Code pane brings back what you typed.`;
        this.withdraw();
      }
    } finally {
      this.sending = false;
    }
    this.follow();
  }

  /** Gives the kernel what has been typed, and takes in what others have changed, around any later keystrokes. */
  private async exchange(): Promise<void> {
    const { editor, buffer, base: before } = this;
    const sent = this.view.state.doc;
    const after = sent.toString();
    this.typed = ChangeSet.empty(sent.length);
    const { changes, clash } = await editor.link.request("Retype", { buffer, before, after });
    const specs = changes.map(([from, to, insert]) => ({ from, to, insert }));
    const theirs = ChangeSet.of(specs, sent.length);
    if (clash !== null)
      editor.clash.value = { label: editor.document.peek()?.label ?? "", line: clash, typed: this.text };
    const arriving = theirs.map(this.typed);
    this.base = theirs.apply(sent).toString();
    this.typed = this.typed.map(theirs, true);
    this.view.dispatch({ changes: arriving, annotations: [fromKernel.of(true), Transaction.addToHistory.of(false)] });
  }

  /** Goes back to the kernel's text. The typing that it refused stays in the pane's own Undo. */
  private withdraw(): void {
    const state = this.editor.document.peek();
    if (state?.buffer === this.buffer) this.base = state.text;
    this.typed = ChangeSet.empty(this.base.length);
    const annotations = [fromKernel.of(true), isolateHistory.of("full")];
    this.view.dispatch({ changes: difference(this.text, this.base), annotations });
  }

  private async selectOnCanvas(): Promise<void> {
    const range = this.view.state.selection.main;
    const elements = await quietly(this.editor.link.request("ElementsIn", { start: range.from, end: range.to }));
    if (!elements || !range.eq(this.view.state.selection.main)) return;
    this.selectedHere = elements;
    this.editor.selection.value = elements;
  }

  private async markSelected(elements: readonly ElementRef[]): Promise<void> {
    const asked = elements.length > 0 ? this.editor.link.request("SpansOf", { elements: elements.map(refOf) }) : [];
    const spans = await quietly(asked);
    if (!spans || this.sending || elements !== this.editor.selection.peek()) return;
    this.view.dispatch({ effects: setMarked.of(spans) });
    if (spans[0] && elements !== this.selectedHere && elements !== this.revealed) {
      // CodeMirror's own way would scroll the notebook as well.
      const top = this.view.lineBlockAt(Math.min(spans[0][0], this.view.state.doc.length)).top;
      const pane = this.view.scrollDOM;
      if (top < pane.scrollTop || top > pane.scrollTop + pane.clientHeight - 24)
        pane.scrollTop = top - pane.clientHeight / 3;
    }
    this.revealed = elements;
  }
}

/** For a question that the user did not ask, whose refusal is no news to them. */
async function quietly<T>(answer: Promise<T> | T): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
