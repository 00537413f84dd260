// First, so that a pane's own rules outrank the shared ones.
import "./shell/theme.css";
import "./ui/ui.css";
import { render } from "preact";
import { Editor, EditorContext } from "./editor";
import { CellSync } from "./link/cells";
import { Link } from "./link/link";
import { marimoNotebook } from "./link/marimo";
import type { Bundle, Model } from "./link/model";
import { notebookOf, saverOf } from "./link/notebook";
import { keepStillPicture } from "./link/stillPicture";
import { showReport } from "./report/Report";
import { Shell } from "./shell/Shell";
import { TablePage } from "./table/TablePage";
import { Table } from "./table/table";

function editorPage(link: Link, model: Model, closed: AbortSignal) {
  const notebook = notebookOf(model) ?? marimoNotebook();
  const editor = new Editor(link, new CellSync(link, notebook, closed), closed);
  editor.refreshStillPicture = keepStillPicture(link, notebook, model.get("_id"), closed);
  return () => (
    <EditorContext.Provider value={editor}>
      <Shell save={saverOf(model)} />
    </EditorContext.Provider>
  );
}

function tablePage(link: Link) {
  const table = new Table(link);
  return () => <TablePage table={table} />;
}

export const connect: Bundle["connect"] = (model, wire, closed) => {
  const link = new Link(model, wire, closed);
  const page = model.get("_page") === "table" ? tablePage(link) : editorPage(link, model, closed);
  return {
    mount(element, removed) {
      render(page(), element);
      removed.addEventListener("abort", () => render(null, element));
    },
  };
};

// An exported run carries this same bundle, with no loader to call it.
const { designerRun } = document.documentElement.dataset;
if (designerRun) void showReport(document.getElementById(designerRun)?.textContent ?? "");
