"""`run`: one graph, up to its end, or with a store until it waits for an answer."""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, redirect_stdout, suppress
from shlex import quote
from typing import Any

from designer.cli.console import emit, preview, reporting, tell
from designer.cli.options import RunArguments
from designer.engine import Diagram, DiagramSchema
from designer.errors import InputError, UsageError
from designer.files import MOST_FILE_BYTES, decode, parse_json, read_text
from designer.picture.labels import printable
from designer.runs.answer_types import checked_answer, type_name
from designer.runs.question import Question, question_meant
from designer.runs.trace import Trace
from designer.store import Store, open_store
from designer.values.json_text import as_json

NO_INPUT = object()


def _read_input(options: RunArguments) -> object:
    file, text = options.input_file, options.input
    if options.answer is not None:
        if file is not None or text is not None:
            raise UsageError("Give an input or --answer, not both.")
        return _value_of(options.answer, "--answer", options)
    if file is None:
        return NO_INPUT if text is None else _value_of(text, "--input", options)
    if text is not None:
        raise UsageError("Give --input or --input-file, not both.")
    origin = "stdin" if str(file) == "-" else str(file)
    text = decode(sys.stdin.buffer.read(MOST_FILE_BYTES), origin) if str(file) == "-" else read_text(file)
    return text if options.as_text else parse_json(text, origin)


def _value_of(text: str, origin: str, options: RunArguments) -> object:
    """Words stand for themselves, but broken JSON must not pass for words."""
    try:
        return text if options.as_text else parse_json(text, origin)
    except InputError as error:
        if text.lstrip().startswith(("{", "[", '"', "'{", "'[")):
            raise InputError(f"{error} To send it as plain text, add --text.") from None
        return text


def run_graph(get_schema: Callable[[], DiagramSchema], options: RunArguments) -> None:
    with reporting(), ExitStack() as stack:
        if options.store is None and (options.run_id or options.partition):
            raise UsageError("--run-id and --partition name a stored run, so they need --store.")
        is_answer = options.answer is not None
        if is_answer and not options.run_id:
            raise UsageError("--answer is for a stored run that waits, so it needs --store and --run-id.")
        if options.question is not None and not is_answer:
            raise UsageError("--question says which question --answer is for, so it needs --answer.")
        given = _read_input(options)
        state = None if options.state is None else parse_json(options.state, "--state")
        store = None if options.store is None else stack.enter_context(open_store(options.store, create=not is_answer))
        stack.enter_context(redirect_stdout(sys.stderr))  # What the user's code prints must not mix with the JSON.
        schema, run_id = get_schema(), options.run_id
        if is_answer and run_id:
            diagram = schema.resume(store, run_id, options.partition, max_steps=options.max_steps)
        else:
            diagram = schema.create(store, run_id, options.partition, max_steps=options.max_steps, if_exists="resume")
        _show(_first_turn(diagram, given, state, store, options), options)
        while options.store is None and (questions := diagram.questions):
            _ask(diagram, questions[0], options)
            _show(diagram.iterate(), options)
        questions = diagram.questions
    emit(as_json([*map(_listed, questions)] if len(questions) > 1 else diagram.output, indent=2) + "\n")
    again = f"Answer by running again with --run-id {quote(diagram.run_id)} --answer ANSWER"
    if len(questions) > 1:
        tell(f"{len(questions):,} questions are waiting. {again} --question ID, and no --input.", "yellow")
    elif questions:
        tell(f"Waiting at {questions[0].node!r}{_wanted(questions[0])}. {again}, and no --input.", "yellow")
    elif options.store is not None and options.run_id is None:
        tell(f"Saved as run {diagram.run_id}.")


def _first_turn(
    diagram: Diagram, given: object, state: Any, store: Store | None, options: RunArguments
) -> Iterable[Trace]:
    has_input, name = given is not NO_INPUT, f"Run {diagram.run_id!r}"
    flag = "--input" if options.answer is None else "--answer"
    if options.answer is not None and diagram.questions:
        _answer(diagram, _named_question(diagram, options), options.answer, given)
        diagram.supply_state(state)
        return diagram.iterate()
    if diagram.has_next():
        if not has_input:
            return diagram.iterate()
        if store is not None and store.is_running(store.run(diagram.run_id, diagram.partition)):
            raise UsageError(f"{name} is being run by another process, so {flag} was not taken.")
        raise UsageError(
            f"{name} stopped before {diagram.next_node!r}, in the middle of a turn. "
            f"Leave {flag} out to go on from there."
        )
    if options.answer is not None:
        stands = "has finished" if diagram.finished else "has not begun"
        raise UsageError(f"{name} {stands}, and waits for no answer. Nothing was run.")
    if diagram.finished is not None and not has_input:
        return ()
    if store is not None and diagram.finished:
        tell(f"{name} had finished, so this input begins a new turn of it.", "yellow")
    elif store is not None and diagram.finished is None:
        tell(f"Beginning a new run, {diagram.run_id!r}.", "yellow" if options.run_id else "dim")
    return diagram.run(given if has_input else None, state)


def _show(traces: Iterable[Trace], options: RunArguments) -> None:
    for trace in traces:
        if not options.quiet and trace.node_func is not None:
            output = preview(trace.output)
            tell(f"{printable(trace.name)}  {trace.duration.total_seconds() * 1000:,.0f} ms  {output}", "dim")


def _named_question(diagram: Diagram, options: RunArguments) -> Question:
    try:
        return question_meant(diagram.questions, options.question)
    except UsageError as error:
        raise UsageError(f"{error} Name one with --question ID.") from None


def _answer(diagram: Diagram, question: Question, text: str, value: object) -> None:
    """`value` is what the text means as JSON. A question that wants text gets 1999 as it was typed."""
    try:
        checked_answer(value, question.type)
    except UsageError:
        with suppress(UsageError):
            checked_answer(text, question.type)
            value = text
    diagram.answer(value, question)


def _listed(question: Question) -> dict[str, object]:
    wanted = None if question.type is None else type_name(question.type)
    return {"id": question.id, "node": question.node, "value": question.value, "type": wanted}


def _wanted(question: Question) -> str:
    return "" if question.type is None else f" ({type_name(question.type)})"


def _ask(diagram: Diagram, question: Question, options: RunArguments) -> None:
    tell(question.value if isinstance(question.value, str) else as_json(question.value, indent=2))
    while True:
        print(f"{printable(str(question.address))}{_wanted(question)}> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            tell("")
        if not line:
            raise UsageError(
                f"{question.node!r} waits for an answer, and stdin has none. "
                "Run on a terminal, pipe in a line for each answer, or use --store to answer later."
            )
        text = line.rstrip("\r\n")
        try:
            return _answer(diagram, question, text, _value_of(text, "The answer", options))
        except ValueError as error:
            if not sys.stdin.isatty():
                raise
            tell(str(error), "red")
