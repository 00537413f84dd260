"""A run that stands inside a node, or has failed there: its frames, their variables, and what it asks."""

import linecache
from collections.abc import Hashable, Iterator

from designer.debug import commands as do
from designer.debug import looking
from designer.debug.breakpoints import Stop
from designer.debug.driver import Driver
from designer.debug.expressions import used_names
from designer.debug.frames import Frame
from designer.debug.functions import functions_behind
from designer.debug.prompts import Prompt
from designer.editor.previews.inspector import ValueHandles, freeze
from designer.editor.previews.summary import clip, printable
from designer.editor.protocol.inside import AnswerPrompt, EvaluateInFrame, FrameRow, InsideNode, LinePrompt, ReadLocals
from designer.editor.protocol.run import Action
from designer.editor.protocol.values import NamedValue, Value
from designer.editor.run import inputs, notes
from designer.editor.run.listings import label_of, name_of
from designer.editor.run.session import Session
from designer.errors import UsageError, and_more
from designer.state.context import Context
from designer.state.model import values_by_key
from designer.values.frozen import Frozen

Variables = dict[Hashable, dict[str, Frozen]]
"""By the call and the frame that they are in."""


class InsideRequests:
    """Hold the session's lock for a request. The page names the stop that it saw, so a late request meets no other."""

    def __init__(self, session: Session, values: ValueHandles) -> None:
        self._session, self._lasting = session, values
        self._values = values.renew_passing(session.passwords)
        self._stop: Stop | None = None
        self._stops = 0
        self._seen: Variables = {}
        self._seen_before: Variables = {}

    def topic(self) -> InsideNode:
        with self._session.lock:
            driver = self._at_stop()
            if driver is None:
                return InsideNode(stop=self._stops)
            return InsideNode(
                frames=[self._row(each) for each in driver.frames],
                is_held=driver.held is not None,
                stop=self._stops,
                error=clip(driver.stop.message, 500) if driver.stop and driver.status == "failed" else None,
                prompt=_prompt(driver),
                others=_others(driver),
            )

    def locals(self, request: ReadLocals) -> list[NamedValue]:
        """Those that have changed since the last stop in the same frame are marked."""
        driver = self._still_at(request.stop)
        frame = _frame_at(driver, request.frame)
        key = (driver.held and driver.held.address, request.frame, frame.code)
        now = self._seen[key] = {name: freeze(value) for name, value in _variables(frame)}
        before = self._seen_before.get(key, now)
        return [self._values.changed_entry(name, before.get(name), value) for name, value in now.items()]

    def evaluate(self, request: EvaluateInFrame) -> Value:
        driver = self._still_at(request.stop)
        with inputs.evaluating(request.expression, driver.names):
            names = _names_of_the_run(driver, request.expression, _frame_at(driver, request.frame))
            return self._values.value(freeze(looking.evaluate_in(driver, request.expression, request.frame, names)))

    def answer(self, request: AnswerPrompt) -> None:
        if (prompt := _prompt(self._still_at(request.stop))) is None:
            raise UsageError("Nothing is being asked.")
        if prompt.is_secret and request.text:
            self._session.passwords.add(request.text)
        self._session.perform(do.Respond(request.text))

    def _at_stop(self) -> Driver | None:
        """The driver, if it is inside a node. What was shown of an earlier stop is let go."""
        driver, is_moving = self._session.driver, self._session.status == "running"
        if driver is not None and (is_moving or not (driver.held or driver.frames)):
            driver = None
        if (stop := driver.stop if driver else None) is not self._stop:
            self._stop, self._stops = stop, self._stops + 1
            self._values = self._lasting.renew_passing(self._session.passwords)
            self._seen, self._seen_before = {}, self._seen or self._seen_before
        if not is_moving and not (driver and driver.held):
            self._seen_before = {}
        return driver

    def _still_at(self, stop: int) -> Driver:
        driver = self._at_stop()
        if driver is None or stop != self._stops:
            raise UsageError("The run has moved on since.")
        return driver

    def _row(self, frame: Frame) -> FrameRow:
        return FrameRow(
            function=name_of(frame.code),
            file=frame.file,
            label=label_of(self._session.document.workspace.host, frame.file),
            line=frame.line,
            text=clip(linecache.getline(frame.file, frame.line).strip(), 200),
        )


def has_lines_ahead(driver: Driver) -> bool:
    """Whether the next call is of the user's own code, which Into can enter."""
    call = driver.position.next_call
    if call is None or call.stage != "ready" or looking.can_step_into(driver):
        return False
    return bool(functions_behind(driver.position.function_at(call.address.path)))


def move_by_line(session: Session, action: Action) -> do.StepLine | None:
    """What a step button means inside a node, or on the way into one. None where it has its usual meaning."""
    if session.is_over or action not in ("step", "into"):
        return None
    driver = session.existing()
    if driver.held is None and not (action == "into" and has_lines_ahead(driver)):
        return None
    if why_not := session.why_no_line_stops:
        raise UsageError(why_not)
    return do.StepLine(into=action == "into")


def _variables(frame: Frame) -> Iterator[tuple[str, object]]:
    """Of a Context, only its state is of interest."""
    for name, value in frame.locals.items():
        yield (f"{name}.state", value.owner.state) if type(value) is Context else (name, value)


def _frame_at(driver: Driver, index: int) -> Frame:
    if not 0 <= index < len(driver.frames):
        raise UsageError(f"There is no frame {index}.")
    return driver.frames[index]


def _prompt(driver: Driver) -> LinePrompt | None:
    held = driver.held
    if held is None or not isinstance(held.subject, Prompt):
        return None
    calls = (each for each in driver.position.running if each.address == held.address)
    printed = "".join(part.text for call in calls for part in notes.printed(call.notes))
    return LinePrompt(text=printable(held.subject.text), is_secret=held.subject.is_secret, printed=printed)


def _others(driver: Driver) -> str | None:
    if (held := driver.held) is None:
        return None
    begun = [str(each.address) for each in driver.position.running if each.address != held.address]
    if begun:
        names = ", ".join(begun[:3]) + and_more(len(begun), 3)
        return f"Also under way: {names}. No call starts or ends until this one goes on."
    is_alone = all(each == held.address for each in driver.position.ready)
    return None if is_alone else "The other branches wait until this call goes on."


def _names_of_the_run(driver: Driver, expression: str, frame: Frame) -> dict[str, object]:
    """What the State pane's box knows between nodes, such as `state`, unless the frame has a use for the name."""
    state = driver.position.state(*looking.locate(driver))
    wanted = used_names(expression) & {"state", "input", "output", "visit", *values_by_key(state)}
    return {name: looking.evaluate(driver, name) for name in wanted - frame.globals.keys() - frame.locals.keys()}
