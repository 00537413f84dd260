"""The nodes of an agent whose tools run side by side, or are graphs.

`dispatch` shares the due calls out among batches: one for the functions, and one for each graph. So each call is a step
or a nested graph of its own, which is saved, resumed and asked from like any other. `results` puts them back in order.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

from designer.agents.approval import Verdict
from designer.agents.calls import Calls, due_call, outcome
from designer.agents.history import answer, as_shown, take_up, unanswered
from designer.agents.team import Team
from designer.chat.exchange import ToolCall
from designer.chat.graph_tools import GraphFunction
from designer.chat.tool_calling import ToolRun, result_text
from designer.chat.tools import resolve
from designer.engine import current_call
from designer.interrupts import uninterrupted
from designer.state.context import Context


@dataclass(frozen=True)
class GraphFailure:
    """Stands for the output of a graph that raised, so that the model is told, as it is of any tool's error."""

    message: str


class Dispatcher(Calls):
    def __init__(self, team: Team, graph_nodes: Mapping[GraphFunction, str]) -> None:
        super().__init__(team)
        self._graph_nodes = graph_nodes

    @uninterrupted
    def dispatch(self, ctx: Context, verdict: Verdict = None, shown: object = None) -> dict[str, Any]:
        """The node that takes each call, and the inputs of each node. A call that may need approval only goes first."""
        role, calls = self._team.active(ctx), [due_call(ctx, verdict, shown)]
        if role.parallel_tools:
            calls += takewhile(
                lambda call: not role.approvals.guards(call["name"]), unanswered(ctx.get("messages"))[1:]
            )
        order: list[str] = []
        inputs: dict[str, list[object]] = {node: [] for node in ("tool", *self._graph_nodes.values())}
        for place, call in enumerate(calls):
            item = {"place": place, "call": as_shown(call)}
            if place == 0 and isinstance(verdict, str):
                node, given = "tool", item | {"refusal": verdict}
            else:
                node, given = self._graph_input(call, place, ctx) or ("tool", item)
            order.append(node)
            inputs[node].append(given)
        return {"order": order, "inputs": inputs}

    dispatch._shares_out_ = True  # type: ignore[attr-defined]

    @uninterrupted
    def use_one(self, item: Mapping[str, Any], ctx: Context) -> Any:
        """Gives the text for the model, which any store can keep."""
        call = take_up(item["call"], ctx, item["place"])
        run = ToolRun.of(call)
        return self._make(
            call, run, ctx, item.get("refusal"), lambda: run.report(outcome(call, run, ctx, item["place"]))
        )

    use_one._called_tools_ = Calls._tool_functions  # type: ignore[attr-defined]
    use_one._stand_in_ = lambda step, result: partial(_use_typed_result, result)  # type: ignore[attr-defined]

    def _graph_input(self, call: ToolCall, place: int, ctx: Context) -> tuple[str, Any] | None:
        """None for a function's call, and for one that cannot be made, which `tool` refuses."""
        try:
            tool, arguments = resolve(self._team.active(ctx).tools, call)
        except ValueError:
            return None
        if not isinstance(tool.func, GraphFunction):
            return None
        run = ToolRun.of(call)
        run.begin(tool, arguments)
        outcome(call, run, ctx, place)
        return self._graph_nodes[tool.func], tool.func.input_for(run.call.arguments)


@uninterrupted
def collect(order: list[str], /, *, ctx: Context, **outputs: list[object]) -> list[str]:
    """Answer the calls, in the order that the model made them."""
    left, texts = {node: iter(each) for node, each in outputs.items()}, []
    for node, call in zip(order, unanswered(ctx.get("messages")), strict=False):
        output = next(left[node])
        if node != "tool":
            run = ToolRun.of(call)
            if isinstance(output, GraphFailure):
                run.refuse(RuntimeError(output.message))
            else:
                run.end(output)
            output = run.report(outcome(call, run, ctx))
        texts.append(result_text(output))
        answer(ctx, call, texts[-1])
    return texts


def tell_model(given: object, ctx: Context) -> GraphFailure:
    """The fallback of a graph."""
    trace = current_call()
    assert trace is not None
    return GraphFailure(trace.handled_errors[0].message.rpartition(" (the fallback of ")[0])


def _use_typed_result(result: object, item: Mapping[str, Any], ctx: Context) -> str:
    run = ToolRun.of(take_up(item["call"], ctx, item["place"]))
    run.take_typed(result)
    return run.report(result)
