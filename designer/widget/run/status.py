"""Where a run stands, in the words and lists that the toolbar and the canvas show."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from designer.debug import Debugger, RecordedTrace
from designer.debug.line import EdgeKey
from designer.engine.trace import NodePath
from designer.widget.previews.inspector import Inspector
from designer.widget.previews.summary import clip
from designer.widget.protocol.run import Action, BatchProgress, EdgeTaken, RunState, Stranded, Trail, Visits
from designer.widget.run.drift import Survey, changed, has_node
from designer.widget.run.session import Session

_TIED_TO_A_THREAD = re.compile(r"same thread|main thread|different (event )?loop|no (current|running) event loop")
_THREAD_HINT = 'Nodes run on a thread of their own. To run them on the kernel\'s, use Designer(..., thread="kernel").'


def run_state(session: Session, now: Survey, values: Inspector, timeline: int) -> RunState:
    debugger, status = session.debugger, session.status
    has_store = session.options.store is not None
    if debugger is None:
        return RunState(actions=["run", "step"], revision=session.revision, timeline=timeline, has_store=has_store)
    stranded = None if status == "running" else _stranded(session, debugger, now)
    last = next(reversed(debugger.traces), None) if status in ("waiting", "finished") else None
    shown = None if last is None or last.frozen_output is None else values.value(last.frozen_output)
    return RunState(
        status=status,
        message=clip("The graph has changed under the run" if stranded else _message(session, debugger), 300),
        actions=_actions(session, debugger, is_stranded=stranded is not None),
        timeline=timeline,
        revision=session.revision,
        steps=len(debugger.timeline),
        node=debugger.path,
        running=debugger.running,
        batches=[BatchProgress(path=path, done=done, total=total) for path, (done, total) in debugger.batches.items()],
        changed=[] if status == "finished" else sorted(changed(session.code, now) | debugger.changed_nodes),
        trail=trail(debugger.visits, debugger.edges_taken),
        question=shown if status == "waiting" else None,
        output=shown if status == "finished" else None,
        failure=_failure(session, debugger) if status == "failed" else None,
        stranded=stranded,
        branch=debugger.branch,
        branches=debugger.branches,
        run_id=debugger.run_id,
        has_store=has_store,
    )


def trail(visits: Mapping[NodePath, int], edges: Mapping[EdgeKey, str]) -> Trail:
    return Trail(
        visits=[Visits(path=path, count=count) for path, count in visits.items()],
        edges=[EdgeTaken(graph=graph, source=a, target=b, why=why or None) for (graph, a, b), why in edges.items()],
    )


def step_of(debugger: Debugger, trace: RecordedTrace) -> int:
    return bisect_left(debugger.timeline.numbers, trace.version)


def _message(session: Session, debugger: Debugger) -> str:
    stop = debugger.stop
    if session.status == "running" or stop is None:
        names = ", ".join(".".join(path) for path in debugger.running[:3])
        if session.is_pausing:
            return f"Pausing after {names}" if names else "Pausing"
        return f"Running {names}".strip()
    return f"Failed at {debugger.node}" if debugger.status == "failed" and debugger.node else stop.message


def _actions(session: Session, debugger: Debugger, *, is_stranded: bool) -> list[Action]:
    status = session.status
    if status == "running":
        return ["restart"] if session.is_pausing else ["pause", "restart"]
    can_move = status != "waiting" and not is_stranded
    is_midway = can_move and not session.is_over
    possible: dict[Action, bool] = {
        "run": can_move,
        "step": can_move,
        "into": is_midway and debugger.can_step_into,
        "out": is_midway and debugger.can_step_out,
        "retry": is_midway and status == "failed",
        "back": bool(debugger.traces),
        "restart": True,
    }
    return [action for action, is_possible in possible.items() if is_possible]


def _failure(session: Session, debugger: Debugger) -> str:
    text = clip(str(debugger.error), 2_000)
    return f"{text}\n{_THREAD_HINT}" if session.options.thread == "worker" and _TIED_TO_A_THREAD.search(text) else text


def _stranded(session: Session, debugger: Debugger, now: Survey) -> Stranded | None:
    path, error = debugger.path, session.stranded
    if error is not None:
        last, message = error.last_valid, str(error)
    elif path is not None and has_node(session.code, path) and not has_node(now, path):
        last = next((trace for trace in reversed(debugger.traces) if has_node(now, trace.path)), None)
        offer = f"It can go on from {last.name!r}." if last else "Restart it."
        message = f"The run is at {debugger.node!r}, which is no longer in the graph. {offer}"
    else:
        return None
    return Stranded(message=clip(message, 2_000), step=None if last is None else step_of(debugger, last))
