import asyncio
import threading

import pytest

from designer import Context, Define, E, Hook, V
from designer.engine import NodeError, RouteError, StepLimitError
from designer.errors import UsageError
from tests.graphs import around, chain, counter, fan_out, interview, names


def started(schema, input, **options):
    diagram = schema.create(**options)
    diagram.start(input)
    return diagram


async def gathered(iterator):
    return [each async for each in iterator]


def test_start_runs_nothing_and_each_step_runs_one_node(calls):
    d = started(chain(calls, "a", "b"), ">")
    assert (calls, d.next_node, d.has_next()) == ({}, "Start", True)
    assert [d.step().name, d.step().name] == ["Start", "a"]
    assert (calls, d.next_node) == ({"a": 1}, "b")
    assert [asyncio.run(d.astep()).name, d.step().output, d.step()] == ["b", ">ab", None]
    assert (d.finished, d.has_next(), d.next_node) == (True, False, None)


def test_stepping_needs_a_started_turn(calls):
    with pytest.raises(UsageError, match=r"start\(input\)"):
        chain(calls, "a")().step()


def test_step_gives_none_at_a_break_which_is_the_next_node(calls):
    d = started(interview(calls), None)
    assert names(iter(d.step, None)) == ["Start", "ask_name"]
    assert (d.next_node, d.has_next(), d.output, d.finished) == ("name", False, "Name?", False)


@pytest.mark.parametrize("is_async", [False, True])
def test_the_call_that_halted_goes_on_past_the_halt(calls, is_async):
    d = started(chain(calls, "a", "b", "c"), ">")

    def go(**halts):
        return names(asyncio.run(gathered(d.aiterate(**halts))) if is_async else d.iterate(**halts))

    assert go(halt_before=["b"], halt_after=["c"]) == ["Start", "a"]
    assert go(halt_before=["b"], halt_after=["c"]) == ["b", "c"]
    assert go(halt_before=["b"], halt_after=["c"]) == ["End"]
    assert calls == {"a": 1, "b": 1, "c": 1}


def test_halts_reach_into_nested_graphs_and_wait_for_a_whole_batch(calls):
    d = started(around(chain(calls, "a", "b"), calls), ">")
    assert names(d.iterate(halt_before=["inner.b"]))[-1] == "inner.a"
    assert d.next_node == "inner.b"
    d = started(fan_out(calls), [1, 2])
    assert names(d.iterate(halt_after=["square"]))[-2:] == ["square[0]", "square[1]"]


def test_a_halt_on_an_unknown_node_is_refused_with_the_nearest_name(calls):
    with pytest.raises(UsageError, match="Did you mean 'draft'"):
        started(chain(calls, "draft"), "").iterate(halt_before=["drfat"])


def test_inputs_go_to_the_first_step_only():
    with Define("greet", type="decision") as Greet:
        V("one", lambda text, mark=".": text + mark, inputs=["Start"])
        V("two", lambda text, mark=".": text + mark, inputs=["one"], outputs=["End"])
    d = started(Greet, "hi")
    d.step()
    assert [trace.output for trace in d.iterate(inputs={"mark": "!"})] == ["hi!", "hi!.", "hi!."]


@pytest.mark.parametrize("first_match", [True, False])
def test_two_true_conditions_are_an_error_unless_the_first_may_win(first_match):
    with Define("size", type="decision", first_match=first_match) as Size:
        V("huge", lambda _: "huge", inputs=[("Start", lambda n: n > 100)], outputs=["End"])
        V("big", lambda _: "big", inputs=[("Start", lambda n: n > 10)], outputs=["End"])
    if first_match:
        assert [Size().run_all(n) for n in (500, 50)] == ["huge", "big"]
    else:
        with pytest.raises(RouteError, match="first_match=True"):
            Size().run_all(500)


def test_a_faulty_condition_does_not_repeat_the_call_before_it(calls):
    calls.broken.add("test")
    with Define("paid", type="decision") as Paid:
        V("model", calls.of("model"), inputs=["Start"], outputs=[("End", calls.of("test", lambda _: True))])
    d = Paid()
    with pytest.raises(RouteError, match="test is broken"):
        d.run_all("x")
    calls.broken.clear()
    assert names(d.iterate()) == ["End"]
    assert calls["model"] == 1


def test_max_steps_stops_a_loop_which_can_then_go_on():
    d = counter(6).create(max_steps=5)
    with pytest.raises(StepLimitError, match="max_steps=5"):
        d.run_all(0)
    assert d.state.tries == 4
    assert names(d.iterate()) == ["add", "add", "End"]


def test_reset_to_start_gives_up_a_break_and_keeps_the_state(calls):
    d = interview(calls)()
    d.run_all(None)
    d.run_all("Ada")
    d.reset_to_start()
    assert (d.next_node, d.state.log, d.run_all(None)) == ("Start", ["Ada"], "Name?")


class Diary(Hook):
    def __init__(self):
        self.seen = []

    def before_run(self, diagram):
        self.seen.append("run")

    def after_run(self, diagram, error):
        self.seen.append(f"ran {type(error).__name__}")

    def before_step(self, step):
        self.seen.append(step.name)

    def after_step(self, step):
        self.seen.append(f"{step.name} {'failed' if step.error else 'done'}")


def test_hooks_hear_of_runs_and_steps_and_of_failures(calls):
    diary = Diary()
    calls.broken.add("a")
    d = chain(calls, "a").create(hooks=[diary])
    with pytest.raises(NodeError):
        d.run_all("")
    assert diary.seen == ["run", "Start", "Start done", "a", "a failed", "ran NodeError"]
    calls.broken.clear()
    diary.seen.clear()
    list(d.iterate())
    assert diary.seen == ["run", "a", "a done", "End", "End done", "ran NoneType"]


def streaming(func):
    with Define("talk", type="decision") as Talk:
        V("say", func, inputs=["Start(_)"], outputs=["State/said", "End"])
    return started(Talk, None)


def test_a_blocking_nodes_chunks_arrive_while_it_runs_and_its_result_only_at_the_end():
    heard = threading.Event()

    def say(ctx: Context):
        ctx.emit("Hel")
        assert heard.wait(30)
        ctx.emit("lo")
        return "Hello"

    d, seen = streaming(say), []
    for event in d.stream(halt_after=["say"]):
        seen.append((event.kind, event.node, event.chunk, getattr(d.state, "said", None)))
        if event.chunk:
            heard.set()
    assert seen[2:] == [
        ("started", "say", None, None),
        ("chunk", "say", "Hel", None),
        ("chunk", "say", "lo", None),
        ("finished", "say", None, "Hello"),
    ]


def test_a_stream_that_fails_midway_commits_nothing():
    async def say(ctx: Context):
        ctx.emit("Hel")
        raise ConnectionError("cut")

    d, chunks = streaming(say), []

    async def listen():
        async for event in d.astream():
            chunks.append(event.chunk)

    with pytest.raises(NodeError, match="cut"):
        asyncio.run(listen())
    assert "Hel" in chunks and not hasattr(d.state, "said") and d.next_node == "say"


def test_an_error_says_where_and_keeps_the_users_traceback():
    def divide(n):
        return 1 / n

    with Define("maths") as Maths:
        V("divide", divide, inputs=["Start"])
        E("divide->End")
    with pytest.raises(NodeError, match=r"test_control.py:\d+: Node 'divide' raised ZeroDivisionError") as caught:
        Maths().run_all(0)
    assert caught.value.node == "divide"
    assert caught.value.__cause__.__traceback__.tb_frame.f_code is divide.__code__


def test_the_graph_is_public_and_read_only(calls):
    graph = interview(calls).graph
    assert [name for name, node in graph.nodes.items() if node.is_break] == ["name", "age"]
    assert (graph.start, graph.edges[0].target, graph.state_keys) == ("Start", "ask_name", ("log",))
    with pytest.raises(TypeError):
        graph.nodes["other"] = None
