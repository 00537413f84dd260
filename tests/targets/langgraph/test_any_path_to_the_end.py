"""However a generated graph is stepped, stopped, rewound or reopened, it ends as `invoke` does."""

import asyncio
import operator
import os
import random
from collections import Counter
from functools import partial
from itertools import count
from typing import Annotated, TypedDict
from zlib import crc32

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

from designer import Debugger
from designer.store import MemoryStore
from tests.targets.langgraph.apps import as_async

SEEDS = range(*map(int, os.environ.get("DESIGNER_SEEDS", "0 16").split()))
CONFIG = {"recursion_limit": 500, "configurable": {"thread_id": "1"}}


def mix(old, new):
    """Its result depends on every write, and on their order."""
    return crc32(repr((old, new)).encode())


class State(TypedDict, total=False):
    digest: Annotated[int, mix]
    laps: Annotated[dict, operator.or_]


def answer_to(question):
    return f"answer to {question}"


class Generator:
    def __init__(self, seed, *, is_plain=False):
        """A plain graph has no question and no pause, and more of its graphs are called by functions."""
        self.random, self.names = random.Random(seed), (f"n{n}" for n in count())
        self.is_async = seed % 3 == 0
        self.ran, self.leaves, self.failing = [], set(), set()
        self.is_plain, self.called = is_plain, []

    def leaf(self, name, goto=None):
        questions = 0 if self.is_plain else self.random.choice([0] * 8 + [1, 2])
        self.leaves.add(name)

        def node(state):
            answers = [interrupt((name, number, state["digest"])) for number in range(questions)]
            if name in self.failing:
                self.failing.discard(name)
                raise ConnectionError(name)
            self.ran.append(name)
            laps = {name: state["laps"].get(name, 0) + 1}
            update = {"digest": mix(state["digest"], (name, answers)), "laps": laps}
            return update if goto is None else Command(update=update, goto=goto[state["digest"] % 2])

        return as_async(node) if self.is_async and self.random.random() < 0.6 else node

    def caller(self, name, inner, *, is_async):
        def call(state):
            self.called.append(name)
            return {"digest": inner.invoke(state)["digest"]}

        async def call_async(state):
            self.called.append(name)
            return {"digest": (await inner.ainvoke(state))["digest"]}

        return call_async if is_async else call

    def node(self, builder, depth, **options):
        name, kind = next(self.names), self.random.random()
        if depth < 2 and kind < 0.25 - depth * 0.1:
            is_called, was_async = kind < (0.2 - depth * 0.1 if self.is_plain else 0.08), self.is_async
            self.is_async &= not (self.is_plain and kind < 0.05)  # A sync function among async nodes.
            inner = self.graph(depth + 1)
            builder.add_node(name, self.caller(name, inner, is_async=self.is_async) if is_called else inner, **options)
            self.is_async = was_async
        else:
            builder.add_node(name, self.leaf(name), **options)
        return name

    def graph(self, depth=0):
        builder, last = StateGraph(State), START
        kinds = [self.plain, self.fork, self.uneven, self.send, self.loop, self.router, self.command]
        for kind in self.random.choices(kinds, k=self.random.randint(1, 3 - depth)):
            last = kind(builder, last, depth)
        if self.random.random() < 0.8:
            builder.add_edge(last, END)
        pauses = [name for name in builder.nodes if self.random.random() < 0.06 and not self.is_plain]
        return builder.compile(**{self.random.choice(["interrupt_before", "interrupt_after"]): pauses})

    def plain(self, builder, last, depth):
        builder.add_edge(last, name := self.node(builder, depth))
        return name

    def fork(self, builder, last, depth):
        sides = [self.plain(builder, last, depth) for _ in range(self.random.randint(2, 3))]
        sides[0] = self.plain(builder, sides[0], depth)
        builder.add_edge(sides, join := self.node(builder, depth))
        return join

    def uneven(self, builder, last, depth):
        join = self.node(builder, depth, defer=True)
        builder.add_edge(self.plain(builder, self.plain(builder, last, depth), depth), join)
        builder.add_edge(self.plain(builder, last, depth), join)
        return join

    def send(self, builder, last, depth):
        each, items = self.node(builder, depth), range(self.random.randint(1, 3))
        builder.add_conditional_edges(
            last, lambda state: [Send(each, state | {"digest": mix(state["digest"], item)}) for item in items]
        )
        return self.plain(builder, each, depth)

    def loop(self, builder, last, depth):
        body, check = self.plain(builder, last, depth), next(self.names)
        builder.add_node(check, self.leaf(check)).add_edge(body, check)
        after = self.node(builder, depth)
        builder.add_conditional_edges(check, lambda state: body if state["laps"][check] % 2 else after)
        return after

    def router(self, builder, last, depth):
        ways = [self.node(builder, depth) for _ in range(2)]
        builder.add_conditional_edges(last, lambda state: state["digest"] % 2, dict(enumerate(ways)))
        return self.meeting(builder, ways, depth)

    def command(self, builder, last, depth):
        name, ways = next(self.names), [self.node(builder, depth) for _ in range(2)]
        builder.add_node(name, self.leaf(name, goto=ways)).add_edge(last, name)
        return self.meeting(builder, ways, depth)

    def meeting(self, builder, ways, depth):
        name = self.node(builder, depth)
        for way in ways:
            builder.add_edge(way, name)
        return name


def invoked(app, input, *, is_async):
    app = app.copy({"checkpointer": InMemorySaver()})
    while True:
        output = asyncio.run(app.ainvoke(input, CONFIG)) if is_async else app.invoke(input, CONFIG)
        if asked := output.pop("__interrupt__", None):
            input = Command(resume={each.id: answer_to(each.value) for each in asked})
        elif app.get_state(CONFIG).next:
            input = None
        else:
            return output


def paths_in(graph, path=()):
    for name, node in graph.nodes.items():
        yield (*path, name)
        if node.nested is not None:
            yield from paths_in(node.nested, (*path, name))


def move_by_chance(dbg, chance, paths):
    def run_to_a_breakpoint():
        dbg.break_at(chance.choice(paths), after=chance.random() < 0.5)
        dbg.run()

    moves = [dbg.step, dbg.step_out, run_to_a_breakpoint, partial(dbg.run_to, chance.choice(paths))]
    chance.choice([*moves, *[dbg.step_into] * 4])()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_stop_starts_a_function_again_that_calls_a_graph(seed):
    made, chance = Generator(seed, is_plain=True), random.Random(seed)
    while not made.called:
        made.ran.clear()
        app, input = made.graph(), {"digest": seed, "laps": {}}
        expected = invoked(app, input, is_async=made.is_async), Counter(made.ran), Counter(made.called)
    made.ran, made.called = [], []
    dbg = Debugger(app, input, config=CONFIG)
    paths = list(paths_in(dbg.driver.target.graph_at(())))

    while dbg.status == "paused":
        assert not dbg.driver.running
        move_by_chance(dbg, chance, paths)

    assert (dbg.output, Counter(made.ran), Counter(made.called)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_any_mix_of_moves_ends_as_invoke_does_and_no_node_runs_twice_unasked(seed):
    made, chance, store = Generator(seed), random.Random(seed), MemoryStore()
    app, input = made.graph(), {"digest": seed, "laps": {}}
    expected, expected_calls = invoked(app, input, is_async=made.is_async), Counter(made.ran)
    made.ran.clear()
    made.failing.update(name for name in sorted(made.leaves) if chance.random() < 0.1)
    dbg = Debugger(app, input, store=store, config=CONFIG)
    paths = list(paths_in(dbg.driver.target.graph_at(())))

    for number in range(2000):
        jump = chance.random() if number < 30 else 1
        if jump < 0.1 and dbg.timeline:
            dbg.rewind(chance.choice(list(dbg.timeline)))
        elif jump < 0.13:
            dbg.checkout(chance.choice(dbg.branches))
        elif jump < 0.18:
            dbg.close()
            dbg = Debugger.open(app, store, dbg.run_id, config=CONFIG)
        elif dbg.status == "finished":
            break
        elif dbg.status == "failed":
            assert "ConnectionError" in str(dbg.error)
            dbg.retry()
        elif dbg.status == "waiting" or (dbg.questions and chance.random() < 0.3):
            question = chance.choice(dbg.questions)
            dbg.answer(answer_to(question.value), run=chance.random() < 0.5, question=question)
        else:
            move_by_chance(dbg, chance, paths)

    assert (dbg.status, dbg.output) == ("finished", expected)
    assert Counter(step.path[-1] for step in dbg.traces if step.path[-1] in made.leaves) == expected_calls
    run = dbg.driver.run
    on_any_branch = [
        run.step(number).path[-1] for number in range(len(run.history)) if run.history[number].cause == "step"
    ]
    assert Counter(made.ran) == Counter(name for name in on_any_branch if name in made.leaves)
