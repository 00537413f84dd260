// marimo gives a widget no way to the notebook, but each cell's text is in a CodeMirror editor on the page.
import { EditorView } from "@codemirror/view";
import type { Cell, Notebook } from "./notebook";
import { optional } from "./optional";

// The editor of a Markdown or SQL cell does not hold the code that the kernel has.
const EDITORS = '[data-cell-id] [data-testid="cell-editor"] .cm-content[data-language="python"]';

const known = new WeakMap<EditorView, Cell>();

/** Undefined elsewhere, and in a marimo app, which has no editors. */
export function marimoNotebook(): Notebook | undefined {
  if (!customElements.get("marimo-anywidget") || cellsOnPage().length === 0) return undefined;
  return {
    get cells() {
      return cellsOnPage();
    },
    changed: { connect() {}, disconnect() {} },
  };
}

function cellsOnPage(): Cell[] {
  return [...document.querySelectorAll<HTMLElement>(EDITORS)].flatMap((content) => {
    const view = optional(() => EditorView.findFromDOM(content));
    if (!view) return [];
    const cell = known.get(view) ?? cellIn(view);
    known.set(view, cell);
    return cell;
  });
}

function cellIn(view: EditorView): Cell {
  const id = view.dom.closest<HTMLElement>("[data-cell-id]")?.dataset.cellId ?? "";
  const observers = new Map<unknown, MutationObserver>();
  return {
    cell_type: "code",
    changed: {
      connect(slot) {
        const observer = new MutationObserver(() => slot(view, { sourceChange: true }));
        observer.observe(view.contentDOM, { childList: true, characterData: true, subtree: true });
        observers.set(slot, observer);
      },
      disconnect(slot) {
        observers.get(slot)?.disconnect();
        observers.delete(slot);
      },
    },
    getId: () => id,
    getSource: () => view.state.doc.toString(),
    updateSource: (from, to, insert) => view.dispatch({ changes: { from, to, insert } }),
    // A marimo cell has no metadata.
    getMetadata: () => undefined,
    setMetadata() {},
    deleteMetadata() {},
  };
}
