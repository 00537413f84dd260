import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.trace import StatusCode, get_current_span

from designer import Context, Debugger, Define, E, V
from designer.engine import NodeError
from designer.errors import UsageError
from designer.store import MemoryStore
from designer.tracing import OpenTelemetry
from tests.graphs import around, chain, interview, single


@pytest.mark.parametrize("how", ["run", "arun", "thread", "executor", "store", "timeout"])
@pytest.mark.parametrize("is_async", [False, True])
def test_each_span_has_its_own_parent_in_a_batch_of_nested_graphs_beside_a_sibling(spans, how, is_async):
    def plain(name):
        with spans.own(f"own {name}"):
            return name

    async def awaiting(name):
        await asyncio.sleep(0)
        with spans.own(f"own {name}"):
            await asyncio.sleep(0)

    work = awaiting if is_async else plain
    with Define("outer") as Outer:
        inner = single(work, timeout=60 if how == "timeout" else None)
        V("each", inner, inputs=["Start"], for_each=[0], outputs=["End(each)"])
        V("beside", lambda _: work("c"), inputs=["Start"], outputs=["End(beside)"])
    with ThreadPoolExecutor(3) as threads, spans.own("request") as request:
        options = {"thread": {"blocking": how}, "executor": {"executor": threads}, "store": {"store": MemoryStore()}}
        run = Outer.create(hooks=spans.hooks, **options.get(how, {}))
        asyncio.run(run.arun_all(["a", "b"])) if how in ("arun", "thread") else run.run_all(["a", "b"])
        assert get_current_span() is request
    assert len(spans.ended) == 10
    assert [path for path in spans.paths() if "own" in path] == [
        "request > outer > beside > own c",
        "request > outer > single[0] > work > own a",
        "request > outer > single[1] > work > own b",
    ]
    assert dict(spans.named("invoke_workflow outer").attributes) == {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": "outer",
        "gen_ai.conversation.id": run.run_id,
        "designer.status": "finished",
    }


def test_one_hook_keeps_concurrent_runs_apart_even_under_one_id(spans):
    barrier = threading.Barrier(2, timeout=20)

    def work(user):
        barrier.wait()
        with spans.own(f"own {user}"):
            barrier.wait()

    async def serve(user):
        with spans.own(user):
            await single(work).create(run_id="same", hooks=spans.hooks, blocking="thread").arun_all(user)

    async def main():
        await asyncio.gather(serve("a"), serve("b"))

    asyncio.run(main())
    assert {"a > single > work > own a", "b > single > work > own b"} < set(spans.paths())


def test_a_run_that_a_node_makes_nests_under_that_node(spans, calls):
    single(lambda text: chain(calls, "a").create(hooks=spans.hooks).run_all(text)).create(hooks=spans.hooks).run_all("")
    assert spans.paths()[-1] == "single > work > chain > a"


def test_the_rows_of_a_data_set_and_a_debugged_run_are_traced(spans, calls):
    chain(calls, "a").run_many(["x", "y"], hooks=spans.hooks, progress=False)
    Debugger(chain(calls, "b"), "", hooks=spans.hooks).run()
    assert spans.paths() == ["chain"] * 3 + ["chain > a"] * 2 + ["chain > b"]


@pytest.mark.parametrize("content", [False, True])
def test_a_failure_marks_what_is_around_it_and_cancels_what_is_beside_it(spans, content):
    async def fail(text):
        raise KeyError(text)

    async def hang(_):
        await asyncio.Event().wait()

    with Define("outer") as Outer:
        V("inner", single(fail), inputs=["Start"], outputs=["End(a)"])
        V("hang", hang, inputs=["Start"], outputs=["End(b)"])
    secret = "private"
    with pytest.raises(NodeError):
        Outer.create(hooks=[OpenTelemetry(spans.provider, content=content)]).run_all(secret)
    assert spans.paths() == [
        "outer (failed)",
        "outer (failed) > hang (cancelled)",
        "outer (failed) > single (failed)",
        "outer (failed) > single (failed) > work (failed)",
    ]
    work = spans.named("work")
    assert (work.status.status_code, work.attributes["error.type"]) == (StatusCode.ERROR, "KeyError")
    assert "in fail" in work.events[0].attributes["exception.stacktrace"]
    assert spans.named("hang").status.status_code is StatusCode.UNSET
    assert any(secret in span.to_json() for span in spans.ended) == content


def test_retries_and_a_fallback_are_one_span_that_has_not_failed(spans):
    def flaky(_):
        with spans.own("try"):
            raise KeyError

    single(flaky, retries=2, backoff=0, fallback=str).create(hooks=spans.hooks).run_all(0)
    assert spans.paths() == ["single", "single > work", *["single > work > try"] * 3]
    assert spans.named("work").attributes["designer.node.failed_attempts"] == 2
    assert spans.named("work").attributes["designer.node.handled_errors"] == ("KeyError",)


def test_a_nested_graph_that_leaves_by_an_error_edge_fails_only_inside(spans):
    with Define("outer", type="decision") as Outer:
        V("inner", single(lambda n: 1 / n), inputs=["Start"], outputs=["End"])
        V("sorry", str, outputs=["End"])
        E("inner->sorry", on_error=ZeroDivisionError)
    Outer.create(hooks=spans.hooks).run_all(0)
    assert spans.paths() == ["outer", "outer > single", "outer > single > work (failed)", "outer > sorry"]


def test_a_question_ends_the_spans_and_a_resumed_run_has_new_ones(spans, calls):
    def ask(_, ctx: Context):
        return ctx.ask("Which?")

    Outer, store = around(single(ask), calls), MemoryStore()
    Outer.create(store, "r", hooks=spans.hooks).run_all(0)
    assert spans.paths()[-1] == "outer (waiting) > single (waiting) > work (waiting)"
    Outer.resume(store, "r", hooks=spans.hooks).run_all("this")
    assert spans.paths()[-3:] == ["outer > after", "outer > single", "outer > single > work"]
    assert {(span.attributes["gen_ai.conversation.id"], span.status.is_ok) for span in spans.ended} == {("r", True)}


def test_a_break_a_halt_and_a_turn_left_between_steps_end_their_spans(spans, calls):
    run = interview(calls).create(hooks=spans.hooks)
    run.start("")
    run.step()
    run.run_all("")
    run.start("Ada")
    list(run.iterate(halt_after=["name"]))
    statuses = [span.attributes["designer.status"] for span in spans.ended if span.parent is None]
    assert statuses == ["paused", "waiting", "paused"]


def test_an_abandoned_stream_ends_its_spans(spans, calls):
    async def talk(_, ctx: Context):
        ctx.emit("Hel")
        await asyncio.Event().wait()

    async def main():
        run = around(single(talk), calls).create(hooks=spans.hooks)
        run.start(0)
        async for event in run.astream():
            assert not get_current_span().is_recording()
            if event.kind == "chunk":
                break
        assert spans.paths()[-1] == "outer (abandoned) > single (abandoned) > work (cancelled)"

    asyncio.run(main())


def test_a_tracer_is_not_taken_for_its_provider(spans):
    with pytest.raises(UsageError, match="TracerProvider or None, not a Tracer"):
        OpenTelemetry(spans.provider.get_tracer("x"))
