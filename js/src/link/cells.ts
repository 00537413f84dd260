// Keeps the notebook's cells and the kernel's texts equal. A cell is written only if it holds what the kernel last saw.
import { batch, signal } from "@preact/signals";
import type { CellText } from "../protocol";
import { type Link, Refusal } from "./link";
import { type Cell, findCell, type Notebook, writeCell } from "./notebook";

const METADATA_KEY = "designer";

export class CellSync {
  /** False until the kernel knows what the cells hold, so that no picture is drawn only to be replaced. */
  readonly ready = signal(false);
  /** The buffers whose cells cannot be reached from this page. */
  readonly unreachable = signal<ReadonlySet<number>>(new Set());
  /** True while the kernel has a text that came from another page's copy of the notebook. */
  readonly behind = signal(false);
  /** Called just before a cell's text is written. */
  readonly beforeWrite = new Set<() => void>();
  private readonly state;
  private readonly reported = new Map<number, string>();
  private watched = new Set<Cell>();
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private due = false;

  constructor(
    private readonly link: Link,
    readonly notebook: Notebook | undefined,
    closed: AbortSignal,
  ) {
    this.state = link.topic("DocumentState");
    // The kernel then looks after the edits. Only a lost reply rejects this.
    if (!notebook) link.request("CannotWriteCells", {}).catch(() => {});
    const onCells = (_: unknown, change: { cellsChange?: unknown }) => change.cellsChange && this.soon();
    notebook?.changed.connect(onCells);
    const unsubscribe = this.state.subscribe(() => this.soon());
    link.on("CellsEdited", ({ cells }) => this.write(cells));
    closed.addEventListener("abort", () => {
      unsubscribe();
      notebook?.changed.disconnect(onCells);
      this.watch(new Set());
    });
  }

  /**
   * Runs a change after all earlier ones, once the kernel knows of every keystroke, and writes its result.
   * `version` is that of the picture before those keystrokes.
   */
  change<T>(action: (version: number) => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const version = this.state.peek()?.version ?? 0;
      await this.reconcile(true);
      const result = await action(version);
      this.write();
      return result;
    });
  }

  /** Runs a task after all earlier ones: at once, if there are none. */
  inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = this.waiting++ === 0 ? task() : this.queue.then(task);
    this.queue = result.catch(() => {}).then(() => this.waiting--);
    return result;
  }

  /** Resolves once every change so far, and each that was waiting for one of them, is in the cells. */
  async settled(): Promise<void> {
    // With no kernel, there is nothing to wait for.
    await this.change(() => this.link.request("CatchUp", {})).catch(() => {});
    do {
      await this.queue;
      await new Promise((resolve) => setTimeout(resolve));
    } while (this.waiting > 0);
  }

  /** Whether a view of the editor in this cell came with a copy of another cell, whose code it would edit. */
  isCopy(cell: Cell): boolean {
    const { own_cells, cells = [] } = this.state.value ?? {};
    const isLinked = () => this.pairs(cells).some(([, linked]) => linked === cell);
    return !!own_cells && !own_cells.includes(cell.getId()) && !isLinked();
  }

  private readonly onCell = (_: unknown, change: { sourceChange?: unknown }) => change.sourceChange && this.soon();

  private soon(): void {
    if (this.due) return;
    this.due = true;
    this.inTurn(async () => {
      await null; // Jupyter may be half-way through a change to its cells.
      this.due = false;
      return this.reconcile(false);
    }).catch((error) => {
      // Lost messages are followed by every topic, which brings us here again.
      if (!(error instanceof Refusal)) throw error;
    });
  }

  private get known(): CellText[] {
    const { cells = [], followed = [] } = this.state.peek() ?? {};
    return [...cells, ...followed];
  }

  private pairs(cells = this.known): [CellText, Cell | undefined][] {
    const wanted = this.link.alive.peek() ? cells : [];
    return wanted.map((each) => [each, this.notebook && findCell(this.notebook, each)]);
  }

  private write(cells?: CellText[]): void {
    for (const [wanted, cell] of this.pairs(cells)) {
      if (!cell || !this.reported.has(wanted.buffer)) continue;
      if (cell.getSource() === wanted.replaces) {
        for (const listener of this.beforeWrite) listener();
        writeCell(cell, wanted.text);
      }
      writeNotes(cell, wanted.notes);
    }
  }

  /** Two pages with their own copies of a notebook would report against each other for ever, unless they must `insist`. */
  private async reconcile(insist: boolean): Promise<void> {
    if (!this.state.peek()) return;
    this.write();
    const pairs = this.pairs();
    // The text of a lost cell may be pasted, or written by the magic, into any other.
    const isSeeking = pairs.some(([, cell]) => !cell);
    this.watch(new Set(isSeeking ? this.notebook?.cells : pairs.flatMap(([, cell]) => cell ?? [])));
    const edited = new Set(this.state.peek()?.cells.map((each) => each.buffer));
    const drawn = pairs.filter(([wanted]) => edited.has(wanted.buffer));
    if (drawn.every(([wanted, cell]) => cell && tellsNothingNew(cell, wanted))) this.ready.value = true;
    let behind = false;
    for (const [{ buffer, id, text, replaces }, cell] of pairs) {
      if (!cell) continue;
      const held = cell.getSource();
      const isNew = !this.reported.has(buffer) || id !== cell.getId();
      const differs = held !== (replaces ?? text);
      if (isNew || (differs && (insist || held === text || held !== this.reported.get(buffer)))) {
        await this.link.request("SawCell", {
          buffer,
          id: cell.getId(),
          text: held,
          notes: cell.getMetadata(METADATA_KEY),
        });
        this.soon();
      } else behind ||= differs && edited.has(buffer);
      this.reported.set(buffer, held);
    }
    batch(() => {
      this.unreachable.value = new Set(pairs.filter(([, cell]) => !cell).map(([wanted]) => wanted.buffer));
      this.behind.value = behind;
      this.ready.value = true;
    });
  }

  private watch(cells: Set<Cell>): void {
    for (const cell of this.watched) if (!cells.has(cell)) cell.changed.disconnect(this.onCell);
    for (const cell of cells) if (!this.watched.has(cell)) cell.changed.connect(this.onCell);
    this.watched = cells;
  }
}

function tellsNothingNew(cell: Cell, wanted: CellText): boolean {
  const notes = canonical(cell.getMetadata(METADATA_KEY));
  return cell.getSource() === wanted.text && (notes === undefined || notes === canonical(wanted.notes));
}

function writeNotes(cell: Cell, notes: unknown): void {
  const [kept, wanted] = [canonical(cell.getMetadata(METADATA_KEY)), canonical(notes)];
  if (notes === null || wanted === (kept ?? "{}")) return;
  if (wanted === "{}") cell.deleteMetadata(METADATA_KEY);
  else cell.setMetadata(METADATA_KEY, notes);
}

/** Saving a notebook sorts its keys. */
function canonical(value: unknown): string | undefined {
  return JSON.stringify(value, (_, each) =>
    each && typeof each === "object" && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );
}
