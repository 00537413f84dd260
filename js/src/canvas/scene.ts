/** Keeps cytoscape's elements equal to the graph on show, touching only those that changed. */

import type { Core, ElementDefinition } from "cytoscape";
import {
  type Box,
  type Drawing,
  endsOf,
  type Item,
  isLink,
  keyRef,
  type Link,
  nodeRef,
  type ScopeItem,
} from "./drawing";
import { idOf } from "./elements";
import type { RunOverlay } from "./overlay";

type Shape = ElementDefinition & { data: { id: string }; classes: string };

export const SCOPE_TITLE = { width: 96, height: 18 };

function classes(...names: (string | false | undefined | null)[]): string {
  return names.filter(Boolean).join(" ");
}

function boxShape(box: Box, drawing: Drawing, run: RunOverlay): Shape {
  const { x, y, width, height } = drawing.placeOf(box);
  const shape = { data: { id: idOf(box), label: box.title, width, height }, position: { x, y } };
  const faulty = box.problems.length > 0 && "faulty";
  if (box.type === "key") {
    const { note, changed } = run.keys.get(box.name) ?? {};
    if (note) shape.data.label += ` ${note}`;
    return { ...shape, classes: classes("key", faulty, changed && "changed") };
  }
  const { visits, phase, changed } = run.nodes.get(box.name) ?? {};
  const looks = [box.caption ? "captioned" : box.role && "terminal", box.is_break && "break"];
  return { ...shape, classes: classes(...looks, faulty, Boolean(visits) && "visited", phase, changed && "changed") };
}

function linkShape(link: Link, marks: string | undefined): Shape {
  const [source, target] = endsOf(link).map(idOf);
  const { weights, distances, label } = link.curve;
  return {
    data: { id: idOf(link), source, target, label: link.caption, labelX: label.x, labelY: label.y, weights, distances },
    classes: classes(
      link.type === "edge" ? link.kind : "binding",
      source === target ? "loop" : weights.length > 0 && "bent",
      link.problems.length > 0 && "faulty",
      marks,
    ),
  };
}

/** Only the title of a scope is an element. The stage keeps it in the corner of the region that it paints. */
function scopeShape(scope: ScopeItem): Shape {
  return {
    data: { id: idOf(scope), label: `${scope.kind} scope`, ...SCOPE_TITLE },
    classes: classes("scope", scope.kind),
    grabbable: false,
  };
}

const MOST_LABELLED = 4;

/** What nodes did through `Context`. A key that only this reveals gets a place at the end of the row. */
function contextShapes(drawing: Drawing, run: RunOverlay): Shape[] {
  const uses = run.context.filter(({ node }) => drawing.find(nodeRef(node)));
  if (uses.length === 0) return [];
  const keys = drawing.boxes.value.filter((box) => box.type === "key").map((box) => drawing.placeOf(box));
  const nodes = drawing.boxes.value.map((box) => drawing.placeOf(box));
  const y = keys.at(-1)?.y ?? Math.max(...nodes.map((place) => place.y)) + 120;
  let left = keys.length > 0 ? Math.max(...keys.map((place) => place.x + place.width / 2)) + 24 : (nodes[0]?.x ?? 0);
  const unknown = [...new Set(uses.map(({ key }) => key))].filter((key) => !drawing.find(keyRef(key)));
  const keyShapes = unknown.map((key): Shape => {
    const label = key.slice(0, 32);
    const width = Math.max(84, label.length * 7 + 36);
    left += width + 24;
    return {
      data: { id: idOf(keyRef(key)), label, width, height: 30 },
      position: { x: left - 24 - width / 2, y },
      classes: classes("key break", run.keys.get(key)?.changed && "changed"),
      grabbable: false,
      selectable: false,
    };
  });
  const linkShapes = uses.map(({ node, key, access }): Shape => {
    const ends = [idOf(nodeRef(node)), idOf(keyRef(key))];
    const [source, target] = access === "write" ? ends : ends.reverse();
    const id = `context:${JSON.stringify([node, key, access])}`;
    return {
      data: { id, source, target, label: uses.length > MOST_LABELLED ? "" : "ctx", labelX: 0, labelY: 0 },
      classes: "binding context",
      selectable: false,
    };
  });
  return [...keyShapes, ...linkShapes];
}

/** The last shape of each item, with what it was made from besides the item. */
const made = new WeakMap<Item, { from: string; shape: Shape }>();

function remembered(item: Item, from: string, make: () => Shape): Shape {
  const known = made.get(item);
  if (known?.from === from) return known.shape;
  const shape = make();
  made.set(item, { from, shape });
  return shape;
}

export function shapesOf(drawing: Drawing, run: RunOverlay): Shape[] {
  const taken = new Map(run.taken.map((edge) => [idOf({ ...edge, type: "edge" }), edge.last ? "taken last" : "taken"]));
  const showsState = drawing.showsState.value;
  const shapes = [...drawing.items.value].flatMap(([id, item]) => {
    if (!showsState && (item.type === "key" || item.type === "binding")) return [];
    if (item.type === "scope") return item.nodes.length > 0 ? scopeShape(item) : [];
    if (isLink(item)) return remembered(item, taken.get(id) ?? "", () => linkShape(item, taken.get(id)));
    const from = [drawing.editor.positions.value[id], (item.type === "key" ? run.keys : run.nodes).get(item.name)];
    return remembered(item, JSON.stringify(from), () => boxShape(item, drawing, run));
  });
  return showsState ? [...shapes, ...contextShapes(drawing, run)] : shapes;
}

export class Scene {
  private drawn = new Map<string, Shape>();

  constructor(private readonly cy: Core) {}

  show(shapes: Shape[]): void {
    const { cy, drawn } = this;
    this.drawn = new Map(shapes.map((shape) => [shape.data.id, shape]));
    cy.batch(() => {
      const gone = cy.collection();
      for (const id of drawn.keys()) if (!this.drawn.has(id)) gone.merge(cy.getElementById(id));
      gone.remove();
      const fresh: Shape[] = [];
      for (const shape of shapes) {
        const [element, before] = [cy.getElementById(shape.data.id), drawn.get(shape.data.id)];
        // cytoscape keeps the objects that it is given, and changes them as the user drags.
        if (element.empty())
          fresh.push({ ...shape, data: { ...shape.data }, position: shape.position && { ...shape.position } });
        else if (before !== shape && JSON.stringify(before) !== JSON.stringify(shape)) {
          const { id: _id, source: _source, target: _target, ...data } = shape.data;
          element.data(data).classes(shape.classes);
          if (shape.position && !element.grabbed()) element.position(shape.position);
        }
      }
      if (fresh.length > 0) cy.add(fresh);
    });
  }
}
