/** Names for the things on a canvas, shared by the selection, the panes and cytoscape. */

import type { SpansOf } from "../protocol";

export type ElementRef = SpansOf["elements"][number];

/** Only the name of a thing that has more fields, since the kernel refuses those that it does not know. */
export function refOf(item: ElementRef): ElementRef {
  switch (item.type) {
    case "node":
    case "key":
      return { type: item.type, name: item.name };
    case "edge":
      return { type: "edge", source: item.source, target: item.target };
    case "binding":
      return { type: "binding", node: item.node, key: item.key, access: item.access, index: item.index };
    case "scope":
      return { type: "scope", index: item.index };
  }
}

/** A string that is equal exactly when the elements are, whatever their names hold. */
export function idOf(ref: ElementRef): string {
  switch (ref.type) {
    case "node":
    case "key":
      return `${ref.type}:${ref.name}`;
    case "edge":
      return `edge:${JSON.stringify([ref.source, ref.target])}`;
    case "binding":
      return `binding:${JSON.stringify([ref.node, ref.key, ref.access, ref.index])}`;
    case "scope":
      return `scope:${ref.index}`;
  }
}
