"""The checking side: start the other process, wait for it, and end it with whatever it has started."""

import ast
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from time import monotonic
from typing import IO

from designer.debug import Debugger
from designer.errors import ExportError
from designer.export.checking.messages import Checked, Job
from designer.export.checking.process_tree import end_tree
from designer.export.live import defining_file
from designer.export.python import Exported, to_module
from designer.export.recorded import RecordedRun
from designer.keys import redacted

_POLL_SECONDS = 0.05
_LAST_BYTES = 1500


def check(debugger: Debugger, module: Exported | None = None, *, timeout: float | None = None) -> Checked:
    """Run the exported module in a new process, and compare what it does with the debugger's current branch.

    The models' replies and the people's answers are replayed. **All other code really runs**, with its effects.
    `module` is by default what `to_module` gives. The process is ended after `timeout` seconds, or on Ctrl-C.
    """
    run, file = RecordedRun(debugger), defining_file(debugger.schema.graph)
    return Check(run, module or to_module(debugger.schema), file.parent if file else Path(), Path()).run(timeout)


class Check:
    """One check. `run` blocks, and `cancel` may be called from another thread."""

    def __init__(self, run: RecordedRun, module: Exported, folder: Path, cwd: Path) -> None:
        """The module is run as if it had been saved in `folder`."""
        self._cwd, self._cancelled = cwd, Event()
        self._notes = [*run.warnings, *(f"Left out: {each}." for each in run.not_compared)]
        self._job = Job(
            text=module.text,
            path=str(folder.absolute() / module.filename),
            graph=_graph_of(module),
            moves=run.moves,
            expected=run.expected,
            modules=sorted(run.writer.modules),
            classes={each.__name__: each.__module__ for each in run.writer.classes},
            model_calls=run.model_calls,
            typed=run.typed,
            steps=run.path,
            is_parallel=run.is_parallel,
        )

    def cancel(self) -> None:
        self._cancelled.set()

    def run(self, timeout: float | None = None) -> Checked:
        # Files, since a pipe stays open for as long as anything that the user's code has started.
        with TemporaryFile() as messages, TemporaryFile() as printed:
            end_of_job = messages.write(pickle.dumps(self._job))
            messages.seek(0)
            command = [sys.executable, "-P", "-u", "-m", "designer.export.checking.replaying"]
            with subprocess.Popen(
                [*command, str(os.getpid())],
                cwd=self._cwd,
                stdin=messages,
                stdout=printed,
                stderr=printed,
                start_new_session=True,
            ) as process:
                try:
                    why_stopped = self._wait(process, timeout)
                finally:
                    end_tree(process.pid)
            if why_stopped:
                return Checked(error=why_stopped)
            messages.seek(end_of_job)
            if found := messages.read():
                checked: Checked = pickle.loads(found)
                return replace(checked, notes=self._notes)
            return Checked(error=f"The process ended early, with status {process.returncode}.\n{_end_of(printed)}")

    def _wait(self, process: subprocess.Popen[bytes], timeout: float | None) -> str | None:
        """Why it is to be stopped, unless it has ended."""
        started = monotonic()
        while process.poll() is None:
            if self._cancelled.wait(_POLL_SECONDS):
                return "The check was cancelled."
            if timeout is not None and monotonic() - started > timeout:
                return f"The check was stopped after {timeout:g} s."
        return None


def _graph_of(module: Exported) -> str:
    """The expression that the module's `main` runs."""
    match ast.parse(module.text).body if module.filename.endswith(".py") else []:
        case [*_, ast.FunctionDef(body=[*_, ast.Expr(ast.Call(args=[graph, *_]))]), ast.If()]:
            return ast.unparse(graph)
    raise ExportError(f"{module.filename} cannot be checked. Pass what to_module gives.")


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
    return redacted(file.read().decode(errors="replace").strip())
