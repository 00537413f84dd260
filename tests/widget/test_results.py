"""The table of a data set's results, as a page asks about it."""

import re
from html import unescape

import pytest

from designer.batch import Results, read_data_set
from designer.chat import Chat
from designer.widget import frontend
from designer.widget.results import ResultsView
from tests.chat.server import KEY
from tests.editor.harness import Page, Refused
from tests.editor.running import at_rest
from tests.graphs import single

GRAPH = """\
calls = []
def half(n):
    calls.append(n)
    return 60 // n
with Define("halves", type="decision") as Halves:
    V("half", half, inputs=["Start"])
    V("big", lambda n: f"big {n}", outputs=["End"])
    V("small", lambda n: f"small {n}", outputs=["End"])
    E("half->big", cond=lambda n: n > 15)
    E("half->small")"""
RUN = """\
data = [{"n": n, "expected": word, "weight": str(n * 4)} for n, word in enumerate(["", "big", "big", "small", "small"])]
def run(data=data):
    return Halves.run_many(data, input="n", score=lambda row: row.data["expected"] in row.output, progress=False)
rows = run()"""


class Table:
    def __init__(self, tabled):
        self.view = ResultsView(tabled)
        self.page = Page(self.view.table)

    @property
    def state(self):
        self.page.Sync()
        return self.page.topics["TableState"]

    @property
    def totals(self):
        return {each["title"]: each for each in self.state["totals"]}

    def column(self, title, sort=None, offset=0, limit=100, **query):
        titles = [each["title"] for each in self.state["columns"]]
        query["sort"] = sort and titles.index(sort)
        rows = self.page.ReadTable(query=query, offset=offset, limit=limit)["rows"]
        return [row["cells"][titles.index(title)]["text"] for row in rows]

    def open(self, key, query=None, **more):
        self.page.OpenRow(key=key, query=query or {}, **more)
        return self.view.box.children[1]


@pytest.fixture
def rows(kernel):
    kernel.run("graph", GRAPH)
    kernel.run("run", RUN)
    return kernel.names["rows"]


def test_the_table_has_each_row_and_the_totals(rows):
    table = Table(rows)
    titles = [each["title"] for each in table.state["columns"]]
    assert titles == ["#", "status", "score", "input", "output", "expected", "weight", "time", "path"]
    assert re.fullmatch(r"ZeroDivisionError: .* \(at half\)", table.column("output")[0])
    assert table.column("output", offset=1, limit=2) == ["big 60", "big 30"]
    assert table.column("path")[-1] == "half → small"
    assert (table.totals["score"]["value"], table.totals["score"]["note"]) == ("0.75", "mean of 4 rows")
    assert table.state["groups"] == [["finished", 4], ["failed", 1]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"sort": "score"}, "31240"),
        ({"sort": "score", "descending": True}, "12430"),
        ({"sort": "weight", "descending": True}, "43210"),
        ({"sort": "output"}, "32140"),
        ({"text": " SMALL 1"}, "4"),
        ({"text": "score < 1"}, "3"),
        ({"text": "weight>=12"}, "34"),
        ({"text": "(.*"}, ""),
        ({"group": "failed"}, "0"),
        ({"place": {"node": "half", "target": "big"}}, "123"),
        ({"place": {"node": "half", "failed": True}}, "0"),
        ({"place": {"node": "big"}, "text": "score = 1", "sort": "#", "descending": True}, "21"),
    ],
)
def test_sorting_and_filtering(rows, query, found):
    assert "".join(Table(rows).column("#", **query)) == found


def test_the_graph_counts_the_rows_on_each_edge_and_where_they_failed(rows):
    flow = Table(rows).state["flow"]
    counts = {f"{each['source']} {each['target']}": each["rows"] for each in flow["edges"]}
    assert counts == {"Start half": 5, "half big": 3, "half small": 1, "big End": 3, "small End": 1}
    assert all(each["label"].endswith(str(each["rows"])) for each in flow["edges"])
    assert {each["name"]: each["failed"] for each in flow["nodes"] if each["failed"]} == {"half": 1}


def test_it_fills_in_without_moving_the_graph_and_says_when_it_was_cut_off(rows):
    coming = Results(rows.schema, rows.graph, 5, rows.score_names)
    table = Table(coming)
    boxes = [each["box"] for each in table.state["flow"]["nodes"]]
    assert table.state["progress"] == "0 of 5 rows" and table.column("#") == []
    coming.add(rows[3])
    coming.add(rows[1])
    coming.close()
    assert table.state["progress"] == "stopped after 2 of 5 rows" and table.column("weight") == ["4", "12"]
    assert [each["box"] for each in table.state["flow"]["nodes"]] == boxes


def test_a_row_opens_its_own_run_and_keeps_what_was_done_to_it(kernel, rows):
    table, calls = Table(rows), list(kernel.names["calls"])
    editor = table.open(2)
    second, page = editor.debugger, Page(editor)
    assert second.output == "big 30" and kernel.names["calls"] == calls
    page.AddBreakpoint(rule={"kind": "before", "target": ["small"]})

    assert table.open(2, {"group": "finished"}, move=5) is editor and editor.debugger.output == "small 15"
    assert table.state["opened"]["title"].startswith("Row 4 (4 of 4) · finished · score True")
    page.Control(action="run")
    at_rest(page)
    assert (editor.debugger.node, kernel.names["calls"][-1]) == ("small", 4)

    assert table.open(2).debugger is second
    with pytest.raises(Refused, match="no longer among those shown"):
        table.open(2, {"group": "failed"})
    table.page.CloseRow()
    assert table.view.box.children == (table.view.table,) and table.state["opened"] is None


def test_a_comparison_has_both_runs_though_the_graph_was_defined_again(kernel, rows):
    kernel.run("graph", changed := GRAPH.replace("n > 15", "n > 40"))
    after = kernel.names["run"]([*kernel.names["data"][1:], {"n": 6, "expected": "small"}])
    table, latest = Table(rows.compare(after)), kernel.names["Halves"]
    assert table.column("change") == ["worse", "better", "only before", "only after", "same", "same"]
    assert [table.column(each)[0] for each in ("score", "before", "after")] == ["True → False", "big 30", "small 30"]
    assert table.state["notes"] == [
        "Only before, and so not compared: “0”.",
        "Only after, and so not compared: “6”.",
    ]
    assert table.totals["score"]["note"] == "0, too few rows to tell"
    assert table.open(0).debugger.output == "small 30"
    assert table.column("#")[0] == "2" and table.state["opened"]["title"].startswith("Row 2 ")
    editor = table.open(0, side="before")
    assert editor.debugger.output == "big 30"
    assert Page(editor).state["text"] == changed and kernel.names["Halves"] is latest
    assert table.open(3, side="before").debugger.output == "small 10"


@pytest.mark.parametrize(("gains", "tone", "ending"), [(2, "plain", "may be chance"), (12, "good", "better")])
def test_only_a_clear_change_is_called_better(kernel, rows, gains, tone, ending):
    before = kernel.names["Halves"].run_many(range(1, 21), score=lambda row: 0, progress=False)
    total = Table(before.compare(before.scored(lambda row: row.index < gains))).totals["score"]
    assert total["tone"] == tone and total["note"].endswith(ending) and "95%" in total["note"]


def test_a_saved_notebook_has_a_plain_table_in_which_text_stays_text(kernel):
    kernel.run("graph", 'with Define("<i>") as Echo:\n    V("echo", str, inputs=["Start"], outputs=["End"])')
    text = "<script>$1 & $2</script>"
    data = [{"q": text, "<u>": "\ud800"}, *({"q": n} for n in range(40))]
    html = kernel.names["Echo"].run_many(data, input="q", score={"<s>": bool}, progress=False)._repr_html_()
    assert not re.search("<(script|i|u|s)>", html) and f"<code>{text}</code>" in unescape(html)
    assert html.encode().count(b"<tr>") == 31 and "first 30 of 41 rows" in html and "<img" in html


@pytest.mark.filterwarnings("ignore:The scorer raised")
def test_a_key_that_an_error_quotes_is_neither_shown_nor_saved():
    def refuse(given):
        raise PermissionError(f"Incorrect API key: {KEY}")

    rows = single(lambda n: n or refuse(n)).run_many([0, 1], score=refuse, progress=False)
    for text in rows._repr_html_(), rows.compare(rows)._repr_html_(), rows.to_frame().to_csv():
        assert "Incorrect API key" in text and KEY not in text


def test_a_comparison_says_why_it_has_no_cost(kernel, openai_server):
    openai_server.will("Oslo")
    chat = Chat("unheard-of", messages=[{"role": "user", "content": "Where?"}])
    rows = single(lambda _: chat()).run_many([0], progress=False)
    assert "The price of 'unheard-of' is unknown" in Table(rows.compare(rows)).state["notes"][0]


def test_running_its_cell_again_closes_the_table_and_its_debugger(kernel, rows):
    kernel.names["Table"] = Table
    kernel.run("table", "Table(rows).open(1); None")
    assert len(frontend._open) == 2
    kernel.run("table", "pass")
    assert not frontend._open


def test_a_run_is_added_to_a_list_or_a_file(kernel, rows, tmp_path):
    page, data = Page(Table(rows).open(3)), kernel.names["data"]
    with pytest.raises(Refused, match="expects 'small'"):
        page.AddToDataSet(data_set="data", input="n")
    assert page.AddToDataSet(data_set="data", input="n", replace=True).startswith("data has the row {'n': 3")
    assert len(data) == 5 and data[3]["expected"] == "big 20"
    for _ in range(2):
        page.AddToDataSet(data_set=str(tmp_path / "cases.jsonl"))
    assert read_data_set(tmp_path / "cases.jsonl") == [{"input": 3, "expected": "big 20"}]
    with pytest.raises(Refused, match="No variable 'cases' holds a list"):
        page.AddToDataSet(data_set="cases")


LANGGRAPH = """\
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from designer.batch import run_many
class State(TypedDict):
    n: int
def choose(state):
    return Command(goto="double", update={"n": 6 // state["n"]})
def double(state):
    return {"n": 2 * state["n"]}
app = StateGraph(State).add_node(choose).add_node(double).add_edge(START, "choose").compile()
rows = run_many(app, [{"n": n} for n in range(3)], progress=False)"""


def test_a_langgraph_graph_has_the_same_table(kernel, tmp_path):
    kernel.run("graph", LANGGRAPH)
    table = Table(kernel.names["rows"])
    flow = table.state["flow"]
    assert table.column("output")[1:] == ["{'n': 12}", "{'n': 6}"]
    assert [each["rows"] for each in flow["edges"] if each["target"] in ("choose", "double")] == [3, 2]
    assert [each["name"] for each in flow["nodes"] if each["failed"]] == ["choose"]
    assert table.open(0).debugger.status == "failed"
    assert "{'n': 2, 'expected': {'n': 6}}" in Page(table.open(2)).AddToDataSet(data_set=str(tmp_path / "a.jsonl"))
