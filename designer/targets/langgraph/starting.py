"""Make a target, for a new run or for one in a store of ours."""

import os
from typing import Any

from langgraph.types import Command

from designer.debug import commands as do
from designer.debug.target import ReloadError
from designer.errors import UsageError
from designer.runs.question import question_meant
from designer.store import History
from designer.store.opening import opened
from designer.targets.langgraph.program import Program
from designer.targets.langgraph.target import LangGraphTarget, settings_from
from designer.targets.langgraph.thread import Thread
from designer.targets.langgraph.travel import check_fit
from designer.targets.langgraph.users_thread import copy_in, read_thread
from designer.values.copying import copy_value


def start(
    code: object,
    input: object,
    store: Any,
    *,
    run_id: str | None = None,
    partition: str | None = None,
    max_cost: float | None = None,
    **options: Any,
) -> LangGraphTarget:
    """As `invoke` would: an input begins a turn, and None or ``Command(resume=)`` goes on with the user's thread."""
    program, settings = Program(code), settings_from(**options)
    saved = read_thread(program, settings.config)
    is_answer = isinstance(input, Command) and input.resume is not None and not (input.update or input.goto)
    goes_on = bool(saved) and (input is None or is_answer)
    if not goes_on:
        if (input is None or is_answer) and (thread_id := settings.config.get("configurable", {}).get("thread_id")):
            raise UsageError(
                f"The graph has no checkpointer with the thread {thread_id!r}. To begin it, give an input."
            )
        LangGraphTarget.check_input(input)
    name = program.compiled.get_name()
    history = History.create(opened(store), run_id or os.urandom(16).hex(), partition, name, program.hints)
    target = LangGraphTarget(program, Thread(history), settings, max_cost)
    target.first_input = copy_value(input)
    with history.ownership.held():
        copy_in(target.position, saved, goes_on=goes_on)
    if not goes_on:
        target.begin_turn(input)
        return target
    target.settle()
    target.go_to(target.position.version, 0)
    if isinstance(input, Command):
        _answer(target, input.resume)
    return target


def reopen(
    code: object,
    store: Any,
    run_id: str,
    partition: str | None,
    version: int | None,
    *,
    max_cost: float | None = None,
    **options: Any,
) -> LangGraphTarget:
    program, settings = Program(code), settings_from(**options)
    history = History.open(opened(store), run_id, partition, program.hints)
    head = history.latest if version is None else history[version]
    if head is None or not any(slot[0] == "checkpoint" for slot in history.keys_at(head.number)):
        raise UsageError(f"The run {run_id!r} is of {history.graph!r}, and was not made by a LangGraph graph.")
    target = LangGraphTarget(program, Thread(history), settings, max_cost)
    target.is_reopened, target.position.thread.head = True, head.number
    try:
        check_fit(target.position, program, head.number)
    except ReloadError as error:
        target.misfit = error
    target.go_to(head.number, head.branch)
    return target


def _answer(target: LangGraphTarget, resume: object) -> None:
    waiting = target.position.questions
    is_by_id = isinstance(resume, dict) and bool(resume) and resume.keys() <= {each.id for each in waiting}
    answers = resume if isinstance(resume, dict) and is_by_id else {question_meant(waiting, None).id: resume}
    for question, value in answers.items():
        target.adjust(do.Respond(value, question=question))
