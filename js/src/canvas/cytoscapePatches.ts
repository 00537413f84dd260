/**
 * cytoscape finds, selects and drags the elements, but we route and paint them.
 *
 * This replaces private parts of it, so check them in any new version.
 */

import cytoscape, { type Core, type EdgeSingular } from "cytoscape";
import type { Point } from "./drawing";
import { midpoint, routeOf } from "./routes";

type Edge = EdgeSingular & { _private: { rscratch: object } };

interface Renderer {
  readonly cy: Core;
  readonly destroyed?: boolean;
  readonly hoverData: { selecting?: boolean };
  readonly touchData: { selecting?: boolean };
  readonly renderOptions?: object;
  /** These two are ours. */
  isFrameDue?: boolean;
  showsBox?: boolean;
  flushRenderedStyleQueue(): void;
  findNearestElements(...where: unknown[]): unknown;
  drawLayeredElements(): void;
  drawCachedElements(): void;
  findEdgeControlPoints(edges: Edge[]): void;
  storeEdgeProjections(edge: Edge): void;
  recalculateEdgeLabelProjections(edge: Edge): void;
  calculateLabelAngles(edge: Edge): void;
  render(options?: object): void;
  redraw(options?: object): void;
  startRenderLoop(): void;
}

/**
 * cytoscape's own loop asks for every frame for as long as it lives, and styles every element before it draws.
 * All that it has to draw here is the box that selects.
 */
function tick(renderer: Renderer): void {
  if (renderer.destroyed) return;
  renderer.isFrameDue = false;
  const wasSelecting = renderer.showsBox;
  renderer.showsBox = renderer.hoverData.selecting || renderer.touchData.selecting;
  if (wasSelecting || renderer.showsBox) renderer.render(renderer.renderOptions);
  else renderer.cy.emit("render");
}

const extension = cytoscape as unknown as (type: string, name: string) => { prototype: Renderer };
const { prototype } = extension("renderer", "canvas");
const { redraw: askForFrame, findNearestElements } = prototype;

prototype.startRenderLoop = () => {};
prototype.redraw = function (options) {
  askForFrame.call(this, options);
  if (!this.isFrameDue) requestAnimationFrame(() => tick(this));
  this.isFrameDue = true;
};
prototype.drawLayeredElements = prototype.drawCachedElements = () => {};

/** Elements are styled and measured only once the pointer looks for one. */
prototype.findNearestElements = function (...where) {
  this.flushRenderedStyleQueue();
  return findNearestElements.apply(this, where);
};

/** No style of cytoscape's can give an edge any route, from a node to itself or between two that overlap. */
prototype.findEdgeControlPoints = function (edges) {
  for (const edge of edges) {
    const points = routeOf(edge);
    const [start, middle, end] = [points[0] as Point, midpoint(points), points.at(-1) as Point];
    const allpts = points.flatMap(({ x, y }) => [x, y]);
    Object.assign(edge._private.rscratch, {
      edgeType: "segments",
      allpts,
      segpts: allpts.slice(2, -2),
      arrowStartX: start.x,
      arrowStartY: start.y,
      midX: middle.x,
      midY: middle.y,
      arrowEndX: end.x,
      arrowEndY: end.y,
    });
    this.storeEdgeProjections(edge);
    this.recalculateEdgeLabelProjections(edge);
    this.calculateLabelAngles(edge);
  }
};

interface Styler {
  checkTriggers(element: { _private: { appliedInitStyle?: boolean } }, ...change: unknown[]): void;
}

/** Each property of a new element's style would clear caches, its own and its edges', that are still empty. */
export function skipFirstTriggers(cy: Core): void {
  const styler = cy.style() as unknown as Styler;
  const check = styler.checkTriggers;
  styler.checkTriggers = (element, ...change) => {
    if (element._private.appliedInitStyle) check.call(styler, element, ...change);
  };
}

/** cytoscape also measures on a timer. A size of nothing would outlast a hiding too brief for an observer to see. */
export function keepSizeWhileHidden(cy: Core): void {
  const { resize } = cy;
  cy.resize = () => {
    // Reading the width makes it measure now, and not later, when it may be hidden.
    if (cy.container()?.clientWidth) resize.call(cy).width();
    return cy;
  };
}
