"""What the user waits for in JupyterLab, timed in the page from the input event to the frame that shows it."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice
from statistics import median
from typing import Any

import pytest
from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.browser.notebook import CELLS, PANEL
from tests.browser.rag import EDITOR, PARTS, RAG

SETUP = (
    "import threading\nfrom designer import Define, Designer, E, V\nrelease = threading.Event()\ndef step(n): return n"
)
Samples = Iterator[float]
PACE_MS = 200
"""Between one action and the next, as for a quick typist."""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
CY = "[...document.querySelectorAll('.jp-OutputArea div')].findLast(each => each._cyreg)?._cyreg.cy"
ROOT = "document.querySelector('[data-designer]')"
ON_WIDGET_CHANGE = (
    f"new MutationObserver(look).observe({ROOT}, {{ attributes: true, characterData: true, subtree: true }})"
)


@pytest.fixture
def idle_labs() -> Iterator[list[Any]]:
    """The browser tests hand their pages on. Here each measurement has a new one."""
    labs: list[Any] = []
    yield labs
    for tab in labs:
        tab.page.close()


def close(notebook: Any) -> None:
    notebook.close()
    notebook.page.close()


def tree(nodes: int) -> str:
    """A decision tree with four branches at each node, written out as a user would."""
    lines = [f'V("n{n}", step)' for n in range(nodes)] + ['E("Start->n0")']
    lines += [f'E("n{(n - 1) // 4}->n{n}"{", cond=callable" if n % 4 != 1 else ""})' for n in range(1, nodes)]
    lines += [f'E("n{n}->End")' for n in range(nodes) if 4 * n + 1 >= nodes]
    return 'with Define("tree", type="decision") as Tree:\n' + "\n".join(f"    {line}" for line in lines)


def chain(nodes: int) -> str:
    lines = [f'V("n{n}", step)' for n in range(nodes)] + [f'E("n{n}->n{n + 1}")' for n in range(nodes - 1)]
    lines += ['E("Start->n0")', f'E("n{nodes - 1}->End")']
    return 'with Define("chain", type="decision") as Chain:\n' + "\n".join(f"    {line}" for line in lines)


def until(condition: str) -> str:
    return f"await new Promise(done => {{ const look = () => ({condition}) ? done() : setTimeout(look, 2); look() }})"


def timed(notebook: Any, event: str, act: Any, listen: str, condition: str) -> float:
    """`listen` calls `look` whenever the condition may have come true. Polling would slow what is being timed."""
    notebook.page.evaluate(
        f"""() => {{
            const started = new Promise(done => addEventListener("{event}", done, {{ capture: true, once: true }}));
            let isOver = false;
            const shown = new Promise(done => {{
                const look = () => {{ if (!isOver && ({condition})) {{ isOver = true; done() }} }};
                {listen};
            }});
            window.timing = shown.then(() => {PAINTED}).then(async () => performance.now() - (await started).timeStamp);
        }}"""
    )
    notebook.page.wait_for_timeout(PACE_MS)
    act()
    return notebook.page.evaluate("window.timing")


def step_to(notebook: Any, node: str) -> float:
    reached = f"{ROOT}.dataset.activeNode === '{node}'"
    return timed(notebook, "click", notebook.button("Step").click, ON_WIDGET_CHANGE, reached)


def run_until(notebook: Any, cell: int, condition: str) -> float:
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.select_cell(cell)
    notebook.page.evaluate(f"{PANEL}.content.scrollToItem({cell}, 'start')")
    notebook.evaluate("pass")
    return notebook.page.evaluate(
        f"""async () => {{
            const start = performance.now();
            window.jupyterapp.commands.execute("notebook:run-cell");
            {until(condition)}; await {PAINTED};
            return performance.now() - start;
        }}"""
    )


def first_paint(notebook: Any, cell: int, nodes: int) -> float:
    return run_until(notebook, cell, f"({CY})?.nodes().length >= {nodes} && {CY}.edges().length >= {nodes}")


def report(title: str, times: Iterable[float]) -> None:
    print(f"\n  {title:52}{median(times):7.0f} ms", end="", flush=True)


IPYCYTOSCAPE = """\
from ipycytoscape import CytoscapeWidget
view = CytoscapeWidget()
view.graph.add_graph_from_json({
    "nodes": [{"data": {"id": name}} for name in Tree.graph.nodes],
    "edges": [{"data": {"source": edge.source, "target": edge.target}} for edge in Tree.graph.edges],
}, directed=True)
view.set_layout(name="dagre")
view"""


def with_tree(open_notebook: Any, nodes: int, cell: str) -> Any:
    notebook = open_notebook(SETUP, tree(nodes), cell, run=False)
    notebook.run_cell(0)
    notebook.run_cell(1)
    notebook.command("notebook:hide-cell-code")
    notebook.evaluate("import ipycytoscape")
    return notebook


def test_first_paint(open_notebook: Any) -> None:
    paints: dict[str, list[list[float]]] = {"Designer(Tree)": [], IPYCYTOSCAPE: []}
    for cell in [*paints] * 5:
        notebook = with_tree(open_notebook, 300, cell)
        paints[cell].append([first_paint(notebook, 2, 300) for _ in range(2)])
        close(notebook)
    for when, title in enumerate(["in a new page", "on running the cell again"]):
        ours, theirs = ([times[when] for times in pages] for pages in paints.values())
        report(f"First paint of 300 nodes, {title}", ours)
        report(f"  ipycytoscape, which takes {median(theirs) / median(ours):.1f} times as long", theirs)


def test_opening_an_agent(open_notebook: Any) -> None:
    """The first figure has all that a new kernel and a new page must load."""
    buttons = "[...document.querySelectorAll('.dz-run-buttons [aria-disabled=false]')]"
    can_step = f"{buttons}.some(button => button.textContent === 'Step')"
    is_usable = f"{can_step} && ({CY})?.getElementById('node:add_citations').nonempty()"
    pages = []
    for _ in range(5):
        notebook = open_notebook(PARTS + RAG + EDITOR, run=False)
        notebook.command("notebook:hide-cell-code")
        pages.append([run_until(notebook, 0, is_usable) for _ in range(2)])
        close(notebook)
    report("From running Rag's cell to a usable editor", [first for first, _ in pages])
    report("  on running the cell again", [again for _, again in pages])


def painting_new_pages(nodes: int, open_notebook: Any) -> Samples:
    while True:
        notebook = with_tree(open_notebook, nodes, "Designer(Tree)")
        time = first_paint(notebook, 2, nodes)
        close(notebook)
        yield time


def painting_again(nodes: int, open_notebook: Any) -> Samples:
    notebook = with_tree(open_notebook, nodes, "Designer(Tree)")
    first_paint(notebook, 2, nodes)
    while True:
        yield first_paint(notebook, 2, nodes)


def stepping_down_a_large_tree(open_notebook: Any) -> Samples:
    notebook = with_tree(open_notebook, 1000, "Designer(Tree)")
    first_paint(notebook, 2, 1000)
    Canvas(notebook).surface.focus()
    while True:
        yield from (step_to(notebook, f"n{n}") for n in (0, 1, 5, 21, 85))
        notebook.press("Restart", "paused", "Start")


def test_a_large_graph(open_notebook: Any) -> None:
    report("First paint of 1,000 nodes, in a new page", islice(painting_new_pages(1000, open_notebook), 1))
    report("  on running the cell again", islice(painting_again(1000, open_notebook), 3))
    report("  step to highlight there", islice(stepping_down_a_large_tree(open_notebook), 15))


def typing_a_name(notebook: Any, listen: str, shown: str) -> Samples:
    """`shown` is a condition on `name`, the name of the cell's last node, which grows by a letter each time."""
    keys = notebook.page.keyboard
    notebook.cell_editor(1).click()
    keys.press("Control+End")
    keys.insert_text("\n    V('x')")
    keys.press("ArrowLeft")
    keys.press("ArrowLeft")
    notebook.page.evaluate(f"{PANEL}.content.outerNode.scrollBy(0, 650)")  # Brings the widget into view too.
    notebook.page.wait_for_function(f"name => {shown}", arg="x")
    conditions = (f"(name => {shown})('{'x' * length}')" for length in count(2))
    yield from (timed(notebook, "keydown", lambda: keys.press("x"), listen, each) for each in conditions)


def with_chain(open_notebook: Any) -> Any:
    notebook = open_notebook(SETUP, chain(100), "Designer(Chain, 0)")
    canvas = Canvas(notebook)
    canvas.expect("n99")
    canvas.surface.focus()
    canvas.press("Control+f")
    canvas.type("n50")
    canvas.expect_selected("n50")
    return notebook


def renaming(open_notebook: Any) -> Samples:
    notebook = with_chain(open_notebook)
    canvas, keys = Canvas(notebook), notebook.page.keyboard
    for number in count():
        canvas.press("F2")
        keys.insert_text(name := f"renamed{number}")
        written = f"{CELLS}[1].getSource().includes('{name}')"
        time = timed(notebook, "keydown", lambda: keys.press("Enter"), f"{CELLS}[1].changed.connect(look)", written)
        canvas.expect_selected(name)
        yield time


def stepping(open_notebook: Any) -> Samples:
    notebook = with_chain(open_notebook)
    return (step_to(notebook, f"n{n}") for n in range(100))


def typing(open_notebook: Any) -> Samples:
    drawn = f"{CY}.getElementById('node:' + name).nonempty()"
    return typing_a_name(with_chain(open_notebook), f"{CY}.on('add', look)", drawn)


def test_editing_and_stepping(open_notebook: Any) -> None:
    report("Gesture to cell text, 100 nodes", islice(renaming(open_notebook), 21))
    report("Step to highlight", islice(stepping(open_notebook), 21))
    report("Keystroke to canvas, 100 nodes", islice(typing(open_notebook), 21))


ECHO = """\
import anywidget
class Echo(anywidget.AnyWidget):
    _esm = '''export default { render({ model, el }) {
        const cell = model.widget_manager.context.model.sharedModel.cells[1];
        cell.changed.connect((_, change) => change.sourceChange && model.send(cell.getSource()));
        model.on("msg:custom", (line) => el.replaceChildren(line));
        el.id = "echo";
        el.append("ready");
    } }'''
echo = Echo()
echo.on_msg(lambda _, text, __: echo.send(text.splitlines()[-1]))
echo"""


def test_what_jupyter_alone_takes(open_notebook: Any) -> None:
    """A widget that only shows the line being typed, by way of the kernel."""
    notebook = open_notebook(SETUP, chain(100), ECHO)
    expect(notebook.page.locator("#echo")).to_have_text("ready")
    listen = "new MutationObserver(look).observe(window.echo, { childList: true })"
    times = typing_a_name(notebook, listen, "window.echo.textContent.includes(`'${name}'`)")
    report("Keystroke to a widget that only echoes it", islice(times, 21))


def pausing(open_notebook: Any) -> Samples:
    graph = 'with Define("slow", type="decision") as Slow:\n'
    graph += '    V("wait", lambda _: release.wait(), inputs=["Start"], outputs=["End"])\nDesigner(Slow)'
    notebook = open_notebook(SETUP, graph)
    for turn in count():
        notebook.press("Continue" if turn else "Run", "running", "wait")
        is_pausing = "document.querySelector('.dz-run-status').textContent.startsWith('Pausing')"
        time = timed(notebook, "click", notebook.button("Pause").click, ON_WIDGET_CHANGE, is_pausing)
        notebook.press("Restart", "paused", "Start")
        expect(notebook.message).to_have_text("Paused before Start")
        yield time


def test_pause(open_notebook: Any) -> None:
    report("Pause acknowledged, during a blocking node", islice(pausing(open_notebook), 7))


ROWS = """\
with Define("rows", type="decision") as Rows:
    V("answer", lambda n: f"Answer {n * 7919 % 10_000}", inputs=["Start"], outputs=["End"])
rows = Rows.run_many(range(10_000), score=lambda row: row.input % 7, progress=False)"""


def test_table(open_notebook: Any) -> None:
    notebook = open_notebook(SETUP, ROWS, "rows")
    table, sheet = notebook.page.locator("[data-results]"), "document.querySelector('.dz-sheet')"
    expect(table.get_by_role("status")).to_contain_text("10,000 rows")
    listen = f"new MutationObserver(look).observe({sheet}, {{ attributes: true, childList: true, subtree: true }})"

    def shows(text: str, event: str, act: Any) -> float:
        cells = f"[...{sheet}.querySelectorAll('[role=gridcell]')]"
        return timed(notebook, event, act, listen, f"{cells}.some(cell => cell.title === '{text}')")

    sort = table.get_by_role("button", name="output").click
    orders = ["Answer 1000", "Answer 9999", "Answer 7919"]
    report("Sorting 10,000 rows by their text", [shows(text, "click", sort) for text in orders * 3])
    ends = [
        ("9999", partial(table.get_by_role("grid").press, "End")),
        ("Answer 0", partial(notebook.page.keyboard.press, "Home")),
    ]
    report("To the other end of 10,000 rows", [shows(text, "keydown", act) for text, act in ends * 4])
    texts, fill = [f"Answer {n}" for n in range(5000, 5007)], table.get_by_role("searchbox").fill
    report("Filtering 10,000 rows", [shows(text, "input", partial(fill, text)) for text in texts])
