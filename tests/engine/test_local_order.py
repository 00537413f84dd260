"""A run on an executor, whose calls come back in any order, against the same run without one."""

import asyncio
import random
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

import pytest

from designer import Context, Define, E, Scope, V
from designer.engine import RunError
from designer.engine.machine import Machine
from designer.state.errors import StateError
from designer.store import MemoryStore
from tests.graphs import Log, names


class Shuffling(Executor):
    """Makes one of the waiting calls, picked at random, whenever the run has nothing else to do."""

    def __init__(self, seed, monkeypatch):
        self.waiting, self.most_waiting, pick = [], 0, random.Random(seed).randrange
        collect = Machine.collect

        def finish_one_then_collect(machine, pool, *, block):
            if block and not machine.arrived and self.waiting:
                future, call = self.waiting.pop(pick(len(self.waiting)))
                future.set_result(call())
            collect(machine, pool, block=block)

        monkeypatch.setattr(Machine, "collect", finish_one_then_collect)

    def submit(self, func, /, *args):
        self.waiting.append((Future(), lambda: func(*args)))
        self.most_waiting = max(self.most_waiting, len(self.waiting))
        return self.waiting[-1][0]


def random_flow(rng, depth=0, miswired=0):
    """Branches, joins, batches, loops and nested graphs, declared in any order, which share some of the state."""

    def work(name, fails):
        def call(*args, **ports):
            if fails:
                raise ValueError(name)
            return f"{name}({len(repr((args, ports)))})"

        return call

    def note(*args, ctx: Context, **ports):
        ctx.shared.set("log", f"saw {len(ctx.shared.get('log'))}")

    nodes = [f"n{number}" for number in range(rng.randint(3, 7))]
    senders = {name: rng.sample(nodes[:at], min(at, rng.choice([0, 1, 1, 2]))) for at, name in enumerate(nodes)}
    with Define("flow", state=Log) as Flow:
        V("items", lambda _: [1, 2, 3], inputs=["Start"], outputs=["End(items=.)"])
        for name in rng.sample(nodes, len(nodes)):
            kind = rng.random()
            func = work(name, rng.random() < 0.04)
            func = random_flow(rng, depth + 1, miswired) if kind < 0.2 and depth < 1 else note if kind > 0.96 else func
            if rng.random() < 0.2:
                V(name, func, inputs=["items(item=.)"], for_each=["item"], concurrency=rng.choice([None, 2]))
            else:
                V(name, func, inputs=[] if senders[name] else ["Start"])
            if rng.random() < 0.25:
                E(f"{name}->State/log")
            if rng.random() < 0.15:
                E(f"State/tries->{name}(tries=.)")
            if rng.random() < 0.15:
                E(f"{name}->State/tries")
            if miswired and rng.random() < miswired:
                E(rng.choice([f"{name}->State/unknown", f"State/tries->{name}(part=missing)"]))
            elif miswired and rng.random() < miswired:
                E(f"{name}->State/tries", cond=lambda _: 1 / 0)
        for name in nodes:
            for sender in senders[name]:
                E(f"{sender}->{name}({sender}=.)")
            if not any(name in each for each in senders.values()):
                E(f"{name}->End({name}=.)")
        if rng.random() < 0.4:
            V("enter", lambda _: 0, inputs=["Start"])
            V("leave", outputs=["End(turns=.)"])
            with Scope("decision"):
                V("again", lambda n: n, outputs=["count"])
                V(
                    "count",
                    lambda n: n + 1,
                    inputs=["enter"],
                    outputs=[("leave", lambda n: n > 2), "again", "State/log"],
                )
    return Flow


def story(schema, **options):
    diagram, traces = schema.create(**options), []
    try:
        traces += ((trace.name, repr(trace.input_), trace.output) for trace in diagram.run(0))
    except (RunError, StateError) as error:
        return traces, str(error)
    return traces, diagram.output, diagram.state.log, diagram.state.tries


@pytest.mark.parametrize("seed", range(6))
def test_any_flow_gives_the_traces_state_and_error_of_a_local_run(seed, monkeypatch):
    rng, executor, failures = random.Random(seed), Shuffling(seed, monkeypatch), 0
    for number in range(25):
        schema = random_flow(rng)
        local = story(schema)
        failures += len(local) == 2
        executor.waiting.clear()
        assert story(schema, executor=executor, store=MemoryStore() if number % 5 == 0 else None) == local
    assert executor.most_waiting > 3 and 0 < failures < 20


@pytest.mark.parametrize("seed", [0, 1, 39, 49])
def test_a_faulty_mapping_write_or_condition_fails_where_a_local_run_does_and_again_on_a_retry(seed, monkeypatch):
    rng, executor, kinds = random.Random(seed), Shuffling(seed, monkeypatch), set()
    for number in range(25):
        schema, store = random_flow(rng, miswired=0.12), MemoryStore() if number % 5 == 0 else None
        local = story(schema)
        executor.waiting.clear()
        assert story(schema, executor=executor, store=store) == local
        if len(local) == 2:
            diagram = schema.create(executor=executor)
            diagram.start(0)
            for _ in range(2):
                executor.waiting.clear()
                with pytest.raises((RunError, StateError)) as caught:
                    list(diagram.iterate())
                kinds.add(type(caught.value).__name__)
    assert kinds >= {"PortError", "RouteError", "StateError"}


def branches(first, last, *bindings):
    with Define("branches", state=Log) as Branches:
        V("a1", first, inputs=["Start"], outputs=["a2"])
        V("a2", str, outputs=["End(a=.)"])
        V("b1", str, inputs=["Start"], outputs=["b2"])
        V("b2", last, outputs=["End(b=.)"])
        for binding in bindings:
            E(binding)
    return Branches


@pytest.mark.parametrize(
    "bindings", [(), ("a2->State/log", "b1->State/tries"), ("Start->State/tries", "State/tries->b2(tries=.)")]
)
def test_a_branch_runs_ahead_of_a_slow_one_with_which_it_shares_no_state(bindings):
    reached = threading.Event()
    schema = branches(lambda _: reached.wait(30), lambda _, tries=None: reached.set(), *bindings)
    with ThreadPoolExecutor(2) as pool:
        diagram = schema.create(executor=pool)
        assert names(diagram.run(1)) == ["Start", "a1", "a2", "b1", "b2", "End"]
    assert diagram.output["a"] == "True"


def test_a_halt_gives_the_traces_of_all_calls_that_were_made(monkeypatch):
    schema = branches(str, str, "a2->State/log", "b1->State/log")
    diagram = schema.create(executor=Shuffling(0, monkeypatch))
    diagram.start(1)
    assert names(diagram.iterate(halt_before=["a2"])) == ["Start", "a1", "b1"]
    assert names(diagram.iterate()) == ["a2", "b2", "End"]


def test_a_failure_that_waited_for_its_turn_is_not_raised_once_it_is_mended(monkeypatch):
    outcomes = [ValueError("once"), True]

    def fails_once(_):
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    with Define("branches", state=Log) as Branches:
        V("a", str, inputs=["Start"], outputs=["End(a=.)"])
        V("b", inputs=["Start"], outputs=["End(b=.)", ("State/tries", fails_once)])
    diagram = Branches.create(executor=Shuffling(0, monkeypatch))
    assert names(islice(diagram.run(1), 3)) == ["Start", "a", "b"]
    assert names(diagram.iterate()) == ["End"] and diagram.state.tries == 1


def test_an_async_run_keeps_the_order_too():
    made = SimpleQueue()
    schema = branches(lambda _: made.get(timeout=30), made.put)

    async def run(pool):
        return [trace.name async for trace in schema.create(executor=pool).arun(1)]

    with ThreadPoolExecutor(2) as pool:
        assert asyncio.run(run(pool)) == ["Start", "a1", "a2", "b1", "b2", "End"]
