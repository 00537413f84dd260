// Whether the picture is what the cells and files hold, and what to do when it is not.
import { type Editor, useEditor } from "../editor";
import type { CellText } from "../protocol";
import { Button, CopyButton } from "../ui";
import { Notice } from "./Notice";

function stranded(editor: Editor): CellText[] {
  const cells = editor.document.value?.cells ?? [];
  return cells.filter((cell) => cell.replaces !== null && editor.cells.unreachable.value.has(cell.buffer));
}

function statusOf(editor: Editor): [state: "synced" | "waiting" | "apart", text: string] {
  const state = editor.document.value;
  if (!editor.link.alive.value) return ["apart", "No kernel: run the cell again"];
  if (!state || editor.link.slow.value) return ["waiting", "Waiting for the kernel"];
  if (state.read_only) return ["synced", "Ready-made: read only"];
  const [unwritten] = stranded(editor);
  if (unwritten) return ["apart", `Not written to ${unwritten.label}`];
  if (state.file_faults.length > 0) return ["apart", "File cannot be read"];
  if (editor.cells.unreachable.value.has(state.buffer)) {
    return ["apart", editor.cells.notebook ? `Cannot find ${state.label}` : `Not linked to ${state.label}`];
  }
  if (editor.cells.behind.value) return ["apart", "Edited in another window"];
  if (!state.readable) return ["apart", `Error in ${state.label}`];
  return ["synced", `In sync with ${state.label}`];
}

export function SyncStatus() {
  const [state, text] = statusOf(useEditor());
  return (
    <span class="dz-sync" data-sync={state} aria-live="polite">
      {{ synced: "✓", waiting: "…", apart: "⚠" }[state]} {text}
    </span>
  );
}

export function SyncNotices() {
  const editor = useEditor();
  const state = editor.document.value;
  if (!state) return null;
  const [problem] = state.problems;
  const why = (cell: CellText) =>
    editor.cells.notebook ? `${cell.label} is no longer in the notebook` : `this page cannot write to ${cell.label}`;
  return (
    <>
      {stranded(editor).map((cell) => (
        <Notice
          key={cell.buffer}
          text={`Your edits are kept in the kernel, but ${why(cell)}. Copy the code, or run %designer_write ${cell.buffer} in a cell to replace it.`}
        >
          <CopyButton text={cell.text} />
        </Notice>
      ))}
      {state.overtaken.length > 0 && (
        <Notice
          text={`The code in ${state.overtaken.join(" and ")} changed or ran before your edit reached it, so the edit is not there. Undo puts the edited code back.`}
          onDismiss={() => editor.attempt(editor.link.request("DismissOvertaken", {}))}
        />
      )}
      {state.file_faults.map((fault) => (
        <Notice key={fault} text={fault}>
          <CopyButton text={state.text} />
        </Notice>
      ))}
      {!state.readable && problem && (
        <Notice text={`${problem.message} The picture is of the last code that could be read.`}>
          {problem.line !== null && (
            <Button onClick={() => editor.showLine(problem.line ?? 1)}>Line {problem.line}</Button>
          )}
        </Notice>
      )}
    </>
  );
}
