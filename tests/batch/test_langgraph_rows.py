import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from openai import OpenAI

from designer import ChangedCodeWarning
from designer.batch import run_many
from designer.chat import PRICES, CostLimitError
from designer.errors import UsageError
from designer.store import MemoryStore
from tests.targets.langgraph.apps import chain, either, logging, names

CASES = [{"n": 5, "expected": 2}, {"n": 0, "expected": 0}, {"n": 2, "expected": 0}]


def divide(state):
    return {"n": 10 // state["n"]}


@either
@pytest.mark.parametrize("store", [lambda: None, MemoryStore], ids=["no store", "store"])
def test_rows_are_scored_and_counted_and_open_their_own_runs(wrap, store):
    ran, saver = [], InMemorySaver()
    graph = chain({"a": wrap(logging("a", ran)), "divide": wrap(divide)}, checkpointer=saver)
    rows = run_many(graph, CASES, input="n", score=lambda row: row.output["n"] == row.data["expected"], store=store())
    assert [row.score for row in rows] == [True, None, False]
    assert (rows[0].output, rows[0].path) == ({"log": ["a"], "n": 2}, ("Start", "a", "divide", "End"))
    assert rows.edge_counts == {((), "Start", "a"): 3, ((), "a", "divide"): 3, ((), "divide", "End"): 2}
    assert rows.failure_counts == {("divide",): 1} and isinstance(rows[1].error.__cause__, ZeroDivisionError)
    debugger = rows[1].debug()
    assert (debugger.status, debugger.node, names(debugger)) == ("failed", "divide", ["Start", "a"])
    debugger.edit_state("n", 1)
    debugger.run()
    assert (debugger.output["n"], ran, list(saver.list(None))) == (10, ["a"] * 3, [])


def test_stored_rows_go_on_and_changed_code_is_warned_of_and_redone():
    ran, store = [], MemoryStore()

    def run(last, **options):
        graph = chain({"a": logging("a", ran), "last": last})
        return run_many(graph, [{"n": 5}, {"n": 0}], store=store, progress=False, **options)

    (old, _) = run(lambda state: {"n": 10 // state["n"]})
    with pytest.warns(ChangedCodeWarning, match="'last' has changed since 1 of them"):
        assert [row.output["n"] for row in run(lambda state: {"n": -1})] == [2, -1]
    assert len(ran) == 2
    redone = run(lambda state: {"n": -1}, redo=True)
    assert (redone.outputs, len(ran)) == ([{"log": ["a"], "n": -1}] * 2, 3)
    assert (old.debug().output["n"], redone[0].debug().output["n"]) == (2, -1)


def test_another_prompt_or_config_makes_other_rows():
    store = MemoryStore()

    def log(prompt, tone):
        graph = chain({"a": lambda state, config: {"log": [prompt, config["configurable"]["tone"]]}})
        return run_many(graph, [{"n": 1}], store=store, config={"configurable": {"tone": tone}})[0].output["log"]

    for settings in (["Be brief.", "kind"], ["Be long.", "kind"], ["Be long.", "curt"]):
        assert log(*settings) == settings


def test_rows_are_costed_and_share_one_max_cost(openai_server, monkeypatch):
    monkeypatch.setitem(PRICES, "m", (10_000, 0))
    openai_server.will("1", "2")
    client = OpenAI()

    def ask(state):
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "hi"}])

    rows = run_many(chain({"ask": ask}), CASES, input=["n"], max_cost=0.2, concurrency=1)
    assert [row.cost for row in rows] == pytest.approx([0.1, 0.1, 0]) and isinstance(rows[2].error, CostLimitError)


def test_an_interrupt_leaves_its_row_waiting_and_a_breakpoint_does_not():
    graph = chain({"a": logging("a", []), "ask": lambda state: {"n": interrupt("Which?")}}, interrupt_before=["a"])
    waiting, empty = run_many(graph, [{"n": 1}, None])
    assert (waiting.status, waiting.output, empty.status) == ("waiting", "Which?", "failed")
    debugger = waiting.debug(from_start=False)
    debugger.answer(7)
    assert debugger.output["n"] == 7


def test_options_of_the_other_engine_and_other_objects_are_refused():
    with pytest.raises(UsageError, match="does not take 'state'"):
        run_many(chain({"divide": divide}), CASES, state={"n": 1})
    with pytest.raises(UsageError, match="run_many takes a compiled"):
        run_many(divide, CASES)
