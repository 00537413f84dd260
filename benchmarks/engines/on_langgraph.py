import asyncio
import operator
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from benchmarks.engines import message, slow_call


class Count(TypedDict):
    n: int


class Plain(Count):
    messages: Annotated[list, operator.add]


class Delta(Count):
    messages: Annotated[list, DeltaChannel(lambda kept, writes: [*kept, *(each for write in writes for each in write)])]


def looping(state: type, step: Callable[[Any], Any], steps: int) -> StateGraph:
    graph = StateGraph(state).add_node("step", step).add_edge(START, "step")
    return graph.add_conditional_edges("step", lambda values: END if values["n"] >= steps else "step")


def counter(steps: int) -> Callable[[], int]:
    graph = looping(Count, lambda values: {"n": values["n"] + 1}, steps).compile()
    return lambda: graph.invoke({"n": 0}, {"recursion_limit": steps + 9})["n"]


def journal(steps: int, path: Path, state: type = Plain) -> Callable[[], int]:
    graph = looping(state, lambda values: {"n": values["n"] + 1, "messages": [message(values["n"])]}, steps)

    def run() -> int:
        with closing(sqlite3.connect(path, check_same_thread=False)) as db:
            db.executescript("pragma journal_mode=wal; pragma synchronous=normal")
            config = {"recursion_limit": steps + 9, "configurable": {"thread_id": "run"}}
            saving = graph.compile(checkpointer=SqliteSaver(db))
            return len(saving.invoke({"n": 0, "messages": []}, config, durability="sync")["messages"])

    return run


journal_delta = partial(journal, state=Delta)


def fan_out(calls: int) -> Callable[[], list[int]]:
    async def call(values: Count) -> dict[str, list[int]]:
        return {"messages": [await slow_call(values["n"])]}

    graph = StateGraph(Plain).add_node("call", call).add_edge("call", END)
    graph.add_conditional_edges(START, lambda _: [Send("call", {"n": n}) for n in range(calls)])
    compiled = graph.compile()
    return lambda: sorted(asyncio.run(compiled.ainvoke({"n": 0, "messages": []}))["messages"])
