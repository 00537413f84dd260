"""The nodes that take a model's tool calls one at a time: pick the next, have it approved, and make it."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from designer.agents.approval import Verdict
from designer.agents.conversation import remember
from designer.agents.history import answer, as_shown, take_up, unanswered
from designer.agents.team import Team
from designer.chat.exchange import Message, ToolCall
from designer.chat.model import as_sent, as_text
from designer.chat.tool_calling import ToolRun
from designer.chat.tools import resolve
from designer.interrupts import uninterrupted
from designer.state.context import Context


class Calls:
    def __init__(self, team: Team) -> None:
        self._team = team

    def _settings_(self) -> dict[str, object]:
        return {"team": self._team}

    def _tool_functions(self) -> dict[str, object]:
        return {name: tool.func for role in self._team.roles.values() for name, tool in role.tools.items()}

    def needs_approval(self, call: Mapping[str, object] | None, ctx: Context) -> bool:
        return call is not None and self._team.active(ctx).approvals.is_needed(call, ctx)

    def verdict(self, *value: object, ctx: Context, **ports: object) -> Verdict:
        """A changed call that cannot be made is asked about again, with the reason."""
        said, shown = value[0] if value else ports, _last_shown(ctx)
        # The editor offers Approve and Refuse because it finds "yes" in this function.
        while _plain(said) not in ("y", "yes", "yes please", "ok", "okay", "true", "approve", "approved"):
            try:
                return self._team.active(ctx).approvals.changed_call(said, shown) or as_text(said)
            except ValueError as fault:
                said = ctx.ask({**shown, "error": str(fault)})
        return None

    @uninterrupted
    def use_tool(self, ctx: Context, verdict: Verdict = None, shown: object = None) -> object:
        call = due_call(ctx, verdict, shown)
        run = ToolRun.of(call)
        return self._make(call, run, ctx, verdict, lambda: _answer(call, run, ctx))

    use_tool._called_tools_ = _tool_functions  # type: ignore[attr-defined]
    use_tool._stand_in_ = lambda step, result: partial(_use_typed_result, result)  # type: ignore[attr-defined]

    def _make(self, call: ToolCall, run: ToolRun, ctx: Context, verdict: Verdict, then: Callable[[], Any]) -> Any:
        role = self._team.active(ctx)
        if isinstance(verdict, str):
            run.decline(f"The user did not allow this call, and said: {verdict}")
            return then()
        try:
            tool, arguments = resolve(role.tools, call)
        except ValueError as fault:
            run.refuse(fault)
            return then()
        if not role.parallel_tools:
            return run.make(tool, arguments, ctx, then)

        async def beside_others() -> Any:
            await run.make_off_the_loop(tool, arguments, ctx)
            return then()

        return beside_others()


def next_call(ctx: Context, reply: Message | None = None) -> dict[str, object] | None:
    """The call that is due, as the person who may have to approve it should see it."""
    if reply is not None and not unanswered(ctx.get("messages")):  # It was typed in, and the model was not asked.
        remember(ctx, as_sent(reply))
    return next(map(as_shown, unanswered(ctx.get("messages"))), None)


def due_call(ctx: Context, verdict: Verdict, shown: object) -> ToolCall:
    """The call that is due, as it was last seen or changed by a person."""
    return take_up(verdict if isinstance(verdict, dict) else _last_shown(ctx) if shown is None else shown, ctx)


def outcome(call: ToolCall, run: ToolRun, ctx: Context, place: int = 0) -> object:
    """What came of the call. Arguments that were edited on the way go into the history."""
    if run.call.has_new_arguments:
        take_up({"name": call["name"], "input": run.arguments}, ctx, place)
    return run.outcome


def _last_shown(ctx: Context) -> Any:
    """After a break, this is the question that the last turn ended with."""
    return ctx.owner.turn.output


def _plain(said: object) -> str:
    """Without capitals, commas and a closing full stop. A "?" or a "..." is a doubt, so it stays."""
    return re.sub(r"(\.|!+)$", "", " ".join(str(said).lower().replace(", ", " ").split()))


def _use_typed_result(result: object, ctx: Context, verdict: Verdict = None, shown: object = None) -> object:
    call = due_call(ctx, verdict, shown)
    run = ToolRun.of(call)
    run.take_typed(result)
    return _answer(call, run, ctx)


def _answer(call: ToolCall, run: ToolRun, ctx: Context) -> object:
    result = outcome(call, run, ctx)
    answer(ctx, call, run.report(result))
    return result
