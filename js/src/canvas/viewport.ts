/** Panning and zooming. The view moves only when asked to, or to bring something hidden into sight. */

import type { Collection, Core } from "cytoscape";
import type { Point } from "./drawing";

export const ZOOM_RANGE = { minZoom: 0.01, maxZoom: 2.5 };

/** Clear of the toolbars. */
const MARGIN = { x: 18, y: 46 };
/** A graph that would be smaller than this opens at its start, and not whole. */
const SMALLEST_OPENING_ZOOM = 0.35;
const READING_ZOOM = 0.8;

export class Viewport {
  /** True while the view is as it opened or was fitted, and so should follow the size of the canvas. */
  private refit: (() => void) | undefined;

  constructor(private readonly cy: Core) {
    cy.on("dragpan pinchzoom grab", () => this.release());
  }

  open(start: Collection): void {
    this.fit();
    if (this.cy.zoom() < SMALLEST_OPENING_ZOOM && start.nonempty()) {
      const { x1, y1, h } = start.boundingBox();
      const pan = { x: MARGIN.x - x1 * READING_ZOOM, y: this.cy.height() / 2 - (y1 + h / 2) * READING_ZOOM };
      this.cy.viewport({ zoom: READING_ZOOM, pan });
    }
    this.refit = () => this.open(start);
  }

  fit(): void {
    const { cy } = this;
    const { x1, y1, w, h } = cy.elements().boundingBox();
    const room = Math.min((cy.width() - 2 * MARGIN.x) / w, (cy.height() - 2 * MARGIN.y) / h);
    const zoom = Math.max(ZOOM_RANGE.minZoom, Math.min(1, room));
    const pan = { x: cy.width() / 2 - (x1 + w / 2) * zoom, y: cy.height() / 2 - (y1 + h / 2) * zoom };
    cy.viewport({ zoom, pan });
    this.refit = () => this.fit();
  }

  resize(): void {
    this.cy.resize();
    this.refit?.();
  }

  zoomBy(factor: number, around: Point = { x: this.cy.width() / 2, y: this.cy.height() / 2 }): void {
    this.release();
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition: around });
  }

  panBy(shift: Point): void {
    this.release();
    this.cy.panBy(shift);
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

  toScreen({ x, y }: Point): Point {
    const [pan, zoom] = [this.cy.pan(), this.cy.zoom()];
    return { x: x * zoom + pan.x, y: y * zoom + pan.y };
  }

  toGraph({ x, y }: Point): Point {
    const [pan, zoom] = [this.cy.pan(), this.cy.zoom()];
    return { x: (x - pan.x) / zoom, y: (y - pan.y) / zoom };
  }

  private release(): void {
    this.refit = undefined;
  }
}
