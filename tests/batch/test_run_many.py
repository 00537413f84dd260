import threading

import pandas
import pytest

from designer.errors import UsageError
from designer.store import SQLiteStore
from tests.graphs import chain, interview, names, single


def test_one_failure_does_not_stop_the_rest_and_rows_keep_their_order(capsys):
    rows = single(lambda n: 10 // n).run_many([5, 0, 2])
    assert rows.outputs == [2, None, 5]
    assert [(row.index, row.input, type(row.error.__cause__)) for row in rows.failed] == [(1, 0, ZeroDivisionError)]
    assert repr(rows) == "<Results: 2 finished, 1 failed>"
    assert "3/3" in capsys.readouterr().err


def test_exactly_so_many_rows_run_at_once():
    together, threads = threading.Barrier(3), set()

    def meet(n):
        threads.add(threading.get_ident())
        together.wait(30)
        return n

    assert single(meet).run_many(range(9), concurrency=3, progress=False).outputs == list(range(9))
    assert len(threads) == 3


def test_with_a_store_a_second_call_runs_only_what_is_left_even_if_the_rows_moved(calls, tmp_path):
    schema, path = chain(calls, "a", "b"), tmp_path / "rows.db"
    assert schema.run_many(["1", "1"], store=SQLiteStore(path), progress=False).outputs == ["1ab", "1ab"]
    calls.broken.add("b")
    assert len(schema.run_many(["2", "1", "1"], store=path, progress=False).failed) == 1
    calls.broken.clear()
    calls.clear()
    rows = schema.run_many(["1", "2", "3", "1"], store=path, progress=False)
    assert rows.outputs == ["1ab", "2ab", "3ab", "1ab"] and calls == {"a": 1, "b": 2}
    assert rows[1].state.log == ["2a", "2ab"]


def test_a_stored_row_opens_in_the_debugger_where_it_failed(calls, tmp_path):
    calls.broken.add("b")
    (row,) = chain(calls, "a", "b").run_many([">"], store=tmp_path / "rows.db", progress=False)
    debugger = row.debug()
    assert (debugger.status, debugger.node, names(debugger.traces)) == ("failed", "b", ["Start", "a"])
    calls.broken.clear()
    debugger.run()
    assert debugger.output == ">ab" and calls["a"] == 1


def test_without_a_store_a_row_opens_at_its_start(calls):
    (row,) = interview(calls).run_many([None], progress=False)
    assert (row.status, row.output, row.debug().node) == ("waiting", "Name?", "Start")
    assert row.debug(from_start=False).node == "name"


@pytest.mark.parametrize("option", ["input", "score", "store"])
def test_a_row_of_an_experiment_opens_its_own_run_unless_asked(calls, tmp_path, option):
    given = {"input": "q", "score": bool, "store": tmp_path / "rows.db"}[option]
    (row,) = interview(calls).run_many([{"q": None}], progress=False, **{option: given})
    assert (row.debug().node, row.debug(from_start=True).node) == ("name", "Start")


def test_a_data_frames_rows_are_inputs_and_no_two_share_a_state(calls):
    assert single(lambda ports: ports["a"] + ports["b"]).run_many(
        pandas.DataFrame({"a": [1, 2], "b": [10, 20]}), progress=False
    ).outputs == [11, 22]
    rows = chain(calls, "a").run_many(["x", "y"], state={"log": ["first"]}, progress=False)
    assert [row.state.log for row in rows] == [["first", "xa"], ["first", "ya"]]


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [("text", {}, "not a str"), ([1], {"concurrency": 0}, "concurrency"), ([1], {"max_steps": 0}, "max_steps")],
)
def test_a_mistake_in_the_call_is_raised_and_not_blamed_on_the_rows(inputs, options, cause):
    with pytest.raises(UsageError, match=cause):
        single(print).run_many(inputs, **options)
