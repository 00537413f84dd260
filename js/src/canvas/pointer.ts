/** The mouse gestures that cytoscape lacks: drawing a link, moving its end, the breakpoint dot, menus and the wheel. */

import type { EventObject } from "cytoscape";
import type { CentredBox } from "../protocol";
import { drawLink } from "./branches";
import { activate, isMac } from "./commands";
import {
  type Box,
  type BoxRef,
  endsOf,
  type Item,
  isLink,
  isNode,
  keyRef,
  type Link,
  type NodeItem,
  type Point,
} from "./drawing";
import { idOf } from "./elements";
import { OVERVIEW_ZOOM } from "./overview";
import { breakpointSpot, gripSpot, type Painter } from "./paint";
import { distance, routeOf } from "./routes";
import type { Stage } from "./stage";

type Handle =
  | { type: "breakpoint"; at: Point; box: Box }
  | { type: "grip"; at: Point; box: Box }
  | { type: "end"; at: Point; link: Link; end: "source" | "target"; anchor: Point };

/** In pixels of the screen: how near a handle counts as on it, and how far a press must move to be a drag. */
const REACH = 9;
const SHORTEST_DRAG = 14;
/** In a graph drawn smaller than this, handles would cover the nodes. */
const SMALLEST_HANDLED_ZOOM = 0.3;
const EDGE_OF_VIEW = 12;

function isIn(point: Point, { x, y, width, height }: CentredBox, margin = 0): boolean {
  return Math.abs(point.x - x) < width / 2 + margin && Math.abs(point.y - y) < height / 2 + margin;
}

/** On a Mac, Ctrl with a click asks for the menu. cytoscape would take it for a click that adds to the selection. */
function pressRightButton(event: PointerEvent): void {
  event.preventDefault();
  const click = { clientX: event.clientX, clientY: event.clientY, button: 2, bubbles: true, composed: true };
  for (const type of ["mousedown", "mouseup"]) event.target?.dispatchEvent(new MouseEvent(type, click));
}

export class Pointer {
  private readonly listeners = new AbortController();
  private hovered: Box | undefined;
  private drag: { handle: Handle; to: Point; target?: Box } | undefined;

  constructor(private readonly stage: Stage) {
    const { surface } = stage.layers;
    const options = { capture: true, signal: this.listeners.signal };
    surface.addEventListener("pointerdown", (event) => this.press(event), options);
    surface.addEventListener("pointermove", (event) => this.move(event), options);
    surface.addEventListener("pointerup", () => this.drop(), options);
    surface.addEventListener("pointercancel", () => this.cancel(), options);
    surface.addEventListener("pointerleave", (event) => event.target === surface && this.hover(), options);
    surface.addEventListener("touchstart", (event) => this.drag && event.stopPropagation(), options);
    surface.addEventListener("wheel", (event) => this.wheel(event), { ...options, passive: false });
    surface.addEventListener("keydown", (event) => this.escape(event), options);
    // cytoscape takes the focus away on a press, and so does the notebook.
    surface.addEventListener("mousedown", (event) => this.keepFocus(event), { signal: options.signal });
    stage.cy.on("dbltap", (event) => this.doubleClick(event));
    stage.cy.on("cxttap", (event) => this.openMenu(event));
    stage.cy.on("mouseover", "*", (event) => this.explain(event));
    stage.cy.on("mouseout tapstart viewport", () => {
      stage.tooltip.value = null;
    });
  }

  destroy(): void {
    this.listeners.abort();
  }

  paint(painter: Painter): void {
    const zoom = this.stage.cy.zoom();
    if (this.drag) {
      const { handle, to } = this.drag;
      if (handle.type !== "breakpoint") painter.wire(handle.type === "end" ? handle.anchor : handle.at, to, zoom);
      return;
    }
    for (const handle of this.handles()) {
      if (handle.type !== "breakpoint") painter.grip(handle.at, zoom, handle.type === "grip" ? "+" : "");
      else if (!this.stage.run.overlay.peek().nodes.get(handle.box.name)?.breakpoint) {
        painter.breakpoint(handle.at, "offered");
      }
    }
  }

  /** The ends of the selected link, then the handles of the box under the pointer or else the selected one. */
  private handles(): Handle[] {
    const { stage } = this;
    if (stage.cy.zoom() < SMALLEST_HANDLED_ZOOM) return [];
    const handles: Handle[] = [];
    const [only, ...others] = stage.drawing.selected.peek();
    const selected = others.length === 0 ? only : undefined;
    const canEdit = !stage.editor.library.peek();
    const edge = canEdit && selected && isLink(selected) && !selected.by_code && stage.elements(selected).edges()[0];
    if (edge && selected && isLink(selected)) {
      const points = routeOf(edge);
      const [from, second, last, to] = [0, 1, -2, -1].map((at) => points.at(at)) as [Point, Point, Point, Point];
      const [source, target] = endsOf(selected);
      const rings = [this.ringAt(from, source, second), this.ringAt(to, target, last)] as const;
      handles.push({ type: "end", at: rings[0], link: selected, end: "source", anchor: to });
      handles.push({ type: "end", at: rings[1], link: selected, end: "target", anchor: from });
    }
    const box = this.hovered ?? (selected && !isLink(selected) && selected.type !== "scope" ? selected : undefined);
    const place = box && stage.placeOf(box);
    if (!box || !place) return handles;
    if (canEdit && !(isNode(box) && box.role === "end")) handles.push({ type: "grip", at: gripSpot(place), box });
    if (isNode(box) && box === this.hovered && !stage.editor.report.peek())
      handles.push({ type: "breakpoint", at: breakpointSpot(place), box });
    return handles;
  }

  /** A ring that would cover its box's + moves along the link, so that a second link can be drawn from there. */
  private ringAt(end: Point, box: BoxRef, towards: Point): Point {
    const place = this.stage.placeOf(box);
    const apart = (2 * REACH) / this.stage.cy.zoom();
    if (!place || distance(end, gripSpot(place)) >= apart) return end;
    const share = apart / (distance(end, towards) || apart);
    return { x: end.x + share * (towards.x - end.x), y: end.y + share * (towards.y - end.y) };
  }

  private locate(event: MouseEvent): Point {
    const { left, top } = this.stage.layers.surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  private boxAt(point: Point): Box | undefined {
    const within = (margin: number) => (box: Box) => {
      const place = this.stage.placeOf(box);
      return place !== undefined && isIn(point, place, margin);
    };
    const near = this.stage.drawing.boxes.peek().filter(within(REACH / this.stage.cy.zoom()));
    return near.findLast(within(0)) ?? near[0];
  }

  private handleAt(point: Point): Handle | undefined {
    const [nearest] = this.handles().sort((a, b) => distance(a.at, point) - distance(b.at, point));
    return nearest && distance(nearest.at, point) * this.stage.cy.zoom() <= REACH ? nearest : undefined;
  }

  /** On a state key in a node's face, it is that key whose bindings are shown. */
  private hover(point?: Point): void {
    const box = point && this.boxAt(point);
    const key = point && box && isNode(box) ? this.keyAt(point, box) : undefined;
    this.stage.pointedAt.value = box && idOf(key ?? box);
    if (box === this.hovered) return;
    this.hovered = box;
    this.stage.paintSoon();
  }

  private keyAt(point: Point, node: NodeItem): BoxRef | undefined {
    const { x, y } = this.stage.placeOf(node) ?? node.place;
    const text = node.texts.find(({ box }) => isIn({ x: point.x - x, y: point.y - y }, box));
    return text?.role === "read" || text?.role === "write" ? keyRef(text.full) : undefined;
  }

  /** cytoscape remembers where its container is on the page, and misses it moving when a cell above grows. */
  private forgetOffset(): void {
    const core = this.stage.cy as unknown as { renderer(): { invalidateContainerClientCoordsCache(): void } };
    core.renderer().invalidateContainerClientCoordsCache();
  }

  private press(event: PointerEvent): void {
    this.forgetOffset();
    const point = this.stage.viewport.toGraph(this.locate(event));
    this.hover(point);
    if (isMac() && event.ctrlKey && event.button === 0) {
      pressRightButton(event);
      return;
    }
    const handle = event.button === 0 && !event.shiftKey ? this.handleAt(point) : undefined;
    if (!handle) return;
    // This also withholds the mouse events that cytoscape would act on.
    event.preventDefault();
    this.stage.close();
    this.stage.tooltip.value = null;
    this.stage.layers.surface.setPointerCapture(event.pointerId);
    this.drag = { handle, to: point };
  }

  private move(event: PointerEvent): void {
    const { stage, drag } = this;
    const onScreen = this.locate(event);
    const point = stage.viewport.toGraph(onScreen);
    if (!drag) {
      this.forgetOffset();
      if (event.buttons) return;
      this.hover(point);
      const handle = this.handleAt(point);
      const cursor = handle ? (handle.type === "breakpoint" ? "pointer" : "crosshair") : this.hovered ? "move" : "";
      stage.layers.surface.style.cursor = cursor;
      stage.layers.surface.title = handle ? HANDLE_HINTS[handle.type] : "";
      return;
    }
    if (drag.handle.type === "breakpoint") return;
    const beyond = (at: number, size: number) =>
      Math.sign(Math.max(0, EDGE_OF_VIEW - at) - Math.max(0, at - size + EDGE_OF_VIEW));
    const shift = { x: beyond(onScreen.x, stage.cy.width()) * 12, y: beyond(onScreen.y, stage.cy.height()) * 12 };
    if (shift.x || shift.y) stage.viewport.panBy(shift);
    drag.to = point;
    const target = this.boxAt(point);
    this.aim(target && accepts(drag.handle, target) ? target : undefined);
    stage.paint();
  }

  private aim(target: Box | undefined): void {
    if (!this.drag || this.drag.target === target) return;
    if (this.drag.target) this.stage.elements(this.drag.target).removeClass("aimed-at");
    if (target) this.stage.elements(target).addClass("aimed-at");
    this.drag.target = target;
  }

  private drop(): void {
    if (!this.drag) return;
    const { stage } = this;
    const { handle, to, target } = this.drag;
    this.cancel();
    const isClick = distance(handle.at, to) * stage.cy.zoom() < SHORTEST_DRAG;
    if (handle.type === "breakpoint") stage.run.toggleBreakpoint(handle.box.name);
    else if (handle.type === "end") {
      if (target && !isClick) void stage.actions.moveEnd(handle.link, handle.end, target);
    } else if (isClick) stage.open({ type: "connect", from: handle.box });
    else if (target) void drawLink(stage, handle.box, target);
    else if (!this.boxAt(to)) stage.open({ type: "add-node", at: to, after: handle.box });
  }

  private cancel(): void {
    this.aim(undefined);
    this.drag = undefined;
    this.stage.paint();
  }

  private escape(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !this.drag) return;
    event.preventDefault();
    this.cancel();
  }

  private keepFocus(event: MouseEvent): void {
    event.stopPropagation();
    this.stage.close();
  }

  /** The wheel alone scrolls the notebook. In full screen there is none to scroll, so it pans. */
  private wheel(event: WheelEvent): void {
    event.stopPropagation();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    if (event.ctrlKey || event.metaKey) {
      const step = Math.max(-30, Math.min(30, event.deltaY * pixels));
      this.stage.viewport.zoomBy(Math.exp(-step / 150), this.locate(event));
    } else if (this.stage.layers.surface.closest(":popover-open")) {
      this.stage.viewport.panBy({ x: -event.deltaX * pixels, y: -event.deltaY * pixels });
    } else return;
    event.preventDefault();
  }

  private itemOf(event: EventObject): Item | undefined {
    return event.target === event.cy ? undefined : this.stage.drawing.items.peek().get(event.target.id());
  }

  private doubleClick(event: EventObject): void {
    const item = this.itemOf(event);
    // cytoscape reports any two quick clicks, wherever they fall. The browser's own count is the true one.
    if ((event.originalEvent as MouseEvent | undefined)?.detail !== 2) return;
    if (item) activate(this.stage, item);
    else if (this.stage.drawing.view.peek()?.has_graph && !this.stage.editor.library.peek())
      this.stage.open({ type: "add-node", at: { ...event.position } });
  }

  private openMenu(event: EventObject): void {
    const item = this.itemOf(event);
    if (!item) this.stage.drawing.select();
    else if (!event.target.selected()) this.stage.drawing.select(item);
    this.stage.open({ type: "menu", at: { ...event.renderedPosition } });
  }

  private explain(event: EventObject): void {
    const item = this.itemOf(event);
    if (!item || item.type === "scope" || event.originalEvent.buttons) return;
    const heading = item.type === "key" ? [item.name, item.annotation].filter(Boolean).join(": ") : item.detail;
    const isShownAlready = !isLink(item) && heading === item.title && this.stage.cy.zoom() >= OVERVIEW_ZOOM;
    const lines = [...(isShownAlready ? [] : [heading]), ...item.problems];
    const taken = this.stage.run.overlay.peek().taken.find((edge) => idOf({ ...edge, type: "edge" }) === idOf(item));
    if (taken?.why) lines.push(taken.why);
    if (item.type === "key" && item.setter) lines.push(`A write goes through ${item.setter}.`);
    if (isNode(item) && item.nested) lines.push("Double-click to open this graph.");
    if (item.type !== "key" && item.by_code) lines.push(`Made by the code at line ${item.line}.`);
    // It must not hide the node that comes next.
    const isBeside = isNode(item) && this.stage.drawing.view.peek()?.direction === "TB";
    const { x, y } = isLink(item) ? event.renderedPosition : event.target.renderedPosition();
    const below = isLink(item) ? 18 : event.target.renderedHeight() / 2 + 14;
    const at = isBeside ? { x: x + event.target.renderedWidth() / 2 + 14, y: y + 10 } : { x, y: y + below };
    this.stage.tooltip.value = lines.length > 0 ? { at, lines, isBeside } : null;
  }
}

const HANDLE_HINTS = {
  breakpoint: "Click to switch this node's breakpoints on or off",
  grip: "Drag to a node, a state key or an empty place",
  end: "Drag to move this end",
};

/** A link needs a node at one end at least. */
function accepts(handle: Handle, target: Box): boolean {
  const fixed = handle.type === "end" ? endsOf(handle.link)[handle.end === "source" ? 1 : 0] : handle.box;
  return fixed.type === "node" || target.type === "node";
}
