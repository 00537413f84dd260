// Jupyter sees no key that is pressed in the editor, so the editor does the saving.
import type { Editor } from "../editor";
import { focusedElement } from "../ui/focusedElement";

const PATIENCE_MS = 1500;

/** Saves the notebook with every edit in it, even one that is still being typed in a box. */
export async function saveWithEdits(editor: Editor, save: () => Promise<void>): Promise<void> {
  // Boxes hand over their text when they are left. This one keeps the focus.
  const box = focusedElement();
  if (box?.matches("input, textarea")) box.dispatchEvent(new FocusEvent("blur"));
  const settled = editor.cells.settled().then(editor.refreshStillPicture);
  const late = new Promise<true>((resolve) => setTimeout(resolve, PATIENCE_MS, true));
  try {
    // A kernel that does not answer must not keep the rest of the notebook from being saved.
    if (await Promise.race([settled, late])) await save();
    await settled;
    await save();
  } catch (error) {
    editor.notice.value = `The notebook was not saved: ${error instanceof Error ? error.message : error}`;
  }
}
