"""Graphs that the engine's, the stores' and the debugger's tests share. `Calls` counts what really ran."""

from collections import Counter
from typing import Annotated

from pydantic import BaseModel

from designer import Define, E, V


class Calls(Counter):
    """`calls.of("a", func)` is `func`, counted under "a". It raises while "a" is in `calls.broken`."""

    def __init__(self):
        super().__init__()
        self.broken = set()

    def of(self, name, func=lambda value: value):
        def counted(*args, **kwargs):
            self[name] += 1
            if name in self.broken:
                raise RuntimeError(f"{name} is broken")
            return func(*args, **kwargs)

        return counted


class Log(BaseModel):
    log: Annotated[list, list.append] = []
    tries: int = 0


def names(traces):
    return [trace.name for trace in traces]


def chain(calls, *nodes):
    """Each node adds its name to the text, and logs the result."""
    with Define("chain", type="decision", state=Log) as Chain:
        for name in nodes:
            V(name, calls.of(name, lambda text, name=name: text + name), outputs=["State/log"])
        for source, target in zip(["Start", *nodes], [*nodes, "End"], strict=True):
            E(f"{source}->{target}")
    return Chain


def counter(until):
    with Define("counter", type="decision", state=Log) as Count:
        V("add", lambda n: n + 1, inputs=["Start"], outputs=["State/tries", ("End", lambda n: n >= until), "add"])
    return Count


def around(inner, calls):
    with Define("outer", type="decision", state=Log) as Outer:
        V("before", calls.of("before"), inputs=["Start"])
        V("inner", inner, inputs=["before"], outputs=["State/log"])
        V("after", calls.of("after"), inputs=["inner"], outputs=["End"])
    return Outer


def fan_out(calls):
    """Two branches, one of them a batch."""

    def item(n):
        return calls.of(f"item {n}", lambda n: n * n)(n)

    with Define("fan", state=Log) as Fan:
        V("total", calls.of("total", sum), inputs=["Start"], outputs=["End(total)"])
        V("square", item, inputs=["Start"], for_each=[0], outputs=["End(squares)", "State/log"])
    return Fan


def interview(calls):
    with Define("interview", type="decision", state=Log) as Interview:
        V("ask_name", calls.of("ask_name", lambda _: "Name?"), inputs=["Start"])
        V("name", calls.of("name"), inputs=["ask_name"], outputs=["State/log"], is_break=True)
        V("ask_age", calls.of("ask_age", lambda name: f"Age, {name}?"), inputs=["name"])
        V("age", calls.of("age"), inputs=["ask_age"], outputs=["State/log"], is_break=True)
        V("End", inputs=["age(_)", "State/log"])
    return Interview


def approval(calls):
    with Define("approval", type="decision", state=Log) as Approval:
        V("draft", calls.of("draft", lambda topic: f"About {topic}"), inputs=["Start"])
        V(
            "confirm",
            inputs=["draft"],
            is_break=True,
            outputs=["State/log", ("send", lambda said: said == "yes"), "End"],
        )
        V("send", calls.of("send", lambda _: "sent"), outputs=["End"])
    return Approval


def single(func, **options):
    with Define("single", type="decision", state=Log) as Single:
        V("work", func, inputs=["Start"], outputs=["End"], **options)
    return Single
