/** Everything that can be done on the canvas. The keys, the context menu and the list of keys all come from here. */

import type { CanvasView } from "../protocol";
import { foldsOf } from "../shell/folds";
import { copyText, pastedText } from "./clipboard";
import { type Box, type Item, isBox, isNode, type NodeItem, type Point } from "./drawing";
import { idOf } from "./elements";
import { DIRECTIONS, neighbour, nextLink } from "./navigation";
import type { Stage } from "./stage";
import { ZOOM_STEP } from "./viewport";

export interface Context {
  stage: Stage;
  selected: readonly Item[];
  /** The selection, if it is exactly one element, one node or key, or one node. */
  item: Item | undefined;
  box: Box | undefined;
  node: NodeItem | undefined;
  /** The key pressed, without modifiers. */
  key: string;
  /** Where in the graph the menu was opened. */
  at?: Point;
}

export interface Command {
  title: string;
  /** The first is the one shown. `Mod` is Ctrl, or ⌘ on a Mac, and `Arrow` is any of the four. */
  keys: string[];
  /** Which context menu offers it: that of a selection, or that of the empty canvas. */
  menu?: "selection" | "canvas";
  /** Gives what to do, or nothing where the command does not apply. */
  plan(context: Context): (() => unknown) | false | undefined;
}

const NUDGE = 12;
const PAN_STEP = 60;

/** What a double click or Enter does. */
export function activate(stage: Stage, item: Item): void {
  if (isNode(item) && item.nested) void stage.editor.openNested(item.name);
  else if (stage.editor.library.peek())
    isNode(item) && !stage.editor.report.peek() ? stage.editor.showSource() : focusProperties(stage);
  else if (isBox(item) && canRename(item)) stage.open({ type: "rename", box: item });
  else focusProperties(stage);
}

function canRename(box: Box): boolean {
  return !isNode(box) || (box.exists && !box.by_code);
}

function focusProperties({ editor, layers }: Stage): void {
  editor.sideTab.value = "properties";
  foldsOf(editor).side.choose(true);
  const root = layers.surface.closest("[data-designer]");
  requestAnimationFrame(() => {
    const pane = root?.querySelector(".dz-properties");
    (
      pane?.querySelector<HTMLElement>("[data-first] input") ?? pane?.querySelector<HTMLElement>("input, button")
    )?.focus();
  });
}

export async function paste(stage: Stage, offered?: string): Promise<void> {
  const text = await pastedText(offered);
  if (text?.trim()) await stage.actions.paste(text);
}

/** Without a `direction` it keeps the one that the user picked. Null takes the one that suits. */
export async function tidy(stage: Stage, direction?: CanvasView["chosen_direction"]): Promise<void> {
  await stage.editor.attempt(stage.drawing.tidy(direction));
  stage.viewport.fit();
}

export function turn(stage: Stage): Promise<void> {
  return tidy(stage, stage.drawing.view.value?.direction === "LR" ? "TB" : "LR");
}

export function toggleState({ drawing }: Stage): void {
  drawing.showsState.value = !drawing.showsState.value;
}

function way(key: string, length = 1): Point {
  const { x = 0, y = 0 } = DIRECTIONS[key] ?? {};
  return { x: x * length, y: y * length };
}

/** The plan of a command that applies whatever is selected. */
function always(act: (context: Context) => unknown): Command["plan"] {
  return (context) => () => act(context);
}

function selecting({ stage }: Context, ...items: (Item | undefined)[]) {
  return () => items.at(-1) && stage.drawing.select(...new Set(items.filter((item) => item !== undefined)));
}

function nudge({ stage, selected, key }: Context): void {
  const shift = way(key, NUDGE);
  const moved = selected.filter(isBox).map((box) => {
    const { x, y } = stage.drawing.placeOf(box);
    return [idOf(box), { x: x + shift.x, y: y + shift.y }];
  });
  stage.drawing.place(Object.fromEntries(moved));
  stage.viewport.reveal(stage.elements(...selected));
}

const BUILD: Command[] = [
  {
    title: "Add node",
    keys: ["A"],
    menu: "canvas",
    plan: always(({ stage, at }) => stage.open({ type: "add-node", at })),
  },
  {
    title: "Add state key",
    keys: ["K"],
    menu: "canvas",
    plan: always(({ stage }) => stage.open({ type: "add-key" })),
  },
  {
    title: "Open nested graph",
    keys: ["O"],
    menu: "selection",
    plan: ({ stage, node }) => node?.nested && (() => stage.editor.openNested(node.name)),
  },
  {
    title: "Add node after",
    keys: ["N"],
    menu: "selection",
    plan: ({ stage, box, node }) => box && node?.role !== "end" && (() => stage.open({ type: "add-node", after: box })),
  },
  {
    title: "Insert node in edge",
    keys: ["N"],
    menu: "selection",
    plan: ({ stage, item }) => item?.type === "edge" && (() => stage.open({ type: "add-node", within: item })),
  },
  {
    title: "Connect or bind",
    keys: ["C"],
    menu: "selection",
    plan: ({ stage, box }) => box && (() => stage.open({ type: "connect", from: box })),
  },
  {
    title: "Rename",
    keys: ["F2"],
    menu: "selection",
    plan: ({ stage, box }) => box && canRename(box) && (() => stage.open({ type: "rename", box })),
  },
  { title: "Rename, or open", keys: ["Enter"], plan: ({ stage, item }) => item && (() => activate(stage, item)) },
  {
    title: "Properties",
    keys: ["P"],
    menu: "selection",
    plan: always(({ stage }) => focusProperties(stage)),
  },
  {
    title: "Put in a scope",
    keys: ["G"],
    menu: "selection",
    plan: ({ stage, selected }) => selected.filter(isNode).length > 1 && (() => stage.actions.addScope(selected)),
  },
  {
    title: "Copy",
    keys: ["Mod+C"],
    menu: "selection",
    plan: ({ stage, selected }) => selected.some(isNode) && (() => copyText(stage.actions.copy(selected))),
  },
  {
    title: "Cut",
    keys: ["Mod+X"],
    menu: "selection",
    plan: ({ stage: { actions }, selected }) =>
      selected.some(isNode) &&
      (async () => {
        const text = actions.copy(selected);
        copyText(text);
        if (await text) await actions.remove(selected.filter(isNode));
      }),
  },
  {
    title: "Paste",
    keys: ["Mod+V"],
    menu: "canvas",
    plan: always(({ stage }) => paste(stage)),
  },
  {
    title: "Duplicate",
    keys: ["Mod+D"],
    menu: "selection",
    plan: ({ stage: { actions }, selected }) =>
      selected.some(isNode) && (() => actions.copy(selected).then((text) => text !== undefined && actions.paste(text))),
  },
  {
    title: "Delete",
    keys: ["Delete", "Backspace"],
    menu: "selection",
    plan: ({ stage, selected }) => selected.length > 0 && (() => stage.actions.remove(selected)),
  },
  {
    title: "Undo",
    keys: ["Mod+Z"],
    plan: always(({ stage }) => stage.editor.undo()),
  },
  {
    title: "Redo",
    keys: ["Mod+Shift+Z", "Mod+Y"],
    plan: always(({ stage }) => stage.editor.redo()),
  },
];

const SELECT: Command[] = [
  { title: "Next node or key", keys: ["Arrow"], plan: (c) => selecting(c, neighbour(c.stage, way(c.key))) },
  {
    title: "Add it to the selection",
    keys: ["Shift+Arrow"],
    plan: (c) => {
      const next = neighbour(c.stage, way(c.key));
      return selecting(c, ...c.selected.filter((item) => item !== next), next);
    },
  },
  { title: "Next edge of the node", keys: ["E"], plan: (c) => selecting(c, nextLink(c.stage, 1)) },
  { title: "Previous edge", keys: ["Shift+E"], plan: (c) => selecting(c, nextLink(c.stage, -1)) },
  {
    title: "Select all nodes",
    keys: ["Mod+A"],
    menu: "canvas",
    plan: (c) => selecting(c, ...c.stage.drawing.boxes.value.filter(isNode)),
  },
  {
    title: "Select nothing",
    keys: ["Escape"],
    plan: ({ stage, selected }) => selected.length > 0 && (() => stage.drawing.select()),
  },
  {
    title: "Find",
    keys: ["Mod+F", "/"],
    menu: "canvas",
    plan: always(({ stage }) => stage.open({ type: "find" })),
  },
  {
    title: "Menu",
    keys: ["Shift+F10", "ContextMenu"],
    plan: always(({ stage, selected }) => {
      const { x1, y1, w, h } = stage.elements(...selected).renderedBoundingBox();
      stage.open({ type: "menu", at: selected.length > 0 ? { x: x1 + w / 2, y: y1 + h / 2 } : { x: 120, y: 80 } });
    }),
  },
];

const VIEW: Command[] = [
  {
    title: "Move the selection, or pan",
    keys: ["Mod+Arrow", "Alt+Arrow"],
    plan: (c) => () => (c.selected.some(isBox) ? nudge(c) : c.stage.viewport.panBy(way(c.key, -PAN_STEP))),
  },
  {
    title: "Zoom in",
    keys: ["+", "="],
    plan: always(({ stage }) => stage.viewport.zoomBy(ZOOM_STEP)),
  },
  {
    title: "Zoom out",
    keys: ["-"],
    plan: always(({ stage }) => stage.viewport.zoomBy(1 / ZOOM_STEP)),
  },
  {
    title: "Fit",
    keys: ["F"],
    menu: "canvas",
    plan: always(({ stage }) => stage.viewport.fit()),
  },
  {
    title: "Tidy",
    keys: ["T"],
    menu: "canvas",
    plan: always(({ stage }) => tidy(stage)),
  },
  {
    title: "Change direction",
    keys: ["D"],
    menu: "canvas",
    plan: always(({ stage }) => turn(stage)),
  },
  {
    title: "Automatic direction",
    keys: ["Shift+D"],
    menu: "canvas",
    plan: ({ stage }) => Boolean(stage.drawing.view.value?.chosen_direction) && (() => tidy(stage, null)),
  },
  {
    title: "Show all state edges",
    keys: ["S"],
    plan: always(({ stage }) => toggleState(stage)),
  },
  {
    title: "Up to the outer graph",
    keys: ["U"],
    menu: "canvas",
    plan: ({ stage: { editor, drawing } }) => {
      const path = drawing.view.value?.path ?? [];
      return path.length > 0 && (() => editor.attempt(editor.showPath(path.slice(0, -1))));
    },
  },
  {
    title: "Keys and gestures",
    keys: ["?"],
    menu: "canvas",
    plan: always(({ stage }) => stage.open({ type: "help" })),
  },
];

const DEBUG: Command[] = [
  {
    title: "Toggle breakpoint",
    keys: ["B", "F9"],
    menu: "selection",
    plan: ({ stage, node }) => node && (() => stage.run.toggleBreakpoint(node.name)),
  },
  {
    title: "Break when the key changes",
    keys: ["B", "F9"],
    menu: "selection",
    plan: ({ stage, item }) => item?.type === "key" && (() => stage.run.breakOnChange(item.name)),
  },
  {
    title: "Run to here",
    keys: ["R"],
    menu: "selection",
    plan: ({ stage, node }) => node && (() => stage.run.runTo(node.name)),
  },
];

const LOOKING = ["Open nested graph", "Rename, or open", "Properties"];
const LAYING_OUT = ["Tidy", "Change direction", "Automatic direction"];
const EDITING = BUILD.filter(({ title }) => !LOOKING.includes(title));

/** A report has no kernel to run or lay out its graph, and no code to edit. */
export function needsKernel(command: Command): boolean {
  return EDITING.includes(command) || DEBUG.includes(command) || LAYING_OUT.includes(command.title);
}

export const GROUPS = { Build: BUILD, Select: SELECT, View: VIEW, Debug: DEBUG };

/** Another library's graph cannot be edited, so it has no command that would. */
export function commandsOf({ editor }: Stage): Command[] {
  const all = Object.values(GROUPS).flat();
  if (editor.report.peek()) return all.filter((command) => !needsKernel(command));
  return editor.library.peek() ? all.filter((command) => !EDITING.includes(command)) : all;
}

export function contextOf(stage: Stage, key = "", at?: Point): Context {
  const selected = stage.drawing.selected.value;
  const item = selected.length === 1 ? selected[0] : undefined;
  const box = item && isBox(item) ? item : undefined;
  return { stage, selected, item, box, node: box && isNode(box) ? box : undefined, key, at };
}

/** A key press as the table spells it. Shift is left out where it only serves to type a symbol. */
function chordOf(event: KeyboardEvent): string {
  const { key, code, ctrlKey, metaKey, altKey, shiftKey } = event;
  // On a keyboard whose letters are not Latin, a letter is known by its place.
  const typed = /^\p{L}$/u.test(key) && !/[a-z]/i.test(key) ? code.replace("Key", "") : key;
  const name = typed.startsWith("Arrow") ? "Arrow" : typed.length === 1 ? typed.toUpperCase() : typed;
  const isSymbol = /^[^A-Z]$/.test(name);
  // Windows may report AltGr, with which some keyboards type a symbol, as Ctrl and Alt.
  if (isSymbol && event.getModifierState("AltGraph")) return name;
  return [(ctrlKey || metaKey) && "Mod", altKey && "Alt", shiftKey && !isSymbol && "Shift", name]
    .filter(Boolean)
    .join("+");
}

export function pressKey(stage: Stage, event: KeyboardEvent): void {
  const chord = chordOf(event);
  // The browser follows this one with a paste event, which brings the text without asking for permission.
  if (chord === "Mod+V" || event.defaultPrevented || !stage.drawing.view.value?.has_graph) return;
  const context = contextOf(stage, event.key);
  const action = commandsOf(stage)
    .filter(({ keys }) => keys.includes(chord))
    .map(({ plan }) => plan(context))
    .find(Boolean);
  if (!action) return;
  event.preventDefault();
  void action();
}

export function isMac(): boolean {
  return /Mac|iPhone|iPad/.test(navigator.platform);
}

export function showKey(chord: string): string {
  return chord
    .replace("Mod+", isMac() ? "⌘" : "Ctrl+")
    .replace("Alt+", isMac() ? "⌥" : "Alt+")
    .replace("Arrow", "←↑↓→")
    .replace("Escape", "Esc");
}
