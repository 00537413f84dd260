/** One view of the canvas: a cytoscape instance kept in step with the drawing, the run and the selection. */

import { effect, signal, untracked } from "@preact/signals";
import cytoscape, { type Collection, type Core, type NodeSingular } from "cytoscape";
import type { Editor } from "../editor";
import type { CentredBox } from "../protocol";
import { type Run, runOf } from "../run/run";
import { theme } from "../shell/theme";
import { type Actions, actionsOf, type Destination } from "./actions";
import type { BranchQuestion } from "./branches";
import { keepSizeWhileHidden, skipFirstTriggers } from "./cytoscapePatches";
import { type Box, type BoxRef, type Drawing, drawingOf, nodeRef, type Point, type ScopeItem } from "./drawing";
import { type ElementRef, idOf } from "./elements";
import { type Bounds, boundsOf, middleOf, sizeOf } from "./framing";
import type { RunOverlay } from "./overlay";
import { OVERVIEW_ZOOM, Overview } from "./overview";
import { breakpointSpot, Painter } from "./paint";
import { Picture } from "./picture";
import { Pointer } from "./pointer";
import { placeOf } from "./routes";
import { SCOPE_TITLE, Scene, shapesOf } from "./scene";
import { readLook, stylesheet } from "./style";
import { Viewport, ZOOM_RANGE } from "./viewport";

export type Popup =
  | ({ type: "add-node" } & Destination)
  | { type: "add-key" | "find" | "help" }
  | ({ type: "branch" } & BranchQuestion)
  | { type: "connect"; from: BoxRef }
  | { type: "rename"; box: Box }
  | { type: "menu"; at: Point };

export interface Layers {
  /** Takes the keyboard's focus and holds the other three. */
  surface: HTMLElement;
  under: HTMLCanvasElement;
  graph: HTMLElement;
  over: HTMLCanvasElement;
}

const GRID = 24;
const SCOPE_PADDING = 14;

export class Stage {
  readonly cy: Core;
  readonly drawing: Drawing;
  readonly actions: Actions;
  readonly run: Run;
  readonly viewport: Viewport;
  readonly overview: Overview;
  readonly popup = signal<Popup | null>(null);
  readonly tooltip = signal<{ at: Point; lines: string[]; isBeside: boolean } | null>(null);
  /** The id of the node or key whose bindings are shown because the pointer is on it. */
  readonly pointedAt = signal<string | undefined>(undefined);
  private readonly pointer: Pointer;
  private readonly under: Painter;
  private readonly over: Painter;
  private readonly stops: (() => void)[];
  private isMirroring = false;
  private duePaint: number | undefined;

  constructor(
    readonly editor: Editor,
    readonly layers: Layers,
  ) {
    this.drawing = drawingOf(editor);
    this.actions = actionsOf(editor);
    this.run = runOf(editor);
    const look = readLook(layers.surface);
    this.cy = cytoscape({
      container: layers.graph,
      style: stylesheet(look),
      layout: { name: "preset" },
      ...ZOOM_RANGE,
    });
    skipFirstTriggers(this.cy);
    keepSizeWhileHidden(this.cy);
    this.under = new Painter(layers.under, look);
    this.over = new Painter(layers.over, look);
    this.viewport = new Viewport(this.cy, () => this.bounds());
    this.overview = new Overview(this.cy, this.drawing);
    this.pointer = new Pointer(this);
    this.cy.on("render", () => this.paint());
    this.cy.on("drag", () => this.placeScopeTitles());
    this.cy.on("dragfreeon", "node", ({ target }) => this.saveDrag(target));
    this.stops = [this.showGraph(), this.followFocus(), this.shareSelection(), this.followRun(), this.followTheme()];
  }

  destroy(): void {
    for (const stop of this.stops) stop();
    this.pointer.destroy();
    this.cy.destroy();
  }

  focus(): void {
    this.layers.surface.focus({ preventScroll: true });
  }

  open(popup: Popup): void {
    this.tooltip.value = null;
    this.popup.value = popup;
  }

  close(): void {
    this.focus();
    this.popup.value = null;
  }

  elements(...refs: readonly ElementRef[]): Collection {
    return refs.reduce((found, ref) => found.merge(this.cy.getElementById(idOf(ref))), this.cy.collection());
  }

  /** Where a box is at this moment, which during a drag is not where the kernel has it. */
  placeOf(box: BoxRef): CentredBox | undefined {
    const element = this.cy.getElementById(idOf(box));
    return element.empty() ? undefined : placeOf(element);
  }

  /** Once a frame is enough, however many topics change in it. A render of cytoscape's paints too. */
  paintSoon(): void {
    this.duePaint ??= requestAnimationFrame(() => this.paint());
  }

  paint(): void {
    const { cy, drawing, over, under } = this;
    if (this.duePaint !== undefined) cancelAnimationFrame(this.duePaint);
    this.duePaint = undefined;
    if (cy.destroyed()) return;
    const [pan, zoom, run] = [cy.pan(), cy.zoom(), this.run.overlay.peek()];
    const step = GRID * zoom * 2 ** Math.max(0, Math.ceil(-Math.log2(zoom) - 0.5));
    Object.assign(this.layers.surface.style, {
      backgroundPosition: `${pan.x}px ${pan.y}px`,
      backgroundSize: `${step}px ${step}px`,
    });
    for (const painter of [under, over]) painter.pen.clear(cy.width(), cy.height(), { pan, zoom });
    for (const [scope, region] of this.regions())
      under.region(region, scope.kind, this.elements(scope).is(":selected"));
    if (zoom >= OVERVIEW_ZOOM) new Picture(under, drawing, run, this.keysInFocus()).paint(cy);
    else this.paintOverview(run);
    this.pointer.paint(over);
  }

  /** Around the picture. Asking cytoscape would have it style every element first. */
  private bounds(): Bounds {
    const edges = this.drawing.view.peek()?.edges ?? [];
    const corners = edges.flatMap(({ route }) => route.slice(1, -1).map(([x, y]) => ({ x, y, width: 0, height: 0 })));
    const labels = edges.flatMap((edge) => edge.caption_place ?? []);
    return boundsOf([...this.cy.nodes().map(placeOf), ...corners, ...labels]);
  }

  private paintOverview(run: RunOverlay): void {
    const { under } = this;
    this.overview.paint(under.pen.lend(), this.viewport.view, under.look);
    for (const [name, { breakpoint }] of run.nodes) {
      const place = breakpoint && this.placeOf(nodeRef(name));
      if (place) under.breakpoint(breakpointSpot(place), breakpoint);
    }
  }

  /** The ids of what is selected or pointed at. */
  private inFocus(): Set<string | undefined> {
    return new Set([...this.editor.selection.peek().map(idOf), this.pointedAt.peek()]);
  }

  private keysInFocus(): Set<string> {
    const items = [...this.inFocus()].map((id) => this.drawing.items.peek().get(id ?? ""));
    return new Set(items.flatMap((item) => (item?.type === "key" ? item.name : [])));
  }

  /** A binding is seen while it or one of its ends is in focus, if it has a problem, or when all are asked for. */
  private showBindings(): void {
    const [focus, showsAll] = [this.inFocus(), this.drawing.showsState.peek()];
    for (const edge of this.cy.edges(".binding")) {
      const isFocused = [edge, edge.source(), edge.target()].some((each) => focus.has(each.id()));
      const isSeen = showsAll || isFocused || edge.hasClass("faulty") || edge.hasClass("lasting");
      edge.toggleClass("focused", isFocused);
      // cytoscape holds on to whether an element is visible until its style is read.
      if (edge.hasClass("unseen") === isSeen) edge.toggleClass("unseen").style("display");
    }
  }

  private followFocus(): () => void {
    return effect(() => {
      this.pointedAt.value;
      this.editor.selection.value;
      this.drawing.showsState.value;
      untracked(() => this.showBindings());
      this.paintSoon();
    });
  }

  /** Each scope's region: around its nodes, and around the regions of the scopes inside it. */
  private regions(): [ScopeItem, CentredBox][] {
    const scopes = this.drawing.scopes.peek();
    return scopes.flatMap((scope) => {
      const places = scope.nodes.flatMap((name) => this.placeOf(nodeRef(name)) ?? []);
      if (places.length === 0) return [];
      const inner = scopes.filter(
        (each) => each.index > scope.index && each.nodes.some((name) => scope.nodes.includes(name)),
      );
      const depth = 1 + Math.min(inner.length, 2);
      const { x1, y1, x2, y2 } = boundsOf(places);
      const [margin, above] = [SCOPE_PADDING * depth, (SCOPE_TITLE.height + 12) * depth];
      const region = { x1: x1 - margin, y1: y1 - above, x2: x2 + margin, y2: y2 + margin };
      return [[scope, { ...middleOf(region), ...sizeOf(region) }]];
    });
  }

  private placeScopeTitles(): void {
    for (const [scope, { x, y, width, height }] of this.regions()) {
      const corner = { x: x - (width - SCOPE_TITLE.width) / 2, y: y - (height - SCOPE_TITLE.height) / 2 + 3 };
      this.cy.getElementById(idOf(scope)).position(corner);
    }
  }

  private showGraph(): () => void {
    const scene = new Scene(this.cy);
    let shownPath: string | undefined;
    return effect(() => {
      const view = this.drawing.view.value;
      const shapes = shapesOf(this.drawing, this.run.overlay.value);
      untracked(() => {
        this.mirroring(() => scene.show(shapes));
        this.placeScopeTitles();
        this.showBindings();
        this.showSelection();
        const path = view?.has_graph ? JSON.stringify([view.path, view.direction]) : undefined;
        const start = view?.nodes.find((node) => node.role === "start");
        if (start && path !== shownPath) this.viewport.open(this.elements(nodeRef(start.name)));
        shownPath = path;
        this.paintSoon();
      });
    });
  }

  private showSelection(): void {
    const wanted = this.elements(...this.editor.selection.peek());
    this.mirroring(() => {
      this.cy.$(":selected").difference(wanted).unselect();
      wanted.select();
    });
  }

  /** What cytoscape reports while it is being updated is an echo, and not the user's doing. */
  private mirroring(update: () => void): void {
    this.isMirroring = true;
    update();
    this.isMirroring = false;
  }

  private shareSelection(): () => void {
    let isDue = false;
    let ownChoice: readonly ElementRef[] | undefined;
    this.cy.on("select unselect", () => {
      if (this.isMirroring || isDue) return;
      isDue = true;
      queueMicrotask(() => {
        isDue = false;
        ownChoice = this.cy
          .$(":selected")
          .toArray()
          .flatMap((each) => this.drawing.items.value.get(each.id()) ?? []);
        this.editor.selection.value = ownChoice;
      });
    });
    return this.editor.selection.subscribe((selection) => {
      this.showSelection();
      if (selection !== ownChoice) this.viewport.reveal(this.elements(...selection));
    });
  }

  private followRun(): () => void {
    let last: string | undefined;
    return effect(() => {
      const active = [...this.run.overlay.value.nodes].filter(([, { phase }]) => phase);
      const [name, run] = active.find(([, { phase }]) => phase !== "running") ?? active[0] ?? [];
      const now = JSON.stringify([this.drawing.view.value?.path, name, run?.phase, run?.visits]);
      const node = name === undefined ? this.elements() : this.elements(nodeRef(name));
      if (now !== last) this.viewport.follow(node, run?.phase !== "running");
      last = now;
    });
  }

  private followTheme(): () => void {
    return effect(() => {
      theme.value;
      // By the next frame, the widget's root has the new theme's colours.
      const frame = requestAnimationFrame(() => {
        const look = readLook(this.layers.surface);
        if (JSON.stringify(look) === JSON.stringify(this.over.look)) return;
        this.over.look = this.under.look = look;
        this.cy.style(stylesheet(look));
        this.paintSoon();
      });
      return () => cancelAnimationFrame(frame);
    });
  }

  private saveDrag(dragged: NodeSingular): void {
    const moved = this.cy.nodes(":selected").union(dragged).nodes(":grabbable");
    this.drawing.place(Object.fromEntries(moved.map((node) => [node.id(), { ...node.position() }])));
  }
}
