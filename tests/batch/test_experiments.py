"""Scores, measures and each row's own run. Each model call here costs $0.10."""

import asyncio
import gc
import threading
from copy import deepcopy
from dataclasses import asdict
from datetime import date
from functools import reduce

import numpy
import pandas
import pytest
from openai import AsyncOpenAI, OpenAI

from designer import Define, E, V
from designer.batch import ScoreWarning, running, shelf
from designer.chat import PRICES, Chat
from designer.engine import Diagram
from designer.errors import UsageError
from designer.store import History, MemoryStore
from tests.graphs import around, chain, counter, fan_out, interview, names, single

CASES = [{"q": "a", "expected": "A"}, {"q": "b", "expected": "x"}]
QUIET = {"progress": False}
with_and_without_store = pytest.mark.parametrize("store", [lambda: None, MemoryStore], ids=["no store", "store"])


def is_right(row):
    return row.output == row.data["expected"]


def request(text):
    return {"model": "m", "messages": [{"role": "user", "content": text}]}


@pytest.fixture
def ask(openai_server, monkeypatch):
    monkeypatch.setitem(PRICES, "m", (10_000, 0))
    openai_server.will(*["fine"] * 20)
    client = OpenAI()
    return lambda text: client.chat.completions.create(**request(text)).choices[0].message.content


@pytest.mark.parametrize("form", [list, pandas.DataFrame])
def test_the_graph_gets_the_input_columns_and_the_scorer_gets_them_all(form):
    rows = single(str.upper).run_many(form(CASES), input="q", score=is_right, **QUIET)
    assert [(row.input, row.data, row.score) for row in rows] == [("a", CASES[0], True), ("b", CASES[1], False)]
    assert (rows.totals.score, repr(rows)) == (0.5, "<Results: 2 finished; score 0.5>")
    assert single(dict).run_many(form(CASES), input=["q"], **QUIET).outputs == [{"q": "a"}, {"q": "b"}]


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        (CASES, {"input": "expectd"}, "Row 0 .* no column 'expectd'. Did you mean 'expected'"),
        ([*CASES, {}], {"input": "q"}, "Row 2 "),
        (["a"], {"input": "q"}, "row 0 is a str"),
        (CASES, {"input": []}, "name of a column"),
        (CASES, {"score": [is_right]}, "score is a function"),
    ],
)
def test_a_wrong_column_or_scorer_is_refused_before_anything_runs(calls, inputs, options, cause):
    with pytest.raises(UsageError, match=cause):
        single(calls.of("work")).run_many(inputs, **options)
    assert not calls


def test_a_scorer_that_raises_spoils_only_its_own_score_and_a_failed_row_is_not_scored():
    async def halved(row):
        await asyncio.sleep(0)
        return numpy.float32(row.output / 2)

    scorers = {"half": halved, "odd": lambda row: "yes" if row.output == 5 else numpy.bool_(False)}
    with pytest.warns(ScoreWarning, match="'odd' raised on 1 of 3 rows.* not 'yes'"):
        rows = single(lambda n: 10 // n).run_many([2, 5, 0], score=scorers, **QUIET)
    assert [row.score for row in rows] == [
        {"half": 2.5, "odd": None},
        {"half": 1.0, "odd": False},
        {"half": None, "odd": None},
    ]
    assert [list(row.score_errors) for row in rows] == [["odd"], [], []]
    assert (rows.totals.scores, rows.totals.scored) == ({"half": 1.75, "odd": 0}, {"half": 2, "odd": 1})


@with_and_without_store
def test_a_judge_is_costed_apart_whichever_client_it_uses(ask, store):
    async def by_sdk(row):
        async with AsyncOpenAI() as client:
            return bool(await client.chat.completions.create(**request(row.output)))

    async def by_chat(row):
        return bool(await Chat("m", "Judge {{text}}")(text=row.output))

    scorers = {"plain": lambda row: bool(ask("?")), "sdk": by_sdk, "chat": by_chat}
    rows = single(ask).run_many(["a", "b"], score=scorers, store=store(), **QUIET)
    assert [(row.cost, row.judge_cost) for row in rows] == [pytest.approx((0.1, 0.3))] * 2
    assert (rows.totals.cost, rows.totals.judge_cost) == pytest.approx((0.2, 0.6))
    assert rows.totals.tokens == 2 * rows[0].tokens > 0


def test_a_failed_call_is_paid_for_and_an_unknown_price_is_not_taken_for_nothing(ask, monkeypatch):
    (row,) = single(lambda text: ask(text) / 2, retries=1, backoff=0).run_many(["a"], **QUIET)
    assert (row.status, row.cost) == ("failed", pytest.approx(0.2))
    monkeypatch.delitem(PRICES, "m")
    rows = single(ask).run_many(["a"], **QUIET)
    assert (rows[0].cost, rows.totals.cost) == (None, None) and rows[0].tokens


def test_scoring_again_runs_no_node_and_stored_rows_keep_their_measures(ask, openai_server):
    schema, store = single(ask), MemoryStore()
    first = schema.run_many(CASES, input="q", score=is_right, store=store, **QUIET)
    corrected = [case | {"expected": "fine"} for case in CASES]
    again = schema.run_many(corrected, input="q", score=is_right, store=store, **QUIET)
    assert (first.totals.score, again.totals.score, first.scored(lambda row: 3).totals.score) == (0, 1, 3)
    for old, new in zip(first, again, strict=True):
        assert (new.cost, new.tokens, new.path, new.edges) == (old.cost, old.tokens, old.path, old.edges)
        assert new.seconds == pytest.approx(old.seconds) and old.seconds > 0
    assert len(openai_server.requests) == 2


@with_and_without_store
def test_rows_are_counted_on_the_edges_they_took_and_where_they_failed(calls, store):
    with Define("router", type="decision") as Router:
        V("sort", lambda n: n, inputs=["Start"], outputs=[("count", lambda n: n > 0), "inner"])
        V("count", counter(3), outputs=["End"])
        V("inner", single(lambda n: 1 / n))
        E("inner->End")
    rows = Router.run_many([1, 2, 0, -1], store=store(), **QUIET)
    assert rows[0].path == ("Start", "sort", "count.Start", "count.add", "count.add", "count.End", "count", "End")
    counts = rows.edge_counts
    assert [counts[(), *edge] for edge in [("Start", "sort"), ("sort", "inner"), ("inner", "End")]] == [4, 2, 1]
    assert (counts[("count",), "add", "add"], rows.failure_counts) == (1, {("inner", "work"): 1})


def test_the_edges_of_a_flow_are_counted_too(calls):
    schema = fan_out(calls)
    counts = schema.run_many([[1, 2], [3]], **QUIET).edge_counts
    assert counts == {((), edge.source, edge.target): 2 for edge in schema.graph.edges}


def test_a_frame_has_the_data_sets_columns_beside_ours():
    cases = [{"q": "a", "output": "theirs"}, {"q": 1, "output": ""}]
    frame = single(str.upper).run_many(cases, input="q", score={"long": lambda row: 1}, **QUIET).to_frame()
    assert list(frame)[:5] == ["q", "data.output", "output", "status", "score.long"]
    assert (list(frame["status"]), frame["score.long"].mean()) == (["finished", "failed"], 1)


def test_without_a_store_a_row_opens_its_own_run_and_nothing_is_called_again(calls, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_IN_MEMORY", 1)
    calls.broken.add("b")
    row = around(chain(calls, "a", "b"), calls).run_many(["x", "y"], **QUIET)[1]
    calls.broken.clear()
    for _ in range(2):
        debugger = row.debug(from_start=False)
        assert (debugger.status, debugger.node, debugger.next_input) == ("failed", "inner.b", {0: "ya"})
        debugger.run()
        assert debugger.output == "yab"
    assert calls["a"] == 2


def test_a_kept_run_has_values_that_no_store_takes_and_its_model_calls_can_be_reused(ask, openai_server):
    lock = threading.Lock()
    (row,) = single(lambda _: [ask("hi"), lock, date.min, numpy.ones(9000)]).run_many([lambda: 1], **QUIET)
    debugger = row.debug(from_start=False)
    assert debugger.output[:3] == ["fine", lock, date.min] and debugger.output[3].sum() == 9000
    debugger.rewind(debugger.traces[1], reuse=True)
    debugger.run()
    assert (names(debugger.traces), len(openai_server.requests)) == (["Start", "work", "End"], 1)


def test_a_row_that_waits_is_answered_in_its_debugger(calls):
    debugger = interview(calls).run_many([None], **QUIET)[0].debug(from_start=False)
    debugger.answer("Ada")
    assert (debugger.question, calls["ask_name"]) == ("Age, Ada?", 1)


def test_results_keep_no_run_in_memory_even_for_rows_that_failed(monkeypatch):
    monkeypatch.setattr(running, "MOST_TRACEBACKS", 2)

    def alive():
        gc.collect()
        return sum(type(each) in (History, Diagram) for each in gc.get_objects())

    before = alive()
    with pytest.warns(ScoreWarning):
        rows = single(lambda n: 1 / n).run_many([0, 1] * 20, score=lambda row: row.data["nothing"], **QUIET)
    assert alive() - before <= 5 and sum(bool(row.error.__cause__.__traceback__) for row in rows.failed) == 2
    assert all("1 / n" in row.debug(from_start=False).timeline[-1].error.traceback for row in rows.failed)


def test_past_the_limit_a_row_has_its_results_and_says_why_it_has_no_run(monkeypatch):
    monkeypatch.setattr(shelf, "MOST_BYTES", 1)
    first, second = single(str.upper).run_many(["a", "b"], concurrency=1, **QUIET)
    assert (first.debug(from_start=False).output, second.output, second.path) == ("A", "B", first.path)
    with pytest.raises(UsageError, match="give run_many a store"):
        second.debug(from_start=False)


def test_a_row_opens_its_own_result_after_it_was_redone():
    store = MemoryStore()
    (old,) = single(lambda n: n + 1).run_many([1], store=store, **QUIET)
    (new,) = single(lambda n: n + 2).run_many([1], store=store, redo=True, **QUIET)
    assert (old.run_id, old.debug().output, new.debug().output) == (new.run_id, 2, 3)


@with_and_without_store
def test_a_row_is_still_a_dataclass_that_can_be_copied(store):
    (row,) = single(str.upper).run_many(["a"], store=store(), **QUIET)
    assert asdict(row)["output"] == deepcopy(row).debug(from_start=False).output == "A"


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: {"in": inner}, lambda inner: (inner,)])
def test_a_row_whose_output_is_deeper_than_the_stack_opens(wrap):
    (row,) = single(lambda depth: reduce(lambda inner, _: wrap(inner), range(depth), "core")).run_many([3000], **QUIET)
    output = row.debug(from_start=False).output
    for _ in range(3000):
        (output,) = output.values() if isinstance(output, dict) else output
    assert output == "core"
