/** The graph on show, indexed by element, with what the canvas and the Properties pane both need to know of it. */

import { computed, effect, signal, untracked } from "@preact/signals";
import { type Editor, type Positions, perEditor } from "../editor";
import type { BindingView, CanvasView, CentredBox, EdgeView, KeyView, NodeView, ScopeView } from "../protocol";
import { type ElementRef, idOf } from "./elements";

export type NodeItem = NodeView & { type: "node" };
export type EdgeItem = EdgeView & { type: "edge" };
export type BindingItem = BindingView & { type: "binding" };
/** A key's own `type` is renamed, to leave that word to the tag. */
export type KeyItem = Omit<KeyView, "type"> & { type: "key"; annotation: string };
export type ScopeItem = ScopeView & { type: "scope"; index: number };

/** What has a place of its own, and what joins two of those. Each item is its own `ElementRef`. */
export type Box = NodeItem | KeyItem;
export type Link = EdgeItem | BindingItem;
export type Item = Box | Link | ScopeItem;
export type BoxRef = Extract<ElementRef, { name: string }>;
export type Point = { x: number; y: number };

export const isBox = (item: Item): item is Box => item.type === "node" || item.type === "key";
export const isLink = (item: Item): item is Link => item.type === "edge" || item.type === "binding";
export const isNode = (item: Item): item is NodeItem => item.type === "node";
export const nodeRef = (name: string): BoxRef => ({ type: "node", name });
export const keyRef = (name: string): BoxRef => ({ type: "key", name });

/** A link's sender and receiver. */
export function endsOf(link: Link): [BoxRef, BoxRef] {
  if (link.type === "edge") return [nodeRef(link.source), nodeRef(link.target)];
  const [node, key] = [nodeRef(link.node), keyRef(link.key)];
  return link.access === "write" ? [node, key] : [key, node];
}

/** An end as edge strings spell it. */
export function spell(end: BoxRef): string {
  return end.type === "key" ? `State/${end.name}` : end.name;
}

/** An element in words, for a heading or a screen reader. */
export function describe(item: Item): string {
  if (item.type === "scope") return `${item.kind} scope`;
  if (isBox(item)) return `${item.type === "key" ? "state key" : "node"} ${item.name}`;
  if (item.type === "edge") return `edge from ${item.source} to ${item.target}`;
  return `${item.access} of ${item.key} by ${item.node}`;
}

type Entry = [id: string, item: Item];
const entryOf = (item: Item): Entry => [idOf(item), item];

/** An element that an edit has not changed keeps its view object, and so its item. */
const entries = new WeakMap<object, Entry>();

function entriesOf<View extends object>(views: View[], itemOf: (view: View) => Item): Entry[] {
  return views.map((view) => {
    const entry = entries.get(view) ?? entryOf(itemOf(view));
    entries.set(view, entry);
    return entry;
  });
}

function itemsOf(view: CanvasView | undefined): Map<string, Item> {
  if (!view) return new Map();
  return new Map([
    ...entriesOf(view.nodes, (node) => ({ ...node, type: "node" })),
    ...entriesOf(view.keys, (key) => ({ ...key, type: "key", annotation: key.type })),
    ...entriesOf(view.edges, (edge) => ({ ...edge, type: "edge" })),
    ...entriesOf(view.bindings, (binding) => ({ ...binding, type: "binding" })),
    ...view.scopes.map((scope, index) => entryOf({ ...scope, type: "scope", index })),
  ]);
}

const TYPING_PAUSE_MS = 400;

export class Drawing {
  readonly view = computed(() => this.editor.link.topic("CanvasView").value);
  readonly items = computed(() => itemsOf(this.view.value));
  readonly boxes = computed(() => [...this.items.value.values()].filter(isBox));
  readonly links = computed(() => [...this.items.value.values()].filter(isLink));
  readonly scopes = computed(() => [...this.items.value.values()].filter((item) => item.type === "scope"));
  readonly selected = computed(() => this.editor.selection.value.flatMap((ref) => this.find(ref) ?? []));
  /** Whether all the bindings are drawn, and not only those of what is selected or pointed at. */
  readonly showsState = signal(false);
  private readonly iconPaths = computed(() => this.view.value?.icons);
  readonly icons = computed(
    () => new Map(Object.entries(this.iconPaths.value ?? {}).map(([kind, path]) => [kind, new Path2D(path)])),
  );

  private dueSave: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly editor: Editor) {
    editor.closed.addEventListener("abort", this.keepSavedPositionsCurrent());
  }

  find(ref: ElementRef): Item | undefined {
    return this.items.value.get(idOf(ref));
  }

  linksOf(box: BoxRef): Link[] {
    return this.links.value.filter((link) => endsOf(link).some((end) => idOf(end) === idOf(box)));
  }

  select(...refs: ElementRef[]): void {
    this.editor.selection.value = refs;
  }

  placeOf(box: Box): CentredBox {
    return { ...box.place, ...this.editor.moved.value[idOf(box)] };
  }

  /** Saves every position, so that a reload shows this very picture. `moved` may name elements about to be added. */
  place(moved: Positions = {}): void {
    clearTimeout(this.dueSave);
    this.editor.savePositions({ ...this.editor.shownPositions(), ...moved });
  }

  async tidy(direction = this.view.value?.chosen_direction): Promise<void> {
    clearTimeout(this.dueSave);
    this.editor.savePositions(null);
    await this.editor.link.request("Tidy", { direction });
  }

  /** Whether the kernel has moved a box from its saved place, as it does to make room for a label. */
  private hasMadeRoom(): boolean {
    const saved = this.editor.positions.peek();
    return this.boxes.peek().some((box) => {
      const [was, now] = [saved[idOf(box)], this.placeOf(box)];
      return was && Math.hypot(was.x - now.x, was.y - now.y) > 1;
    });
  }

  /** Once positions are saved, they follow what undo, redo and typing add, rename or move. Opening saves nothing. */
  private keepSavedPositionsCurrent(): () => void {
    let last: { path: string; ids: string } | undefined;
    return effect(() => {
      if (!this.view.value) return;
      const now = { path: JSON.stringify(this.view.value.path), ids: JSON.stringify(this.boxes.value.map(idOf)) };
      const before = last;
      last = now;
      if (before?.path !== now.path) {
        clearTimeout(this.dueSave);
      } else if (Object.keys(this.editor.positions.peek()).length > 0) {
        if (before.ids === now.ids && !untracked(() => this.hasMadeRoom())) return;
        clearTimeout(this.dueSave);
        this.dueSave = setTimeout(() => this.editor.link.alive.peek() && this.place(), TYPING_PAUSE_MS);
      }
    });
  }
}

export const drawingOf = perEditor((editor) => new Drawing(editor));
