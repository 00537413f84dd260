// Whether the picture is what the cells and files hold, and what to do when it is not.
import { type Editor, useEditor } from "../editor";
import type { CellText, LeftOver, NotRun } from "../protocol";
import { Button, CopyButton } from "../ui";
import { Notice } from "./Notice";

function unwrittenCells(editor: Editor): CellText[] {
  const { notebook, unreachable } = editor.cells;
  const cells = editor.document.value?.cells ?? [];
  return cells.filter((cell) => cell.replaces !== null && (!notebook || unreachable.value.has(cell.buffer)));
}

function unwrittenText(editor: Editor, { label, buffer }: CellText): string {
  const paste = "Copy the code, and paste it over that cell.";
  if (!editor.link.alive.value) return `Your edits were not written to ${label}. ${paste}`;
  if (editor.cells.notebook) {
    return `Your edits are kept in the kernel, but ${label} is no longer in the notebook. Copy the code into a new cell. In Jupyter, running %designer_write ${buffer} there does the same.`;
  }
  return editor.document.value?.written_by_running
    ? `Your edits are not in the notebook yet. Run ${label}, and they are written into it.`
    : `Your edits are not in the notebook yet, since this page cannot write to ${label}. ${paste}`;
}

function notRun(editor: Editor): NotRun[] {
  if (!editor.link.alive.value) return [];
  return (editor.document.value?.not_run ?? []).filter((each) => !editor.cells.unreachable.value.has(each.buffer));
}

function statusOf(editor: Editor, isCopy: boolean): [state: "synced" | "waiting" | "apart", text: string] {
  const state = editor.document.value;
  if (!editor.link.alive.value) return ["apart", "No kernel: run the cell again"];
  if (isCopy) return ["apart", "This is a copy: run this cell to edit its graph"];
  if (!state || editor.link.slow.value) return ["waiting", "Waiting for the kernel"];
  if (state.source_missing) return ["apart", "Source not found: read only"];
  if (state.read_only) return ["synced", `${state.library ?? "Ready-made"}: read only`];
  const [unwritten] = unwrittenCells(editor);
  if (unwritten) return ["apart", `Not written to ${unwritten.label}`];
  if (state.file_faults.length > 0) return ["apart", "File cannot be read"];
  const isUnreachable = editor.cells.unreachable.value.has(state.buffer);
  if (isUnreachable && editor.cells.notebook) return ["apart", `Cannot find ${state.label}`];
  if (editor.cells.behind.value) return ["apart", "Edited in another window"];
  if (!state.readable) return ["apart", `Error in ${state.label}`];
  const behind = notRun(editor).find((each) => !each.runs_here);
  if (behind) return ["apart", `Changed but not run: ${behind.label}`];
  return ["synced", isUnreachable ? `As ${state.label} last ran` : `In sync with ${state.label}`];
}

export function SyncStatus({ isCopy }: { isCopy: boolean }) {
  const [state, text] = statusOf(useEditor(), isCopy);
  return (
    <span class="dz-clipped dz-sync" data-sync={state} title={text} aria-live="polite">
      {{ synced: "✓", waiting: "…", apart: "⚠" }[state]} {text}
    </span>
  );
}

function notRunText({ names, label, runs_here }: NotRun): string {
  const listed = new Intl.ListFormat("en").format(names);
  const outcome = runs_here ? "The next run here uses the new code." : "Run that cell, or the old code is used.";
  return `${listed} ${names.length > 1 ? "were" : "was"} changed in ${label} but not run. ${outcome}`;
}

function LeftOverNotice({ edits: { id, label, text } }: { edits: LeftOver }) {
  const editor = useEditor();
  const settle = async (put_back: boolean) => {
    const line = await editor.attempt(
      editor.cells.change(() => editor.link.request("SettleLeftOver", { id, put_back })),
    );
    if (line) editor.clash.value = { label, line, typed: text };
  };
  return (
    <Notice text={`Some earlier edits were never written to ${label}, and are not in this picture.`}>
      <Button onClick={() => settle(true)}>Put them back</Button>
      <CopyButton text={text} />
      <Button onClick={() => settle(false)}>Discard</Button>
    </Notice>
  );
}

export function SyncNotices() {
  const editor = useEditor();
  const state = editor.document.value;
  if (!state) return null;
  const [problem] = state.problems;
  const clash = editor.clash.value;
  return (
    <>
      {unwrittenCells(editor).map((cell) => (
        <Notice key={cell.buffer} text={unwrittenText(editor, cell)}>
          <CopyButton text={cell.text} />
        </Notice>
      ))}
      {state.left_over.map((edits) => (
        <LeftOverNotice key={edits.id} edits={edits} />
      ))}
      {state.overtaken.map(({ label, text }) => (
        <Notice
          key={label}
          text={`The code in ${label} changed or ran before your edit reached it, so the edit is not there. Undo puts it back, and Copy gives the edited code.`}
          onDismiss={() => editor.attempt(editor.link.request("DismissOvertaken", {}))}
        >
          <CopyButton text={text} />
        </Notice>
      ))}
      {clash && (
        <Notice
          text={`Line ${clash.line} of ${clash.label} was changed elsewhere as you typed in it. It has both changes now, so check it. Copy gives the code as you typed it.`}
          onDismiss={() => (editor.clash.value = null)}
        >
          <CopyButton text={clash.typed} />
        </Notice>
      )}
      {notRun(editor).map((each) => (
        <Notice key={`${each.label} ${each.runs_here}`} text={notRunText(each)} />
      ))}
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
