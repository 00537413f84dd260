/** What the kernel cannot know: which cells stand below the graph's, and what the cells that it has not read say. */

import type { Editor } from "../editor";
import { type Cell, findCell } from "../link/notebook";

const codeCells = (editor: Editor) => editor.cells.notebook?.cells.filter((cell) => cell.cell_type === "code") ?? [];
const opening = (cell: Cell) => cell.getSource().trim().split("\n")[0]?.slice(0, 40);

/** A line that begins a definition, an import, an assignment at the top level or a `with`, up to the names it binds. */
const BINDERS = [
  /^[ \t]*(?:async +)?(?:def|class) +(\S+?)[(:[]/gm,
  /^[ \t]*(?:from +\S+ +)?import +(\([^)]*\)|.*)/gm,
  /^(?! )([\p{ID_Continue}, ]+)(?::[^=\n]+)?=(?!=)/gmu,
  /\bas +(\p{ID_Continue}+)\)?:/gu,
];

function definedIn(cell: Cell): string[] {
  const text = cell.getSource();
  const found = BINDERS.flatMap((binder) => [...text.matchAll(binder)]);
  return found.flatMap(([, names]) => names?.match(/\p{ID_Continue}+/gu) ?? []);
}

/** The names that only cells below the graph's define, which Run All reaches too late. */
export function namesFromBelow(editor: Editor): Set<string> {
  const { buffer, cells = [] } = editor.document.value ?? {};
  const { notebook } = editor.cells;
  const text = cells.find((each) => each.buffer === buffer);
  const all = codeCells(editor);
  const own = notebook && text && findCell(notebook, text);
  if (!own) return new Set();
  const end = all.indexOf(own) + 1;
  const above = new Set(all.slice(0, end).flatMap(definedIn));
  const below = all.slice(end).flatMap(definedIn);
  return new Set(below.filter((name) => !above.has(name)));
}

/** A warning of the cells that seem to name a state key still, or null. The kernel has seen to its own edge strings. */
export function leftBehind(editor: Editor, key: string): string | null {
  if (!/^\p{ID_Continue}+$/u.test(key)) return null;
  const written = editor.document.peek()?.cells.flatMap(({ text, replaces }) => [text, replaces]) ?? [];
  const isWritten = (cell: Cell) => written.includes(cell.getSource());
  const inCode = new RegExp(String.raw`(\.state\.|_state\(\s*["']|\bstate=\{[^}]*["'])${key}\b`);
  const inEdge = new RegExp(String.raw`[Ss]tate/${key}\b`);
  const cell = codeCells(editor).find(
    (each) =>
      inCode.test(each.getSource()) || (!each.execution_count && !isWritten(each) && inEdge.test(each.getSource())),
  );
  return cell ? `The cell that begins "${opening(cell)}" still names the key ${key}. Change it there, or Undo.` : null;
}
