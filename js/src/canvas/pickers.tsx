/** The search boxes that open over the canvas. */

import type { Catalog } from "../protocol";
import type { Destination, NewNode } from "./actions";
import { askBranch, drawLink } from "./branches";
import { type Choice, Picker, search } from "./Combobox";
import { callableOption, isFreeName, useCatalog } from "./catalog";
import { namesFromBelow } from "./cellOrder";
import { type BoxRef, endsOf, type Item, isBox, isLink, isNode, spell } from "./drawing";
import { nameFor } from "./names";
import type { Stage } from "./stage";

function nodeChoices(
  typed: string,
  catalog: Catalog,
  fromBelow: Set<string>,
  add: (node: NewNode) => unknown,
): Choice[] {
  const known = catalog.callables.map((info) => ({
    ...callableOption(info, fromBelow),
    pick: () => add({ name: info.kind === "function" ? info.name : nameFor(info.name), func: info.name }),
  }));
  const found = search(known, typed);
  const named = found.filter(({ title }) => title.toLowerCase().includes(typed.toLowerCase()));
  const fresh: Choice[] = [];
  if (isFreeName(typed, catalog)) {
    fresh.push({
      title: `Write a new function ${typed}`,
      note: "An empty one goes above the graph, for you to fill in.",
      pick: () => add({ name: typed, func: typed, writesFunction: true }),
    });
  }
  if (/[(.[]|^lambda\b/.test(typed)) {
    fresh.push({ title: `Use the expression ${typed}`, pick: () => add({ name: nameFor(typed), func: typed }) });
  }
  const isTyped = (title: string) => title.toLowerCase() === typed.toLowerCase();
  const ready = (title: string, note: string, node: NewNode): Choice => {
    const name = isTyped(title) ? "" : typed;
    return {
      title: name ? `${title}, named ${name}` : title,
      note,
      pick: () => add({ ...node, name: name || node.name }),
    };
  };
  const models = [
    ready("Model call", "Fills in a prompt, and asks a model once.", { name: "chat", model: "chat" }),
    ready("Agent", "A model that calls your functions until it has an answer.", { name: "agent", model: "agent" }),
  ];
  const plain = [
    ready("Pass through", "No function: it hands on what it receives.", { name: "step" }),
    ready("Ask a person", "The run stops here and waits for an answer.", { name: "ask", isBreak: true }),
  ];
  if (!typed) return [...models, ...found, ...plain];
  const rest = [...found.slice(named.length), ...plain, ...models];
  // A match in a docstring must not take Enter away from the name of a function that is yet to be written.
  return [...named, ...fresh, ...rest.toSorted((a, b) => Number(isTyped(b.title)) - Number(isTyped(a.title)))];
}

export function AddNode({ stage, destination }: { stage: Stage; destination: Destination }) {
  const catalog = useCatalog();
  const fromBelow = namesFromBelow(stage.editor);
  const add = (node: NewNode) =>
    askBranch(stage, destination, (choice) => stage.actions.addNode(node, { ...destination, choice }));
  return (
    <Picker
      label="Add node"
      placeholder="Search your functions, or name a new one"
      choices={(query) => catalog && nodeChoices(query.trim(), catalog, fromBelow, add)}
      onDone={() => stage.close()}
    />
  );
}

export function Connect({ stage, from }: { stage: Stage; from: BoxRef }) {
  const { drawing } = stage;
  const link = (title: string, tag: string, source: BoxRef, target: BoxRef): Choice => ({
    title,
    tag,
    pick: () => drawLink(stage, source, target),
  });
  const choices = drawing.boxes.value.flatMap((box) => {
    if (from.type === "key") {
      return isNode(box) ? [link(box.name, "reads it", from, box), link(box.name, "writes it", box, from)] : [];
    }
    if (isNode(box)) return box.role === "start" ? [] : [link(box.name, "edge", from, box)];
    return [link(spell(box), "write", from, box), link(spell(box), "read", box, from)];
  });
  const isLoop = (choice: Choice) => Number(choice.tag === "edge" && choice.title === from.name);
  choices.sort((a, b) => isLoop(a) - isLoop(b));
  const addNew: Choice = { title: "A new node…", pick: () => stage.open({ type: "add-node", after: from }) };
  return (
    <Picker
      label="Connect to"
      placeholder={`Connect ${spell(from)} to…`}
      choices={(query) => [...search(choices, query), addNew]}
      onDone={() => stage.close()}
    />
  );
}

export function Find({ stage }: { stage: Stage }) {
  const show = (item: Item) => () => {
    stage.drawing.select(item);
    stage.viewport.centre(stage.elements(item));
  };
  const choices = [...stage.drawing.items.value.values()].map((item): Choice => {
    const shared = { tag: item.type === "binding" ? item.access : item.type, pick: show(item) };
    if (isBox(item)) return { ...shared, title: item.name, detail: ` ${isNode(item) ? item.func : item.annotation}` };
    if (isLink(item)) return { ...shared, title: endsOf(item).map(spell).join(" → "), detail: ` ${item.caption}` };
    return { ...shared, title: `${item.kind} scope`, detail: ` line ${item.line}` };
  });
  return (
    <Picker
      label="Find"
      placeholder="Find a node, function, condition or key"
      choices={(query) => search(choices, query)}
      empty="Nothing in this graph matches."
      onDone={() => stage.close()}
    />
  );
}
