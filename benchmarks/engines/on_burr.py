from collections.abc import Callable
from pathlib import Path
from typing import Any

from burr.core import ApplicationBuilder, Condition, State, action, default
from burr.core.persistence import SQLitePersister

from benchmarks.engines import message


@action(reads=["n"], writes=["n"])
def add(state: State) -> State:
    return state.update(n=state["n"] + 1)


@action(reads=["n"], writes=["n", "messages"])
def write(state: State) -> State:
    return state.append(messages=message(state["n"])).update(n=state["n"] + 1)


@action(reads=[], writes=[])
def end(state: State) -> State:
    return state


def looping(step: Any, steps: int) -> ApplicationBuilder:
    done = Condition.lmda(lambda state: state["n"] >= steps, ["n"])
    builder = ApplicationBuilder().with_actions(step=step, end=end).with_entrypoint("step")
    return builder.with_transitions(("step", "end", done), ("step", "step", default)).with_state(n=0, messages=[])


def counter(steps: int) -> Callable[[], int]:
    application = looping(add, steps).build()
    return lambda: application.run(halt_after=["end"])[2]["n"]


def journal(steps: int, path: Path) -> Callable[[], int]:
    def run() -> int:
        persister = SQLitePersister(str(path))
        persister.connection.executescript("pragma journal_mode=wal; pragma synchronous=normal")
        persister.initialize()
        state = looping(write, steps).with_state_persister(persister).build().run(halt_after=["end"])[2]
        persister.connection.close()
        return len(state["messages"])

    return run
