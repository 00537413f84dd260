"""Which graphs can be debugged exactly. Any other is refused by name."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version

from langchain_core.runnables import RunnableParallel, RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langgraph.channels import UntrackedValue
from langgraph.graph.state import CompiledStateGraph, StateGraph
from langgraph.prebuilt import ToolNode

from designer.errors import UsageError
from designer.targets.langgraph.compiled import Compiled, graphs_in

TESTED = "1.3"
"""The same as in the `langgraph` extra."""

_CHANNELS = {
    "DeltaChannel": "is rebuilt from earlier checkpoints",
    "TranscriptChannel": "is kept outside the checkpoints",
}


def supported(code: object) -> Compiled:
    if not _installed().startswith(f"{TESTED}."):
        raise UsageError(
            f"LangGraph {_installed()} is untested: the debugger works with {TESTED}. "
            f'The `langgraph` extra has that, or install it with: pip install "langgraph~={TESTED}.0"'
        )
    if isinstance(code, StateGraph):
        raise UsageError("This StateGraph is not compiled yet. Give what its compile() returns.")
    if not isinstance(code, CompiledStateGraph):
        raise UsageError(f"{_kind_of(code)} is not supported. Give what StateGraph.compile() returns.")
    for path, graph in graphs_in(code):
        if path and graph.checkpointer is True:
            raise UsageError(
                f"The subgraph {'.'.join(path)!r} is compiled with checkpointer=True, which is not supported: "
                "after a stop before it, LangGraph would skip its next call."
            )
        for key, channel in graph.builder.channels.items():
            why = _CHANNELS.get(kind := type(channel).__name__)
            if isinstance(channel, UntrackedValue) and (path or not channel.guard):
                why = f"{'in a subgraph' if path else 'with guard=False'} would be lost at each stop"
            if why:
                raise UsageError(f"The key {'.'.join((*path, key))!r} is not supported: its {kind} {why}.")
    return code


def needs_loop(compiled: Compiled) -> bool:
    """Whether only `ainvoke` can run it."""
    graphs = [graph for _, graph in graphs_in(compiled)]
    has_timeout = any(node.timeout is not None for graph in graphs for node in graph.nodes.values())
    return has_timeout or any(_is_async_only(each) for graph in graphs for each in _runnables(graph))


@cache
def _installed() -> str:
    return version("langgraph")


def _kind_of(code: object) -> str:
    return {"Pregel": "LangGraph's functional API (@entrypoint), like any bare Pregel,"}.get(
        type(code).__name__, f"LangGraph's {type(code).__name__}"
    )


def _runnables(graph: Compiled) -> Iterator[object]:
    yield from (spec.runnable for spec in graph.builder.nodes.values())
    yield from (router.path for routers in graph.builder.branches.values() for router in routers.values())


def _parts_of(runnable: object) -> Iterable[object]:
    match runnable:
        case ToolNode():
            return runnable.tools_by_name.values()
        case RunnableSequence():
            return runnable.steps
        case RunnableParallel():
            return runnable.steps__.values()
        case RunnableWithFallbacks():
            return runnable.runnables
        case RunnableBindingBase():
            return [runnable.bound]
    return ()


def _is_async_only(runnable: object) -> bool:
    is_async = getattr(runnable, "afunc", None) or getattr(runnable, "coroutine", None)
    if is_async and getattr(runnable, "func", None) is None:
        return True
    return any(map(_is_async_only, _parts_of(runnable)))
