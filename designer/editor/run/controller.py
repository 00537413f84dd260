"""Join one widget to its session: the page's requests go in, and topics come out."""

from collections.abc import Callable
from typing import Any, TypeVar

from designer.debug import Debugger, looking
from designer.debug import commands as do
from designer.editor.channel import Channel
from designer.editor.document import Document
from designer.editor.previews.inspector import ValueHandles
from designer.editor.protocol import PageRequest, conversation, history, inside, run, values
from designer.editor.protocol.spending import SetMaxCost
from designer.editor.run import answers, line_stops, listings, paying, stops
from designer.editor.run.conversation_pane import ConversationPane
from designer.editor.run.inside import InsideRequests, move_by_line
from designer.editor.run.node_code import NodeCodes, node_codes
from designer.editor.run.panes import RunPanes
from designer.editor.run.session import RunOptions, Session
from designer.editor.run.status import run_state
from designer.editor.run.stored_runs import StoredRuns
from designer.editor.run.value_requests import ValueRequests
from designer.editor.workspace.foreign import ForeignGraph
from designer.graph.ports import Ports
from designer.host import Host
from designer.runs.address import NodePath

_R = TypeVar("_R", bound=PageRequest[Any])
_MOVES: dict[run.Action, do.Move] = {
    "run": do.Continue(),
    "step": do.StepOver(),
    "into": do.StepInto(),
    "out": do.StepOut(),
}
_OF_THE_RUN = (run.RunState, run.BreakpointList, inside.InsideNode, inside.LineBreakpoints)

_EditorKey = tuple[Host, str | None, object]
_left_behind: dict[_EditorKey, Session] = {}
"""The sessions of replaced widgets, by cell and graph, until the cell's new widget takes them."""


def _inherited(key: _EditorKey, document: Document) -> Session | None:
    """The session that this cell had for the same graph, which is known by its variable or else by its name."""
    namesakes = (
        each
        for each, session in _left_behind.items()
        if each[:2] == key[:2] and session.document.root.graph.name == document.root.graph.name
    )
    return _left_behind.pop(key if key in _left_behind else next(namesakes, key), None)


class RunController:
    def __init__(self, channel: Channel, document: Document, host: Host, options: RunOptions) -> None:
        cell = host.running_cell
        self._key = (host, cell and cell.id, document.key)
        self._channel, self._document = channel, document
        self.session = session = _inherited(self._key, document) or Session(document, host, options)
        session.hand_to(document, options)
        session.on_change = lambda: channel.touch(*_OF_THE_RUN)
        self._values = ValueHandles()
        self._panes = RunPanes(session, self._values, self._code_now)
        self._node_codes: NodeCodes | None = None
        self._timeline: tuple[int, object] = (0, None)
        document.subscribe(self._on_document_change)
        document.renames = session.renames  # They outlive a re-run of the editor's cell.
        self._stop_hearing = host.on_interrupt(self._interrupted)
        self._host = host
        self._serve()
        self._serve_inside()

    @property
    def debugger(self) -> Debugger:
        with self.session.lock:
            return (self.session.run or self.session.restart()).debugger

    def show_beside(self, debugger: Debugger, input: object) -> None:
        """Show another run of the graph, under the same breakpoints. Restart then takes `input`."""
        session = self.session
        with session.lock:
            debugger.breakpoints = session.breakpoints
            session.hand_to(self._document, session.options._replace(input=input))
            session.take_over(debugger)
        self._channel.touch(run.RunInputs)

    def input_of(self, path: NodePath) -> Ports:
        with self.session.lock:
            return {} if self.session.driver is None else self._panes.input_of(path)

    def close(self, *, is_replaced: bool) -> None:
        self.session.on_change = None
        self._stop_hearing()
        if not is_replaced or self._key in _left_behind:
            self.session.end()
            return

        def pause_if_unseen() -> None:
            stop_watching()
            if not self.session.is_displayed:
                self._interrupted()

        self.session.is_displayed = False
        _left_behind[self._key] = self.session
        stop_watching = self._host.after_cell(pause_if_unseen)

    def _interrupted(self) -> None:
        with self.session.lock:
            self.session.pause()

    def _serve(self) -> None:
        session, panes, channel, handle = self.session, self._panes, self._channel, self._handle
        edits = ValueRequests(session, self._values)
        channel.provide(run.RunState, self._run_state)
        channel.provide(run.BreakpointList, lambda: stops.listed(session, self._code_now()))
        channel.provide(run.RunInputs, lambda: session.inputs.topic())

        handle(run.Control, self._control)
        handle(run.RunTo, lambda request: session.go(do.RunUntil(request.path)))
        handle(SetMaxCost, lambda request: paying.set_max_cost(session, request), changes=True)
        handle(run.ShowRun, lambda request: session.show(request.number))
        handle(run.ForgetRuns, lambda _: session.forget_earlier())
        handle(run.Answer, lambda request: answers.answer(session, request))
        handle(run.SetInputs, lambda request: session.inputs.keep(request.input, request.state))
        handle(run.Interpret, lambda request: answers.interpret(session, request))

        handle(run.AddBreakpoint, lambda request: stops.add(session, self._code_now(), request), changes=True)
        handle(run.EnableBreakpoint, lambda request: stops.enable(session, request), changes=True)
        handle(run.RemoveBreakpoints, lambda request: stops.remove(session, request), changes=True)

        channel.handle(run.ListRuns, StoredRuns(session).rows)
        handle(run.OpenRun, lambda request: session.open(request.run_id, request.partition))
        handle(run.RefreshRun, self._refresh)

        handle(history.ReadTrace, panes.page)
        handle(history.ReadStep, panes.detail)
        handle(conversation.ReadConversation, ConversationPane(session).page)
        handle(history.ReadMoment, panes.moment)
        handle(history.Compare, panes.comparison)
        handle(history.Evaluate, edits.evaluate)
        handle(history.EditState, edits.edit_state)
        handle(history.EditInput, edits.edit_input)
        handle(conversation.ReadPausedToolCall, edits.paused_tool_call)
        handle(conversation.EditToolCall, edits.edit_tool_call)
        handle(history.EditOutput, edits.edit_output)
        handle(history.Rewind, self._rewind)
        handle(history.Checkout, lambda request: session.jump(do.SwitchBranch(request.branch)))

        channel.handle(values.ReadValue, lambda request: self._values.contents(request.handle, request.offset))
        channel.handle(values.ReadEditable, edits.editable)
        channel.handle(values.ReadDifference, lambda request: self._values.difference(request.left, request.right))
        channel.handle(values.SendToNotebook, edits.send_to_notebook)

    def _serve_inside(self) -> None:
        session, handle = self.session, self._handle
        frames = InsideRequests(session, self._values)
        self._channel.provide(inside.InsideNode, frames.topic)
        self._channel.provide(inside.LineBreakpoints, lambda: line_stops.listed(session))
        handle(inside.ReadSource, lambda request: listings.read(session, request))
        handle(inside.ReadLocals, frames.locals)
        handle(inside.EvaluateInFrame, frames.evaluate)
        handle(inside.AnswerPrompt, frames.answer)
        handle(inside.BreakAtLine, lambda request: line_stops.add(session, request), changes=True)
        handle(inside.SetLineCondition, lambda request: line_stops.set_condition(session, request), changes=True)

    def _handle(self, kind: type[_R], handler: Callable[[_R], object], *, changes: bool = False) -> None:
        def locked(request: _R) -> object:
            with self.session.lock:
                reply = handler(request)
            if changes:
                self.session.changed()
            return reply

        self._channel.handle(kind, locked)

    def _on_document_change(self) -> None:
        self._node_codes = None
        if (shown := self.session.run) is not None:
            shown.lost = None
        self._channel.touch(*_OF_THE_RUN, run.RunInputs)

    def _code_now(self) -> NodeCodes:
        with self._document.lock:
            if self._node_codes is None:
                self._node_codes = node_codes(self._document.graphs, self._document.root)
                stops.follow_renames(self.session, self._node_codes)
            return self._node_codes

    def _run_state(self) -> run.RunState:
        with self.session.lock:
            driver = self.session.driver
            numbers = driver and driver.run.timeline.numbers
            if numbers is not self._timeline[1]:
                self._timeline = (self.session.revision, numbers)
            if driver is not None and isinstance(root := self._document.root, ForeignGraph):
                with self._document.lock:
                    root.draw_edges_taken(looking.edges_taken(driver))
            return run_state(self.session, self._code_now(), self._values, self._timeline[0])

    def _control(self, request: run.Control) -> None:
        session = self.session
        self._code_now()
        if request.action == "pause":
            session.pause()
        elif request.action == "abandon":
            session.shown().abandon()
        elif request.action == "restart":
            session.restart()
        elif request.action == "back":
            session.go_back()
        elif not (request.midway and session.is_over):
            session.go(self._move_for(request))

    def _move_for(self, request: run.Control) -> do.Move:
        if request.action == "retry":
            return paying.retry(self.session, self._code_now(), request.reuse)
        return move_by_line(self.session, request.action) or _MOVES[request.action]

    def _refresh(self, _: run.RefreshRun) -> None:
        if self.session.status != "running":
            self.session.existing().perform(do.Refresh())

    def _rewind(self, request: history.Rewind) -> None:
        session = self.session
        lost = self._run_state().lost
        if lost is not None and lost.step == request.step - 1:
            session.catch_up(after=session.step_at(request.step - 1), branch=request.branch)
        else:
            session.jump(do.RewindTo(session.step_at(request.step), request.branch, reuse=request.reuse))
