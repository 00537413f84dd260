"""A notebook in a browser page. Jupyter is driven through its commands; the widget is left to the test's mouse."""

from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import expect

PANEL = "window.jupyterapp.shell.currentWidget"
CELLS = f"{PANEL}.context.model.sharedModel.cells"


class Server(NamedTuple):
    url: str
    token: str
    files: Path
    settings: Path


class Notebook:
    CELLS = CELLS

    def __init__(self, page, server, path, app, pictures):
        self.page = page
        self.path = path
        self._server = server
        self._app = app
        self._pictures = pictures

    @property
    def widget(self):
        """The root of the first designer on the page."""
        return self.widgets.first

    @property
    def widgets(self):
        return self.page.locator("[data-designer]")

    def button(self, name):
        return self.widget.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        """Open one of the widget's tabs, and give its panel."""
        self.widget.get_by_role("tab", name=name, exact=True).first.click()
        return self.widget.get_by_role("tabpanel", name=name, exact=True).first

    def expect_run(self, status, node=None):
        if node is not None:
            expect(self.widget).to_have_attribute("data-active-node", node)
        expect(self.widget).to_have_attribute("data-status", status)

    def press(self, name, status=None, node=None):
        """Click a run control once it is on offer, and wait for where the run comes to rest."""
        expect(self.button(name)).to_have_attribute("aria-disabled", "false")
        self.button(name).click()
        if status is not None:
            self.expect_run(status, node)

    @property
    def message(self):
        return self.widget.get_by_role("status", name="Run status")

    @property
    def steps(self):
        """The rows of the trace that are in the page."""
        return self.widget.get_by_role("treeitem")

    def step(self, node):
        return self.widget.locator(f'[role=treeitem][data-node="{node}"]')

    def value(self, label):
        """A row of the State pane."""
        return self.widget.get_by_role("tabpanel", name="State", exact=True).locator(f'[data-label="{label}"]').first

    def detail(self, name):
        """Open one of the tabs about the picked step, and give its panel."""
        panel = self.widget.locator(".dz-step-panel")
        panel.get_by_role("tab", name=name, exact=True).click()
        return panel.get_by_role("tabpanel")

    def enter(self, label, text):
        box = self.widget.get_by_role("textbox", name=label, exact=True)
        box.fill(text)
        box.press("Enter")

    @property
    def _served_path(self):
        return self.path.relative_to(self._server.files).as_posix()

    def open(self):
        """Load Jupyter anew, with only this notebook."""
        route = f"lab/workspaces/{self.path.parent.name}/tree" if self._app == "lab" else "notebooks"
        self.page.goto(f"{self._server.url}/{route}/{self._served_path}?token={self._server.token}")
        self.wait_for_kernel()
        if self._app == "lab":
            self.page.evaluate("window.jupyterapp.shell.collapseLeft()")

    def open_in_loaded_lab(self):
        self.command("docmanager:open", path=self._served_path)
        self.wait_for_kernel()

    def reload(self):
        """Save, and load the page again. The kernel lives on."""
        self.save()
        self.open()

    def save(self):
        self.page.evaluate(f"{PANEL}.context.save()")

    def command(self, name, **args):
        self.page.evaluate(
            "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }", [name, args]
        )

    def select_cell(self, index):
        self.page.evaluate(
            f"index => {{ {PANEL}.content.deselectAll(); {PANEL}.content.activeCellIndex = index }}", index
        )

    def run_cell(self, index):
        self.select_cell(index)
        self.command("notebook:run-cell")

    def run_all(self):
        self.command("notebook:run-all-cells")
        assert not self.errors(), self.errors()

    def restart_and_run_all(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        self.wait_for_kernel()
        self.run_all()

    def cell_text(self, index):
        return self.page.evaluate(f"index => {CELLS}[index].getSource()", index)

    def set_cell_text(self, index, text):
        self.page.evaluate(f"([index, text]) => {CELLS}[index].setSource(text)", [index, text])

    def cell_editor(self, index):
        """A cell's text on the page, to click and type in."""
        return self.page.locator(f".jp-Cell[data-windowed-list-index='{index}'] .jp-InputArea .cm-content")

    def expect_cell(self, index, text, present=True):
        """Wait until a cell holds some text, or no longer does."""
        try:
            self.page.wait_for_function(
                f"([index, text, present]) => {CELLS}[index].getSource().includes(text) === present",
                arg=[index, text, present],
                timeout=20_000,
            )
        finally:
            assert (text in self.cell_text(index)) is present, self.cell_text(index)

    def errors(self):
        """The exceptions in the cells' outputs."""
        outputs = self.page.evaluate(f"{CELLS}.flatMap(cell => cell.getOutputs?.() ?? [])")
        return [f"{each['ename']}: {each['evalue']}" for each in outputs if each["output_type"] == "error"]

    def evaluate(self, code):
        """Run code in the kernel, in no cell, and give what it printed."""
        printed, reply = self.page.evaluate(
            f"""async code => {{
                const future = {PANEL}.sessionContext.session.kernel.requestExecute({{ code, store_history: false }});
                let printed = "";
                future.onIOPub = message => {{ printed += message.content.text ?? "" }};
                const reply = await future.done;
                return [printed, reply.content];
            }}""",
            code,
        )
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", []))
        return printed.strip()

    def screenshot(self, name, whole_page=False):
        (self.page if whole_page else self.widget).screenshot(path=f"{self._pictures}-{name}.png")

    def close(self):
        """End the kernel and close the notebook, unsaved. The page stays, but must fetch our bundle again."""
        self.page.evaluate(
            """async () => {
                const panel = window.jupyterapp.shell.currentWidget;
                await panel.sessionContext.shutdown();
                panel.dispose();
                window.designerBundles?.forEach(slot => slot.promise.then(({ styles }) => styles.remove()));
                delete window.designerBundles;
            }"""
        )

    def wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
                const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === "connected" && kernel.status === "idle";
            }"""
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
