"""The questions that an instance waits on, and how an answer reaches the task that asked.

A break that nothing runs beside ends its turn, and its answer begins the next. Any other question leaves the turn open.
"""

from collections.abc import Iterable

from designer.engine.asking import Answered
from designer.engine.cursor import Cursor
from designer.engine.instance import Instance, Turn
from designer.engine.tasks import Task
from designer.graph.ports import as_ports
from designer.runs.address import Address
from designer.runs.question import Question, question_meant
from designer.values.copying import copy_value


def waiting_questions(root: Instance, cursor: Cursor | None) -> list[Question]:
    """In declared order. None of the user's code is run."""
    if cursor is not None and not cursor.is_over:
        return [_question_of(root, task) for task in sorted(cursor.waiting.copy(), key=_declared_place)]
    path = tuple(each.turn.start for _, each in root.lasting() if each.turn.start is not None)
    return [Question(_next_id(root, Address.of(path)), Address.of(path), root.turn.output)] if path else []


def question_named(root: Instance, cursor: Cursor | None, named: Question | str | None) -> Question:
    """The one that an answer is for. With an id that waits, the others are not looked at."""
    wanted = named.id if isinstance(named, Question) else named
    task = cursor.waiting_task(wanted.rpartition(":")[0]) if cursor is not None and isinstance(wanted, str) else None
    if task is not None and (question := _question_of(root, task)).id == wanted:
        return question
    return question_meant(waiting_questions(root, cursor), named)


def first_question(root: Instance, cursor: Cursor) -> Question:
    return _question_of(root, min(cursor.waiting.copy(), key=_declared_place))


def close_questions(root: Instance, questions: Iterable[Question]) -> None:
    """Use up their ids, so that an answer which comes late or twice cannot reach a later question."""
    for name in (str(question.address) for question in questions):
        root.questions_closed[name] = root.questions_closed.get(name, 0) + 1


def give_answer(cursor: Cursor, question: Question, value: object) -> None:
    task = cursor.waiting_task(str(question.address))
    assert task is not None and task.inquiry is not None
    if task.inquiry.is_break:
        # An item of a batch has what its node reads from the state among its own ports.
        from_state = set(task.node.facts.state_ports).difference(task.node.for_each)
        read = {port: each for port, each in (task.given or {}).items() if port in from_state}
        task.given, task.via, task.value = as_ports(value) | read, None, None
        if task.frame.parent is not None:  # As if the break had ended the turn of its own graph.
            cursor.inner_turns.pop(task.frame.instance, None)
            task.frame.instance.turn = Turn(None, question.value, False)
    else:
        task.inquiry.answers.append(Answered(question.value, copy_value(value)))
    close_questions(cursor.frame.instance, [question])
    cursor.wake(task)


def _question_of(root: Instance, task: Task) -> Question:
    assert task.inquiry is not None
    address = task.address
    return Question(_next_id(root, address), address, task.inquiry.question, task.inquiry.wanted)


def _next_id(root: Instance, address: Address) -> str:
    return f"{address}:{root.questions_closed.get(str(address), 0) + 1}"


def _declared_place(task: Task) -> list[tuple[int, ...]]:
    """Unlike a task's rank, which a debugger may have changed."""
    around = [each for each in (task, *task.ancestors()) if each.items is None]
    return [(*each.node.rank, each.index or 0) for each in reversed(around)]
