import { useSignal } from "@preact/signals";
import { useEditor } from "../editor";
import { Menu } from "../ui";
import { DataSetDialog } from "./DataSetDialog";
import { Draft, type Format } from "./draft";
import { ExportDialog } from "./ExportDialog";

const FORMATS: [Format, string, string][] = [
  ["py", "Python module", ".py"],
  ["ipynb", "Notebook", ".ipynb"],
  ["test", "Test of this run", "pytest"],
  ["html", "Page of this run", ".html"],
  ["json", "JSON", ".json"],
  ["svg", "Picture", ".svg"],
  ["mermaid", "Mermaid", ".mmd"],
  ["dot", "Graphviz", ".dot"],
];

const OF_ANY_LIBRARY: Format[] = ["html", "svg", "mermaid", "dot"];
const OF_A_RUN: Format[] = ["test", "html"];

export function ExportMenu() {
  const editor = useEditor();
  const draft = useSignal<Draft | null>(null);
  const offered = FORMATS.filter(([format]) => !editor.library.value || OF_ANY_LIBRARY.includes(format));
  const items = offered.map(([format, title, hint]) => ({
    title,
    hint,
    disabled: OF_A_RUN.includes(format) && editor.status.value === "idle",
    run: () => (draft.value = new Draft(editor, format, title)),
  }));
  const addsToDataSet = useSignal(false);
  const toDataSet = {
    title: "Add this run to a data set",
    disabled: editor.status.value !== "finished",
    run: () => (addsToDataSet.value = true),
  };
  return (
    <>
      <Menu title="Export" items={[...items, toDataSet]} />
      {addsToDataSet.value && <DataSetDialog onClose={() => (addsToDataSet.value = false)} />}
      {draft.value && <ExportDialog draft={draft.value} onClose={() => (draft.value = null)} />}
    </>
  );
}
