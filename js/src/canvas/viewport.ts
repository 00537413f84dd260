/** Panning and zooming. The view moves only when asked to, or to bring something hidden into sight. */

import type { Collection, Core } from "cytoscape";
import type { Point } from "./drawing";
import {
  around,
  type Bounds,
  clamp,
  contains,
  fitted,
  MARGIN,
  middleOf,
  opening,
  READING_ZOOM,
  type Size,
  toGraph,
  toScreen,
  type View,
} from "./framing";

/** `zoomBy` stops sooner, at a limit that suits the graph. */
export const ZOOM_RANGE = { minZoom: 1e-5, maxZoom: 2.5 };
export const ZOOM_STEP = 1.25;
/** The most room that the minimap takes, in the corner above the zoom buttons. */
export const MINIMAP = { width: 160, height: 120 };

/** For so long after the user has moved the view, a run that is under way leaves it there. */
const LOOKING_MS = 3000;

export class Viewport {
  /** While the pointer is at work on the canvas, a change in the canvas's size does not fit the graph again. */
  isUnderPointer = false;
  isDragging = false;
  /** Set while the view is as it opened or was fitted, and so should follow the size of the canvas. */
  private refit: (() => void) | undefined;
  private active: Collection | undefined;
  private movedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly cy: Core,
    private readonly measure: () => Bounds = () => cy.elements().boundingBox(),
  ) {
    cy.on("dragpan pinchzoom grab", () => this.release());
  }

  get view(): View {
    return { zoom: this.cy.zoom(), pan: this.cy.pan() };
  }

  get room(): Size {
    return { width: this.cy.width(), height: this.cy.height() };
  }

  /** Shows the whole graph if it can then be read, and otherwise the run's node or the start. */
  open(start: Collection): void {
    const first = this.active?.first().inside() ? this.active : start;
    this.cy.viewport(opening(this.measure(), middleOf(first.boundingBox()), this.room));
    this.isUnderPointer = false;
    this.refit = () => this.open(start);
  }

  fit(): void {
    this.cy.viewport(fitted(this.measure(), this.room));
    this.isUnderPointer = false;
    this.refit = () => this.fit();
  }

  /** The run's node and the selection stay in sight if a pane takes their room. */
  resize(): void {
    const watched = [this.cy.$(":selected"), this.active].filter((each) => each && this.isInSight(each));
    this.cy.resize();
    if (!this.isUnderPointer) this.refit?.();
    if (!this.isDragging) for (const elements of watched) this.reveal(elements as Collection);
  }

  zoomBy(factor: number, at: Point = { x: this.cy.width() / 2, y: this.cy.height() / 2 }): void {
    this.release();
    const least = Math.min(this.cy.zoom(), fitted(this.measure(), this.room).zoom / 4);
    this.cy.zoom({ level: clamp(this.cy.zoom() * factor, least, ZOOM_RANGE.maxZoom), renderedPosition: at });
  }

  panBy(shift: Point): void {
    this.release();
    this.cy.panBy(shift);
  }

  /** Puts a point of the graph in the middle, or as near to it as keeps the view on the graph. */
  panTo(point: Point): void {
    this.release();
    this.cy.viewport(around(point, this.cy.zoom(), this.measure(), this.room));
  }

  /** Keeps the run's node in sight and clear of the controls, unless the user is moving the view. */
  follow(node: Collection, hasStopped: boolean): void {
    this.active = node;
    const isLooking = !hasStopped && performance.now() - this.movedAt < LOOKING_MS;
    if (node.empty() || this.isDragging || isLooking || this.isClear(node)) return;
    this.cy.viewport(around(middleOf(node.boundingBox()), this.cy.zoom(), this.measure(), this.room));
    if (!this.isClear(node)) this.cy.center(node);
  }

  /** Pans no further than it takes to show the elements, unless some part of them is in sight. */
  reveal(elements: Collection): void {
    const { cy } = this;
    if (elements.empty()) return;
    const { x1, x2, y1, y2 } = elements.renderedBoundingBox();
    const shift = (from: number, to: number, size: number, margin: number) => {
      const isSeen = to - from > size / 2 ? to > 0 && from < size : from >= 0 && to <= size;
      return isSeen ? 0 : from < 0 ? margin - from : Math.max(margin - from, size - margin - to);
    };
    const by = { x: shift(x1, x2, cy.width(), 2 * MARGIN.x), y: shift(y1, y2, cy.height(), MARGIN.y) };
    if (by.x || by.y) this.panBy(by);
  }

  /** Puts the elements in the middle, large enough to read. */
  centre(elements: Collection): void {
    this.release();
    this.cy.zoom(Math.max(this.cy.zoom(), READING_ZOOM));
    this.cy.center(elements);
  }

  toScreen(point: Point): Point {
    return toScreen(point, this.view);
  }

  toGraph(point: Point): Point {
    return toGraph(point, this.view);
  }

  private isInSight(elements: Collection): boolean {
    return elements.nonempty() && contains(this.cy.extent(), elements.boundingBox());
  }

  private isClear(node: Collection): boolean {
    const { width, height } = this.room;
    const box = node.renderedBoundingBox();
    const underToolbars = { x1: 0, x2: width, y1: MARGIN.y, y2: height - MARGIN.y };
    const isInCorner = box.x2 > width - MARGIN.x - MINIMAP.width && box.y2 > underToolbars.y2 - MINIMAP.height;
    return (contains(underToolbars, box) && !isInCorner) || contains(this.cy.extent(), this.measure());
  }

  private release(): void {
    this.refit = undefined;
    this.movedAt = performance.now();
  }
}
