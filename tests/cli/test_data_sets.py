import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

AGENT = """
from designer import Define, V

def shout(text):
    print("working")
    open("calls", "a").write("x")
    return 1 / 0 if text == "boom" else len(text) if text == "count" else text.upper()

with Define("g") as G:
    V("shout", shout, inputs=["Start"], outputs=["End"])

G().run_all("a paid call")
LONGEST = 3

async def short(row):
    return len(row.output) <= LONGEST
"""
RUN = ("run", "shouting.py", "--data", "d.csv")


@pytest.fixture(autouse=True)
def files(designer):
    Path("shouting.py").write_text(AGENT)
    Path("d.csv").write_bytes("\ufeffq;expected\r\n007;007\r\ncount;5\r\n=é;no\r\nboom;BOOM\r\n;\r\n".encode())


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_row_is_a_line_of_json_and_a_row_that_fails_fails_the_command(designer):
    result = designer(*RUN, "--expected", "expected", "--score", "short")
    assert [(row["q"], row["output"], row["score.match"], row["score.short"]) for row in lines_of(result)] == [
        ("007", "007", True, True),
        ("count", 5, True, None),
        ("=é", "=É", False, True),
        ("boom", None, None, None),
    ]
    assert result.exit_code == 1 and Path("calls").read_text() == "xxxx"
    for said in ("row 1 ('count'): the scorer 'short' raised TypeError", "3 finished, 1 failed", "match: 0.6667"):
        assert said in result.stderr


def test_a_failed_row_counts_as_zero_against_the_lowest_score(designer):
    assert designer(*RUN, "--expected", "expected", "--fail-below", "0.5").exit_code == 0
    result = designer(*RUN, "--expected", "expected", "--fail-below", "0.6")
    assert result.exit_code == 1 and "'match' is 0.5, which is below 0.6" in result.stderr


def test_stored_rows_are_scored_again_by_another_modules_scorers_and_no_node_runs(designer):
    Path("d.csv").write_text("q\na\nb\n")
    Path("my_scorers.py").write_text("ALL = {'is_a': lambda row: row.output == 'A'}")
    designer(*RUN, "-c", "q", "--store", "rows.db")
    result = designer(*RUN, "-c", "q", "--store", "rows.db", "-s", "my_scorers:ALL")
    assert [row["score.is_a"] for row in lines_of(result)] == [True, False]
    assert (result.exit_code, Path("calls").read_text()) == (0, "xx")


def test_text_in_the_csv_output_is_no_formula(designer):
    assert designer(*RUN, "-c", "q", "-o", "out.csv").stdout == ""
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["q"], row["output"]) for row in rows] == [("007", "007"), ("count", "5"), ("'=é", "'=É"), ("boom", "")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-c", "Q"], "no column 'Q'"),
        (["--expected", "answer"], "no column 'answer'"),
        (["-s", "shorts"], "Did you mean 'short'"),
        (["-s", "LONGEST"], "score is a function"),
        (["-s", "nowhere:f"], "No module named 'nowhere'"),
        (["--fail-below", "0"], "needs a score"),
        (["-o", "d.csv"], "d.csv exists"),
        (["-o", "no/out.csv"], "no folder"),
        (["--input", "q"], "use --column"),
    ],
)
def test_a_mistake_is_refused_before_any_row_runs(designer, options, cause):
    result = designer(*RUN, *options)
    assert result.exit_code == 1 and cause in result.stderr and not Path("calls").exists()


def test_no_rows_and_no_data_set_do_not_pass(designer):
    Path("d.csv").write_text("q,expected\n,\n")
    assert "d.csv has no rows" in designer(*RUN).stderr
    assert "--fail-below is for a data set" in designer("run", "shouting.py", "--fail-below", "0").stderr


def test_a_langgraph_graph_in_a_notebook_runs_a_data_set(designer, notebook):
    file = notebook(
        "from typing import TypedDict\nfrom langgraph.graph import StateGraph\nclass S(TypedDict):\n    n: int",
        "b = StateGraph(S)\nb.add_node('twice', lambda s: {'n': 2 * s['n']})\nb.set_entry_point('twice')",
        "app = b.compile()",
        "app.invoke({'n': None})",
        "def is_four(row):\n    return row.output['n'] == 4",
    )
    Path("d.jsonl").write_text('{"n": 2, "expected": {"n": 4}}\n{"n": 3, "expected": {"n": 6}}\n')
    result = designer("run", file, "-g", "app", "--data", "d.jsonl", "--expected", "expected", "-s", "is_four")
    assert [(row["score.match"], row["score.is_four"]) for row in lines_of(result)] == [(True, True), (True, False)]


def test_an_exported_module_takes_a_data_set_too(designer):
    designer("export", "shouting.py", "-o", "exported.py")
    command = [sys.executable, "exported.py", "--data", "d.csv", "--expected", "expected", "--fail-below", "0.5"]
    assert len(subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()) == 4
