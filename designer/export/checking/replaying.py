"""The process that a check starts: ``replaying PARENT_PID``. It leads a process group of its own.

Its input is a file that holds the job, and it adds the result to that. Windows hands down only the standard streams.
"""

import __future__

import ast
import linecache
import os
import pickle
import sys
from collections.abc import Iterator
from importlib import import_module
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from threading import Thread
from traceback import extract_tb
from types import ModuleType
from typing import Any

from designer.chat import offline
from designer.chat.calls import Exchange
from designer.chat.stand_ins import StandIn
from designer.errors import describe
from designer.export.checking.comparing import path_differences, value_differences
from designer.export.checking.messages import Checked, Job
from designer.export.checking.process_tree import end_tree, wait_for_end_of
from designer.keys import redacted

_MOST_EXTRA_STEPS = 100
"""A run that has left the recorded path may never end."""


class _Asked(StandIn):
    """Notes which models are asked, and answers for none."""

    source = "replayed"

    def __init__(self) -> None:
        self.models: list[str] = []

    def answer(self, exchange: Exchange) -> None:
        self.models.append(exchange.request["model"])


class _Replaying:
    def __init__(self, job: Job) -> None:
        self._job, self._path = job, Path(job.path)
        self._module = ModuleType(self._path.stem)
        self._calls_on_import: list[str] = []
        self._differences: dict[str, list[str]] = {}

    def checked(self) -> Checked:
        error, stage = None, "Importing the module"
        try:
            with offline():
                self._import()
            stage = "Running the module"
            self._repeat()
        except BaseException as raised:
            account = describe(raised).replace(self._job.path, self._path.name)
            error = redacted(f"{stage} failed{self._place_of(raised)}. {account}")
        return Checked(self._differences, self._calls_on_import, error)

    def _import(self) -> None:
        """A statement at a time, so as to go on past one whose model request was held back."""
        text, file = self._job.text, self._job.path
        self._module.__file__ = file
        sys.modules[self._module.__name__] = self._module
        sys.path.insert(0, str(self._path.parent))
        sys.argv = [file]
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        flags = compile(text, file, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
        for statement in ast.parse(text).body:
            with _Asked() as asked:
                try:
                    exec(compile(ast.Module([statement], []), file, "exec", flags, True), vars(self._module))
                except Exception:
                    if not asked.models:
                        raise
            code = redacted(linecache.getline(file, statement.lineno).strip())
            self._calls_on_import += [
                f"Line {statement.lineno} calls the model {model!r} on import: {code}\nThe check sent no request."
                for model in dict.fromkeys(asked.models)
            ]

    def _repeat(self) -> None:
        job, path = self._job, list[str]()
        names = {name.partition(".")[0]: __import__(name) for name in job.modules} | dict(self._classes())
        most = len(job.steps) + _MOST_EXTRA_STEPS
        with offline(job.model_calls, job.typed):
            names["diagram"] = eval(job.graph, vars(self._module))()
            try:
                for move in job.moves:
                    for trace in islice(eval(move.code, names) or (), most):
                        path.append(trace.name)
                    if len(path) >= most:
                        raise RuntimeError(f"It was stopped after {most} steps. The recorded run had {len(job.steps)}.")
            finally:
                self._differences["path"] = path_differences(job.steps, path, in_any_order=job.is_parallel)
        for each in job.expected:
            found = value_differences(each.title, eval(each.value, names), eval(each.subject, names))
            # That a run has finished says nothing of an output that could not be compared.
            if found or each.subject != "diagram.finished":
                self._differences.setdefault(each.part, []).extend(found)

    def _classes(self) -> Iterator[tuple[str, Any]]:
        for name, module in self._job.classes.items():
            is_own = module == "__main__" or getattr(vars(self._module).get(name), "__module__", "") == self._path.stem
            yield name, getattr(self._module if is_own else import_module(module), name)

    def _place_of(self, error: BaseException | None) -> str:
        place = ""
        while error is not None:
            lines = [each.lineno for each in extract_tb(error.__traceback__) if each.filename == self._job.path]
            place, error = f" at line {lines[-1]}" if lines else place, error.__cause__
        return place


def _end_with(parent: int) -> None:
    """A kernel that is killed cannot end its check."""
    wait_for_end_of(parent)
    end_tree(os.getpid())


def main(parent: int) -> None:
    Thread(target=_end_with, args=[parent], daemon=True).start()
    for stream in (sys.stdout, sys.stderr):  # A notebook can print any character, and Windows' code pages cannot.
        assert isinstance(stream, TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with open(os.dup(0), "r+b") as messages, open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        pickle.dump(_Replaying(pickle.loads(messages.read())).checked(), messages)
    os._exit(0)  # A thread that the user's code has left running would hold up an ordinary exit.


if __name__ == "__main__":
    main(int(sys.argv[1]))
