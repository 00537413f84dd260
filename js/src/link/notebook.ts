// JupyterLab's and Notebook 7's model of the open notebook. This is outside anywidget's API, so it may be absent.
import type { CellText } from "../protocol";
import type { Model } from "./model";
import { optional } from "./optional";

export interface Signal<Change = unknown> {
  connect(slot: (sender: unknown, change: Change) => void): void;
  disconnect(slot: (sender: unknown, change: Change) => void): void;
}

export interface Output {
  readonly data?: Record<string, unknown>;
}

export interface Cell {
  readonly cell_type: string;
  readonly execution_count?: number | null;
  readonly changed: Signal<{ sourceChange?: unknown }>;
  readonly undoManager?: { stopCapturing(): void } | null;
  getId(): string;
  getSource(): string;
  updateSource(from: number, to: number, text: string): void;
  getMetadata(key: string): unknown;
  setMetadata(key: string, value: unknown): void;
  deleteMetadata(key: string): void;
  getOutputs?(): Output[];
  updateOutputs?(start: number, end: number, outputs: Output[], origin?: string): void;
}

export interface Notebook {
  readonly cells: Cell[];
  readonly changed: Signal<{ cellsChange?: unknown }>;
}

interface Context {
  readonly model?: { sharedModel?: Partial<Notebook> };
  save?(): Promise<void>;
  createCheckpoint?(): Promise<unknown>;
}

function contextOf(model: Model): Context | undefined {
  return (model.widget_manager as { context?: Context } | undefined)?.context;
}

export function notebookOf(model: Model): Notebook | undefined {
  return optional(() => {
    const notebook = contextOf(model)?.model?.sharedModel;
    return Array.isArray(notebook?.cells) && notebook.changed ? (notebook as Notebook) : undefined;
  });
}

/** Does what Jupyter's own Save does. VS Code has a context too, but with no notebook and a `save` that throws. */
export function saverOf(model: Model): (() => Promise<void>) | undefined {
  const context = notebookOf(model) && contextOf(model);
  if (!context?.save) return undefined;
  return async () => {
    await context.save?.();
    await context.createCheckpoint?.().catch(() => {}); // Not every drive has checkpoints.
  };
}

export const CELL_INDEX = "data-windowed-list-index";

/** The cell in whose output an element is. */
export function cellAround(element: Element, notebook: Notebook): Cell | undefined {
  const index = element.closest(`.jp-Cell[${CELL_INDEX}]`)?.getAttribute(CELL_INDEX);
  return index ? notebook.cells[Number(index)] : undefined;
}

/** A cell that was cut and pasted, or that ran before the kernel loaded us, has no id that the kernel knows. */
export function findCell(notebook: Notebook, wanted: CellText): Cell | undefined {
  const cells = notebook.cells.filter((cell) => cell.cell_type === "code");
  const texts = [wanted.text, wanted.replaces].map((text) => text?.trim());
  const alike = cells.filter((cell) => texts.includes(cell.getSource().trim()));
  const numbered = (cell: Cell) => wanted.number !== null && cell.execution_count === wanted.number;
  // A twin that has been run is a cell in its own right, unless edits that were waiting for one were pasted into it.
  const isFree = (cell: Cell) => !cell.execution_count || wanted.id === null || wanted.replaces !== null;
  const only = (found: Cell[]) => (found.length === 1 ? found[0] : undefined);
  return (
    cells.find((cell) => cell.getId() === wanted.id) ??
    only(alike.filter(numbered)) ??
    only(alike.filter(isFree)) ??
    (wanted.id === null ? only(cells.filter((cell) => numbered(cell) && sharesLines(cell, wanted.text))) : undefined)
  );
}

/** Execution counts outlive a kernel, so a count alone could name a stranger. */
function sharesLines(cell: Cell, text: string): boolean {
  const own = new Set(cell.getSource().split("\n"));
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.filter((line) => own.has(line)).length * 2 >= lines.length;
}

/** One step for the cell's own Undo. */
export function writeCell(cell: Cell, text: string): void {
  const { from, to, insert } = difference(cell.getSource(), text);
  cell.undoManager?.stopCapturing();
  cell.updateSource(from, to, insert);
  cell.undoManager?.stopCapturing();
}

/** The one replacement that turns a text into another, never splitting a surrogate pair. */
export function difference(before: string, after: string): { from: number; to: number; insert: string } {
  const most = Math.min(before.length, after.length);
  const isLowSurrogate = (index: number) => (before.charCodeAt(index) & 0xfc00) === 0xdc00;
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  if (isLowSurrogate(head)) head--;
  let tail = 0;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if (tail > 0 && isLowSurrogate(before.length - tail)) tail--;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}
