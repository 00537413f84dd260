import csv
import random
from operator import add
from typing import TypedDict

import pytest
from langgraph.graph import StateGraph

from designer import Debugger
from designer.batch import add_to_data_set, read_data_set, run_many
from designer.batch.sheets import csv_text
from designer.errors import InputError, UsageError
from tests.graphs import approval, single

ROWS = [{"q": 'Say "hé",\nthen; go', "expected": "3.10"}, {"q": "007", "expected": ""}]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="d.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def finished(func, input):
    debugger = Debugger(single(func), input)
    debugger.run()
    return debugger


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'q,expected\n"Say ""hé"",\nthen; go",3.10\n007,',
        'q;expected\r\n"Say ""hé"",\nthen; go";3.10\r\n007;\r\n;\r\n;\r\n\r\n',
        'sep=;\r\n"q";"expected"\r\n"Say ""hé"",\nthen; go";"3.10"\r\n007\r\n',
        'q\texpected\t\t\r"Say ""hé"",\nthen; go"\t3.10\t\t\r007\t\t\t\r',
        'q, expected\n"Say ""hé"",\nthen; go", 3.10\n\n007,\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(saved, text, encoding):
    assert read_data_set(saved(text, encoding=encoding)) == ROWS


def test_commas_are_text_in_a_sheet_that_semicolons_divide_or_that_has_one_column(saved):
    assert read_data_set(saved("price, net;name\n1,5;a, b, c\n")) == [{"price, net": "1,5", "name": "a, b, c"}]
    assert read_data_set(saved("q\nHi, you\nWell, no\n")) == [{"q": "Hi, you"}, {"q": "Well, no"}]


def test_a_long_cell_and_the_index_of_a_data_frame_are_read(saved):
    assert read_data_set(saved(f",q\n0,{'x' * 200_000}\n")) == [{"index": "0", "q": "x" * 200_000}]


def test_json_lines_keep_their_types_and_their_line_separators(saved):
    path = saved('{"q": "a\u2028b", "n": 1}\r\n\r\n"plain"', "d.jsonl", "utf-8-sig")
    assert read_data_set(path) == [{"q": "a\u2028b", "n": 1}, "plain"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("d.csv", 'q,a\n"x\ny",1\n"open,2\n3,4\n', "d.csv:4: the quotes"),
        ("d.csv", "q,a\nHi, you,1\n", "d.csv:2: '1' is in column 3"),
        ("d.csv", "q,q\n1,2\n", "two columns are called 'q'"),
        ("d.csv", "Cases\n\nq,a\n1,2\n", "d.csv:3: a table seems to begin"),
        ("d.jsonl", '{"q": 1}\n\n{"q":\n', "d.jsonl:3: each line"),
        ("d.xlsx", "PK", "must end in .csv"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_its_line(saved, name, text, cause):
    with pytest.raises((InputError, UsageError), match=cause):
        read_data_set(saved(text, name))


def test_no_text_is_written_as_a_formula_and_any_text_comes_back(saved):
    choose = random.Random(0)
    texts = ["".join(choose.choices("=+-@'\"\t\r\n ,;a1", k=choose.randint(0, 4))) for _ in range(2000)]
    path = saved(csv_text([["n", "text"], *([-1, text] for text in texts)]))
    with path.open(newline="") as file:
        assert not [text for _, text in csv.reader(file) if text.lstrip().startswith(tuple("=+-@"))]
    assert read_data_set(path) == [{"n": "-1", "text": text} for text in texts]


@pytest.mark.parametrize("name", ["new.csv", "new.tsv", "new.jsonl"])
def test_a_run_that_was_added_passes_as_a_row_and_is_added_only_once(tmp_path, name):
    for text in ("=a;\né", "b", "=a;\né"):
        add_to_data_set(finished(str.upper, text), tmp_path / name)
    rows = single(str.upper).run_many(
        read_data_set(tmp_path / name), input="input", score=lambda row: row.output == row.data["expected"]
    )
    assert [(row.input, row.score) for row in rows] == [("=a;\né", True), ("b", True)]


def test_adding_keeps_the_form_of_the_file_and_replaces_only_when_asked(saved):
    path = saved("q;note;expected\r\nb;mine;old\r\nc;;\r\nz;3.10;Z", encoding="utf-8-sig")
    with pytest.raises(UsageError, match="Say which is for the input"):
        add_to_data_set(finished(str.upper, "a"), path)
    with pytest.raises(UsageError, match="expects 'old'"):
        add_to_data_set(finished(str.upper, "b"), path, input="q")
    add_to_data_set(finished(str.upper, "b"), path, input="q", replace=True)
    add_to_data_set(finished(str.upper, "c"), path, input="q")
    add_to_data_set(finished(str.upper, "a"), path, input="q")
    lines = ["\ufeffq;note;expected", '"b";"mine";"B"', '"c";"";"C"', "z;3.10;Z", '"a";"";"A"', ""]
    assert path.read_bytes().decode() == "\r\n".join(lines)


def test_a_list_takes_any_value_and_the_keys_of_an_input_become_columns():
    data_set = []
    add_to_data_set(finished(lambda ports: {add(*ports.values())}, {"a": 1, "b": 2}), data_set)
    assert data_set == [{"a": 1, "b": 2, "expected": {3}}]


def test_a_langgraph_run_is_added_too(tmp_path):
    graph = StateGraph(TypedDict("S", {"n": int})).add_node("twice", lambda state: {"n": 2 * state["n"]})
    graph = graph.set_entry_point("twice").compile()
    (row,) = run_many(graph, [{"n": 2}], progress=False)
    add_to_data_set(row.debug(from_start=False), tmp_path / "d.jsonl")
    assert read_data_set(tmp_path / "d.jsonl") == [{"n": 2, "expected": {"n": 4}}]


def test_what_a_row_could_not_repeat_is_refused_and_nothing_is_written(tmp_path, calls):
    asking = Debugger(approval(calls), "tea")
    asking.run()
    with pytest.raises(UsageError, match="this one is waiting"):
        add_to_data_set(asking, tmp_path / "d.csv")
    asking.answer("yes")
    with pytest.raises(UsageError, match="depends on answers"):
        add_to_data_set(asking, tmp_path / "d.csv")
    with pytest.raises(UsageError, match="'expected' is not text"):
        add_to_data_set(finished(len, "tea"), tmp_path / "d.csv")
    with pytest.raises(UsageError, match="output cannot be written to a file"):
        add_to_data_set(finished(lambda _: object(), "tea"), tmp_path / "d.jsonl")
    assert list(tmp_path.iterdir()) == []
