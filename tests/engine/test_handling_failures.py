"""Error edges, `fallback`, `retry_on` and `ctx.visit`."""

import asyncio
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from typing import Annotated

import httpx
import pytest
from openai import OpenAI
from pydantic import BaseModel, TypeAdapter

from designer import Context, Debugger, Define, E, Scope, V
from designer.chat import PRICES, Chat, CostLimitError, ReplayMiss, ScriptedModel
from designer.engine import Hook, NodeError, ResumeError
from designer.graph import GraphError
from designer.store import MemoryStore, SQLiteStore


class Notes(BaseModel):
    log: Annotated[list[str], list.append] = []
    seen: dict[str, list[int]] = {}
    last: str = ""


@pytest.fixture(params=["plain", "stored", "threads"])
def create(request, tmp_path):
    with ThreadPoolExecutor(4) as threads:
        options = {"plain": {}, "stored": {"store": SQLiteStore(tmp_path / "db")}, "threads": {"executor": threads}}
        yield lambda schema, **more: schema.create(**options[request.param], **more)


def raises(error):
    def node(*args, **kwargs):
        raise error

    return node


def down(query):
    raise ConnectionError(f"no index for {query}")


def search(retrieve=down, on_error=ConnectionError, mapping="", web=lambda query: f"web: {query}", **options):
    with Define("search", type="decision", state=Notes) as Search:
        V("retrieve", retrieve, inputs=["Start"], outputs=["End", "State/last"], **options)
        V("web", web, outputs=["End"])
        E(f"retrieve->web{mapping}", on_error=on_error)
    return Search


def in_flow(func, **options):
    with Define("flow", state=Notes) as Flow:
        V("work", func, inputs=["Start"], outputs=["End"], **options)
    return Flow


def names(run):
    return [trace.name for trace in run.iterate()]


# Error edges


def test_an_error_edge_gives_its_target_the_failed_nodes_ports(create):
    run = create(search())
    traces = list(run.run("cats"))
    assert [trace.name for trace in traces] == ["Start", "retrieve", "web", "End"]
    assert (run.output, run.state.last) == ("web: cats", "")
    [handled] = traces[1].handled_errors
    assert (handled.type, traces[1].error, traces[1].output) == ("ConnectionError", None, None)
    assert "no index for cats" in handled.message and "in down" in handled.traceback


def test_an_error_edge_is_not_taken_on_success_or_for_another_type():
    assert search(str.upper)().run_all("cats") == "CATS"
    with pytest.raises(NodeError, match="KeyError"):
        search(raises(KeyError()))().run_all("cats")


def test_a_mapping_reads_the_error_and_the_input(create):
    schema = search(mapping="(why=error, query=input)", web=lambda why, query: (type(why).__name__, str(why), query))
    assert create(schema).run_all("cats") == ("ConnectionError", "no index for cats", "cats")


@pytest.mark.parametrize(("error", "taken"), [(KeyError(), "key"), (IndexError(), "lookup"), (OSError(), "lookup")])
def test_the_first_edge_that_matches_wins(error, taken):
    with Define("g", type="decision") as G:
        V("work", raises(error), inputs=["Start"], outputs=["End"])
        V("lookup", lambda _: "lookup", outputs=["End"])
        V("key", lambda _: "key", outputs=["End"])
        E("work->key", on_error=KeyError)
        E("work->lookup", on_error=(LookupError, OSError))
    assert G().run_all(0) == taken


def test_retries_come_first_then_the_fallback_then_the_edge(create):
    calls = []

    def failing(name):
        return lambda query: calls.append(name) or down(query)

    run = create(search(failing("call"), retries=2, backoff=0, fallback=failing("fallback")))
    trace = list(run.run("cats"))[1]
    assert (calls, run.output) == (["call"] * 3 + ["fallback"], "web: cats")
    assert (len(trace.failed_attempts), len(trace.handled_errors)) == (2, 2)


def test_all_that_a_failed_node_changed_is_undone_however_large(create):
    def spoil(query, ctx: Context):
        ctx.set("log", "half")
        ctx.state.seen["big"].clear()
        query.append("spoilt")
        raise ConnectionError

    run = create(search(spoil))
    assert run.run_all(["cats"], state={"seen": {"big": list(range(500))}}) == "web: ['cats']"
    assert run.state.model_dump() == {"log": [], "seen": {"big": list(range(500))}, "last": ""}


def test_a_timeout_is_a_timeout_error():
    async def hang(query):
        await asyncio.Event().wait()

    assert search(hang, TimeoutError, timeout=0.01)().run_all("cats") == "web: cats"


def test_a_graph_run_inside_a_node_fails_with_the_users_own_exception():
    assert search(lambda query: in_flow(down)().run_all(query))().run_all("cats") == "web: cats"


def test_an_error_edge_to_a_break_shows_a_person_what_went_wrong(create):
    with Define("g", type="decision") as G:
        V("work", down, inputs=["Start"], outputs=["End"])
        V("help", is_break=True, outputs=["End"])
        E("work->help", on_error=Exception)
    run = create(G)
    assert run.run_all("cats") == {"error": "ConnectionError: no index for cats", "input": "cats"}
    assert run.run_all("by hand") == "by hand" and run.finished


# Fallbacks


def shaky(number):
    return 12 // number


def test_one_bad_item_does_not_fail_its_batch(create):
    run = create(in_flow(shaky, for_each=[0], fallback=lambda number: f"no {number}"))
    traces = list(run.run([3, 0, 4]))
    assert run.output == [4, "no 0", 3]
    assert [trace.name for trace in traces if trace.handled_errors] == ["work[1]"]


def test_a_fallback_stands_in_for_a_call_in_another_process():
    with ProcessPoolExecutor(1, get_context("fork")) as processes:
        assert in_flow(shaky, for_each=[0], fallback=str).create(executor=processes).run_all([3, 0]) == [4, "0"]


def test_a_fallback_may_be_async_take_context_or_be_a_chat(create):
    async def cached(query, ctx: Context):
        ctx.set("log", "cached")
        return query

    run = create(in_flow(down, fallback=cached))
    assert (run.run_all("cats"), run.state.log) == ("cats", ["cached"])
    chat = Chat(ScriptedModel(["Hello"]), messages=[{"role": "user", "content": "{{query}}"}])
    assert create(in_flow(down, fallback=chat)).run_all({"query": "cats"})["content"] == "Hello"


def test_a_fallback_that_fails_names_both_errors():
    with pytest.raises(NodeError, match="raised KeyError in its fallback, which was called for a ConnectionError"):
        in_flow(down, fallback=raises(KeyError()))().run_all("cats")


@pytest.mark.parametrize(("error", "count"), [(TimeoutError(), 3), (KeyError(), 1)])
def test_retry_on_keeps_a_plain_bug_from_being_repeated(error, count):
    calls = []
    schema = in_flow(lambda x: calls.append(x) or raises(error)(), retries=2, backoff=0, retry_on=TimeoutError)
    with pytest.raises(NodeError):
        schema().run_all(0)
    assert len(calls) == count


# Batches and nested graphs


def note(query, ctx: Context):
    ctx.shared.set("log", f"inside {query}")
    ctx.shared.state.seen.setdefault("inside", []).append(1)
    return query


def nested(last=down):
    with Define("inner", type="decision", state=Notes) as Inner:
        V("note", note, inputs=["Start"], outputs=["last", "State/last"])
        V("last", last, outputs=["End"])
    return Inner


def batch_then_edge():
    with Define("g", type="decision", state=Notes) as G:
        with Scope("flow"):
            V("work", lambda number: str(shaky(number)), for_each=[0], outputs=["State/log"])
        E("Start->work")
        E("work->End")
        V("sorry", lambda numbers: f"sorry: {numbers}", outputs=["End"])
        E("work->sorry", on_error=ZeroDivisionError)
    return G


def test_a_nested_graph_that_fails_is_undone_with_its_finished_steps(create):
    run = create(search(nested()))
    traces = list(run.run("cats"))
    assert [trace.name for trace in traces][-3:] == ["retrieve", "web", "End"]
    assert "'retrieve.last' raised ConnectionError" in traces[-3].handled_errors[0].message
    assert (run.output, run.state, run["retrieve"].state.last) == ("web: cats", Notes(), "")


def test_a_batch_that_fails_is_undone_with_its_finished_items(create):
    run = create(batch_then_edge())
    assert (run.run_all([3, 4, 0, 6]), run.state.log) == ("sorry: [3, 4, 0, 6]", [])


def test_one_nested_item_falls_back_and_the_others_keep_their_writes(create):
    inner = nested(lambda query: down(query) if query == "b" else query)
    run = create(in_flow(inner, for_each=[0], fallback=str.upper))
    assert run.run_all(["a", "b", "c"]) == ["a", "B", "c"]
    assert sorted(run.state.log) == ["inside a", "inside c"]


def test_giving_up_a_nested_graph_cancels_its_calls_and_not_those_beside_it(create):
    began, wrote, cancelled = threading.Event(), threading.Event(), threading.Event()

    async def until(event):
        assert await asyncio.to_thread(event.wait, 10)

    async def hang(query):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async def fail(query):
        await until(began)
        await until(wrote)
        down(query)

    async def outlast(query):
        wrote.set()
        await until(cancelled)
        return "outlasted"

    with Define("inner") as Inner:
        V("note", note, inputs=["Start"])
        V("hang", hang, inputs=["note"], outputs=["End(a=.)"])
        V("fail", fail, inputs=["note"], outputs=["End(b=.)"])
    with Define("outer", state=Notes) as Outer:
        V("inner", Inner, inputs=["Start"], outputs=["End(inner=.)"], fallback=str.upper)
        V("write", lambda query: "beside", inputs=["Start"], outputs=["State/log"])
        V("outlast", outlast, inputs=["write"], outputs=["End(beside=.)"])
    run = create(Outer)
    assert run.run_all("cats") == {"inner": "CATS", "beside": "outlasted"}
    assert (run.state.log, run.state.seen) == (["beside"], {})


@pytest.mark.parametrize("first_to_finish", ["inside", "beside"])
def test_a_branch_that_overlaps_a_failed_nested_graph_keeps_its_writes_and_only_those(create, first_to_finish):
    have_written, go_on = asyncio.Barrier(2), asyncio.Event()

    def writer(name):
        async def write(query, ctx: Context):
            ctx.shared.set("log", name)
            if name == "beside":
                ctx.set("last", name)
            await have_written.wait()
            if name != first_to_finish:
                await go_on.wait()

        return write

    async def let_go(*_):
        go_on.set()

    with Define("inner") as Inner:
        V("inside", writer("inside"), inputs=["Start"], outputs=["down"])
        V("down", down, outputs=["End"])
    with Define("g", state=Notes) as G:
        V("inner", Inner, inputs=["Start"], outputs=["End(a)"], fallback=let_go)
        V("beside", writer("beside"), inputs=["Start"])
        V("let_go", let_go, inputs=["beside"], outputs=["End(b)"])
    run = create(G)
    run.run_all("cats")
    assert run.state == Notes(log=["beside"], last="beside")


def test_a_cancelled_call_is_undone_though_a_failure_beside_it_was_handled_first(create):
    async def hang(query, ctx: Context):
        ctx.shared.set("log", "hang")
        await asyncio.Event().wait()

    with Define("middle") as Middle:
        V("hang", hang, inputs=["Start"], outputs=["End(a)"])
        V("inner", nested(), inputs=["Start"], outputs=["End(b)"], fallback=down)
    run = create(in_flow(Middle, fallback=str.upper))
    assert (run.run_all("cats"), run.state.log) == ("CATS", [])


def test_giving_up_a_nested_graph_withdraws_its_questions(create):
    def ask(query, ctx: Context):
        return ctx.ask("Sure?")

    with Define("inner") as Inner:
        V("ask", ask, inputs=["Start"], outputs=["End(a=.)"])
        V("fail", down, inputs=["Start"], outputs=["End(b=.)"])
    run = create(search(Inner))
    assert (run.run_all("cats"), run.questions, run.finished) == ("web: cats", [], True)


def test_a_nested_graph_that_fails_after_a_break_starts_afresh_next_time(create):
    with Define("inner", type="decision") as Inner:
        V("wait", is_break=True, inputs=["Start"])
        V("fail", down, inputs=["wait"], outputs=["End"])
    run = create(search(Inner))
    run.run_all("first")
    assert (run.run_all("cats"), run.waiting_at) == ("web: cats", ())
    assert (run.run_all("again"), run.waiting_at) == ("again", ("retrieve", "wait"))


@pytest.mark.parametrize(("schema", "given"), [(search(nested()), "cats"), (batch_then_edge(), [3, 0])])
def test_hooks_see_each_step_that_began_end(schema, given):
    class Pairs(Hook):
        open = []

        def before_step(self, step):
            self.open.append(step.name)

        def after_step(self, step):
            assert self.open.pop() == step.name

    schema.create(hooks=[Pairs()]).run_all(given)
    assert Pairs.open == []


# What is never caught


def catching_all(func):
    return search(func, Exception, fallback=str)


def test_ctrl_c_and_a_replay_miss_are_never_caught():
    wrapped = RuntimeError("Connection error.")
    wrapped.__cause__ = ReplayMiss("no such request")
    for error, stop in [(KeyboardInterrupt(), KeyboardInterrupt), (wrapped.__cause__, NodeError), (wrapped, NodeError)]:
        for schema in catching_all(raises(error)), catching_all(nested(raises(error))):
            with pytest.raises(stop):
                schema().run_all("cats")


def test_a_replay_miss_is_not_retried():
    calls = []
    with pytest.raises(NodeError, match="no such request"):
        search(lambda query: calls.append(query) or raises(ReplayMiss("no such request"))(), retries=2)().run_all("a")
    assert calls == ["a"]


def test_the_cost_limit_is_never_caught(openai_server, monkeypatch):
    monkeypatch.setitem(PRICES, "m", (10_000, 0))
    openai_server.will("1", "2")

    def twice(query):
        with OpenAI() as client:
            return [client.chat.completions.create(model="m", messages=[]).id for _ in range(2)]

    with pytest.raises(CostLimitError):
        catching_all(twice).create(max_cost=0.05).run_all("cats")


def test_a_question_is_never_caught():
    def ask(query, ctx: Context):
        return ctx.ask("Sure?")

    run = catching_all(ask)()
    assert (run.run_all("cats"), run.finished, run.run_all("yes")) == ("Sure?", False, "yes")


# ctx.visit


def looping():
    def work(query, ctx: Context):
        if ctx.visit < 3:
            down(query)
        return ctx.visit

    def is_enough(ctx: Context):
        return ctx.visit == 2

    with Define("loop", type="decision") as Loop:
        V("work", work, inputs=["Start"], outputs=["check"], retries=1, backoff=0)
        V("check", outputs=[("End", is_enough), "work"])
        E("work->work", on_error=ConnectionError)
    return Loop


def test_visits_count_failed_ones_but_no_retries_and_start_again_each_turn(create):
    run = create(looping())
    assert [run.run_all("cats"), run.run_all("cats")] == [4, 4]


def test_the_visits_of_an_overridden_node_are_counted():
    def visit(_, ctx: Context):
        return ctx.visit

    with Define("loop", type="decision") as Loop:
        V("count", inputs=["Start"], outputs=[("End", lambda number: number == 3), "count"])
    assert Loop(count=visit).run_all(0) == 3


# Stores and the debugger

RUNS = [
    (search(), "cats"),
    (search(mapping="(0=error)", web=repr), "cats"),
    (search(nested()), "cats"),
    (in_flow(nested(), fallback=str.upper), "cats"),
    (in_flow(shaky, for_each=[0], fallback=str), [3, 0, 4]),
    (batch_then_edge(), [3, 4, 0]),
    (looping(), "cats"),
]


@pytest.mark.parametrize(("schema", "given"), RUNS)
def test_a_run_resumed_after_every_step_ends_the_same(schema, given, tmp_path):
    whole = schema()
    expected = [trace.name for trace in whole.run(given)]
    schema.create(SQLiteStore(tmp_path / "db"), "r").start(given)
    taken = []
    while (run := schema.resume(SQLiteStore(tmp_path / "db"), "r")).has_next():
        taken.append(run.step().name)
    assert (taken, run.output, run.state) == (expected, whole.output, whole.state)


@pytest.mark.parametrize(("schema", "given"), RUNS)
def test_a_run_rewound_to_any_step_ends_the_same(schema, given):
    debugger = Debugger(schema, given)
    debugger.run()
    expected = [step.name for step in debugger.traces], debugger.output, debugger.state
    for step in list(debugger.timeline):
        debugger.checkout("main")
        debugger.rewind(step)
        debugger.run()
        assert ([step.name for step in debugger.traces], debugger.output, debugger.state) == expected


@pytest.mark.parametrize(("schema", "given"), [RUNS[0], RUNS[2], RUNS[5]])
def test_a_rewind_to_a_handled_step_goes_to_before_all_that_it_undid(schema, given):
    debugger = Debugger(schema, given)
    debugger.run()
    handled = next(step for step in debugger.traces if step.handled_errors)
    assert debugger.traces[-2].route.why.startswith("on ")
    debugger.rewind(handled)
    assert [step.name for step in debugger.traces] == ["Start"]


def http_error():
    request = httpx.Request("GET", "http://127.0.0.1/", headers={"authorization": "Bearer secret-key"})
    return httpx.HTTPStatusError("Too many", request=request, response=httpx.Response(429))


def validation_error():
    try:
        TypeAdapter(int).validate_python("x")
    except ValueError as error:
        return error


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (FileNotFoundError(2, "No such file", "a.txt"), "FileNotFoundError"),
        (ExceptionGroup("two", [KeyError(1), OSError()]), "ExceptionGroup"),
        (http_error(), "HTTPStatusError"),
        (validation_error(), "StoredError"),
    ],
)
def test_the_error_on_an_edge_comes_back_from_a_store(error, kind, tmp_path):
    schema = search(raises(error), Exception, "(0=error)", lambda why: (type(why).__name__, str(why)))
    run = schema.create(SQLiteStore(tmp_path / "db"), "r")
    run.start("cats")
    list(run.iterate(halt_before="web"))
    resumed = schema.resume(SQLiteStore(tmp_path / "db"), "r")
    assert names(resumed) == ["web", "End"]
    assert resumed.output[0] == kind and resumed.output[1].endswith(str(error))
    assert not any(b"secret-key" in file.read_bytes() for file in tmp_path.glob("db*") if file.is_file())


def test_a_run_on_an_error_edge_that_is_gone_is_refused():
    store = MemoryStore()
    run = search().create(store, "r")
    run.start("cats")
    list(run.iterate(halt_after="retrieve"))
    with Define("search", type="decision", state=Notes) as Changed:
        V("retrieve", down, inputs=["Start"], outputs=["web"])
        V("web", outputs=["End"])
    with pytest.raises(ResumeError, match="error edge to 'web', which is gone"):
        Changed.resume(store, "r")


# Mistakes


@pytest.mark.parametrize(
    ("declare", "code"),
    [
        (lambda: E("a->b", on_error=OSError, type="flow"), "error-edge-in-flow"),
        (lambda: E("a->b", bool, on_error=OSError), "condition-on-error-edge"),
        (lambda: E("a->State/k", on_error=OSError), "error-edge-to-state"),
        (lambda: E("a->b", on_error=KeyboardInterrupt), "bad-error-type"),
        (lambda: E("a->b", on_error=OSError()), "bad-error-type"),
        (lambda: E("a->b", OSError), "not-callable"),
        (lambda: E("a->End", on_error=OSError), "duplicate-edge"),
        (lambda: E("a->b(x=text)", on_error=OSError), "error-edge-mapping"),
        (lambda: (E("a->b", on_error=OSError), E("a->c", on_error=TimeoutError)), "shadowed-error-edge"),
        (lambda: (E("a->d", bool), E("d->End", on_error=OSError)), "only-error-edges"),
        (lambda: V("a", retry_on=OSError), "no-retries"),
        (lambda: V("a", fallback="none"), "not-callable"),
        (lambda: V("a", fallback=search()), "not-callable"),
    ],
)
def test_a_mistake_is_named(declare, code):
    with pytest.raises(GraphError) as raised, Define("g", type="decision"):
        V("a", str, inputs=["Start"], outputs=["End"])
        declare()
    assert code in [problem.code for problem in raised.value.problems]


def test_an_undo_keeps_what_a_call_beside_it_adds_to_a_container_that_is_newer_than_that_calls_copy():
    made, copied, added = (asyncio.Event() for _ in range(3))

    async def keep(text, ctx: Context):
        numbers = ctx.get("seen").setdefault("new", [])
        made.set()
        await copied.wait()
        numbers.append(1)
        added.set()

    async def fail(text, ctx: Context):
        await made.wait()
        ctx.get("seen")
        copied.set()
        await added.wait()
        down(text)

    with Define("both", state=Notes) as Both:
        V("keep", keep, inputs=["Start"], outputs=["End(a=.)"])
        V("fail", fail, inputs=["Start"], outputs=["End(b=.)"], fallback=str.upper)
    run = Both()
    run.run_all("x")
    assert run.state.seen == {"new": [1]}


def test_a_write_from_another_thread_in_the_middle_of_an_undo_is_kept():
    is_undoing, has_written = threading.Event(), threading.Event()

    def fail(text, ctx: Context):
        ctx.set("log", "failed")
        # This gives the other thread its chance. It is right for the wait to run out.
        ctx._attempt.on_undo(lambda: is_undoing.set() or has_written.wait(0.05))
        down(text)

    async def write(text, ctx: Context):
        await asyncio.to_thread(is_undoing.wait, 10)
        ctx.set("log", "kept")
        has_written.set()

    with Define("both", state=Notes) as Both:
        V("write", write, inputs=["Start"], outputs=["End(a=.)"])
        V("fail", fail, inputs=["Start"], outputs=["End(b=.)"], fallback=str.upper)
    run = Both()
    run.run_all("x")
    assert run.state.log == ["kept"]
