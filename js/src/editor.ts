import { computed, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type ElementRef, idOf } from "./canvas/elements";
import type { CellSync } from "./link/cells";
import { attempt, type Link, type Refusal } from "./link/link";
import type { DocumentState, Requests } from "./protocol";

export type SideTab = "properties" | "state" | "breakpoints";
export type BottomTab = "trace" | "conversation" | "source" | "code" | "problems" | "input";
export type Positions = Record<string, { x: number; y: number }>;
export type Edit = Requests["ApplyEdits"][0]["edits"][number];

/** One widget's state in the page. All its views share it. */
export class Editor {
  readonly document;
  /** The library whose graph this is, if it is another. Nothing of such a graph can be edited. */
  readonly library;
  /** Set in a page that was exported. It has no kernel, and its run can only be looked at. */
  readonly report;
  readonly selection = signal<readonly ElementRef[]>([]);
  readonly sideTab = signal<SideTab>("properties");
  readonly bottomTab = signal<BottomTab>("trace");
  readonly status = signal("idle");
  readonly activeNode = signal<string | null>(null);
  /** Changes when the reason for a refusal may no longer hold. */
  readonly circumstances;
  refreshStillPicture = async () => {};
  /** Why the last action was refused. It goes when the code changes or a cell runs, since the reason may have gone. */
  readonly notice = signal<string | null>(null);
  /** What the Code pane held when its typing met someone else's change. */
  readonly clash = signal<{ label: string; line: number; typed: string } | null>(null);
  /** A line for the Code pane to go to. It sets this back to null. */
  readonly wantedLine = signal<number | null>(null);
  /** Counts the times that the Source pane was called for. */
  readonly sourceCalls = signal(0);
  /** Where the user has dragged the elements of the graph on show. */
  readonly positions;
  /** The same, for as long as the kernel's picture does not show them. */
  readonly moved;
  private readonly unsaved = signal<{ path: string; positions: Positions } | null>(null);

  constructor(
    readonly link: Link,
    readonly cells: CellSync,
    readonly closed: AbortSignal,
  ) {
    const state = link.topic("DocumentState");
    this.document = computed(() => (cells.ready.value ? state.value : undefined));
    this.library = computed(() => state.value?.library ?? null);
    this.report = link.topic("Report");
    const path = computed(() => JSON.stringify(state.value?.path));
    const saved = computed(() => JSON.stringify(state.value?.positions ?? {}));
    this.positions = computed<Positions>(() => {
      if (this.unsaved.value?.path === path.value) return this.unsaved.value.positions;
      const points: DocumentState["positions"] = JSON.parse(saved.value);
      return Object.fromEntries(Object.entries(points).map(([id, [x, y]]) => [id, { x, y }]));
    });
    // A report has no kernel to draw the picture again.
    this.moved = computed<Positions>(() =>
      this.report.value || this.unsaved.value?.path === path.value ? this.positions.value : {},
    );
    this.circumstances = computed(() => {
      const { version, cells_run, file_faults, problems } = state.value ?? {};
      return `${version} ${cells_run} ${file_faults} ${problems?.length}`;
    });
    const stop = this.circumstances.subscribe(() => {
      this.notice.value = null;
    });
    closed.addEventListener("abort", stop);
  }

  /** Applies edits to the graph on show, all or none, as one step to undo. Rejects with a `Refusal`. */
  async edit(...edits: Edit[]): Promise<void> {
    await this.cells.change((version) => this.link.request("ApplyEdits", { version, edits }));
  }

  async undo(redo = false): Promise<void> {
    const passedOver = await this.attempt(this.cells.change(() => this.link.request("Undo", { redo })));
    if (passedOver) this.notice.value = passedOver;
  }

  redo(): Promise<void> {
    return this.undo(true);
  }

  /** Shows the graph reached through these nested nodes; the outermost for none. */
  async showPath(path: readonly string[]): Promise<void> {
    await this.cells.change(() => {
      this.selection.value = [];
      return this.link.request("ShowPath", { path: [...path] });
    });
  }

  openNested(node: string): Promise<unknown> {
    return this.attempt(this.showPath([...(this.document.value?.path ?? []), node]));
  }

  showLine(line: number): void {
    this.wantedLine.value = line;
    this.bottomTab.value = "code";
  }

  showSource(): void {
    if (this.report.peek()) return;
    this.bottomTab.value = "source";
    this.sourceCalls.value = this.sourceCalls.peek() + 1;
  }

  /** Replaces the dragged positions of the graph on show; null forgets them. If that moves anything, it can be undone. */
  savePositions(positions: Positions | null): void {
    const path = this.document.peek()?.path ?? [];
    const unsaved = { path: JSON.stringify(path), positions: positions ?? {} };
    const [shown, wanted] = [rounded(this.shownPositions()), rounded(unsaved.positions)];
    const moves = !positions || Object.entries(wanted).some(([id, at]) => id in shown && `${at}` !== `${shown[id]}`);
    const save = () => this.link.request("SavePositions", { path, positions: wanted, shown: moves ? shown : null });
    this.unsaved.value = unsaved;
    this.cells.inTurn(save).then(
      () => {
        if (this.unsaved.peek() === unsaved) this.unsaved.value = null;
      },
      (refusal: Refusal) => {
        this.notice.value = refusal.message;
      },
    );
  }

  /** Waits for an action, and shows the reason if it is refused. Gives undefined then. */
  attempt<T>(action: Promise<T>): Promise<T | undefined> {
    return attempt(action, this.notice);
  }

  /** Where each node and state key is drawn. */
  shownPositions(): Positions {
    const { nodes = [], keys = [] } = this.link.topic("CanvasView").peek() ?? {};
    const places = [
      ...nodes.map(({ name, place }) => [idOf({ type: "node", name }), place] as const),
      ...keys.map(({ name, place }) => [idOf({ type: "key", name }), place] as const),
    ];
    return Object.fromEntries(places.map(([id, { x, y }]) => [id, this.moved.peek()[id] ?? { x, y }]));
  }
}

function rounded(positions: Positions): DocumentState["positions"] {
  return Object.fromEntries(Object.entries(positions).map(([id, { x, y }]) => [id, [Math.round(x), Math.round(y)]]));
}

export const EditorContext = createContext<Editor | null>(null);

export function useEditor(): Editor {
  const editor = useContext(EditorContext);
  if (!editor) throw new Error("useEditor needs an EditorContext above it.");
  return editor;
}

/** Gives each editor its own `create(editor)`, made on first use. */
export function perEditor<T extends object>(create: (editor: Editor) => T): (editor: Editor) => T {
  const made = new WeakMap<Editor, T>();
  return (editor) => {
    const value = made.get(editor) ?? create(editor);
    made.set(editor, value);
    return value;
  };
}
