"""``%%designer``, ``%designer`` and ``%designer_write``.

A ``%%designer`` cell is not handed to a function as a string. It is rewritten and then runs as any cell does, so
top-level ``await``, other magics, tracebacks and line numbers all work in it.
"""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, no_var_expand

from designer.debug import Debugger
from designer.dsl import deferred_checks
from designer.editor.workspace.buffers import CellBuffer
from designer.editor.workspace.rebuilding import expire, fresh_schema
from designer.editor.workspace.workspace import workspace_of
from designer.engine import DiagramSchema
from designer.graph import EdgeSyntaxError, GraphError
from designer.source import NewGraph, SetValidate, UseStarter, parse
from designer.source.namespace import as_schema
from designer.source.starters import STARTERS
from designer.widget.designer import Designer
from kernel_ext.host import host_for

_SELF = "get_ipython().magics_manager.registry['DesignerMagics']"
_CELL_MAGIC = re.compile(r"%%designer(?:[ \t]+(.*?))?\s*")
_BLANK_MAGIC = re.compile(r"^%designer\b.*$", re.MULTILINE)


def install(shell: Any) -> None:
    host_for(shell)
    if _rewrite_first_line not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_rewrite_first_line)
        shell.ast_transformers.append(_CellRewriter())
    shell.register_magics(DesignerMagics)


def _rewrite_first_line(lines: list[str]) -> list[str]:
    found = _CELL_MAGIC.fullmatch(lines[0]) if lines else None
    return [f"{_SELF}.show_cell(lambda: {_SELF}.arguments({_code(found[1] or '')}))\n", *lines[1:]] if found else lines


def _code(line: str) -> str:
    """A magic's arguments, without a comment after them."""
    try:
        call = ast.parse(f"f({line}\n)", mode="eval").body
    except SyntaxError:
        return line
    return ast.unparse(call)[2:-1]


class _CellRewriter:
    """Moves the rewritten first line to the end, where it is the cell's result, and lets graphs be unfinished."""

    def visit(self, module: ast.Module) -> ast.Module:
        first, *rest = module.body or [ast.Pass()]
        if not (isinstance(first, ast.Expr) and ast.unparse(first).startswith(f"{_SELF}.show_cell(")):
            return module
        module.body = [*map(self._lenient, rest), first]
        return module

    def _lenient(self, statement: ast.stmt) -> ast.stmt:
        if isinstance(statement, ast.Expr | ast.Import | ast.ImportFrom):
            return statement
        line = statement.lineno if isinstance(statement, ast.With) else None
        wrapper = ast.parse(f"with {_SELF}.unfinished({line}): pass").body[0]
        assert isinstance(wrapper, ast.With)
        for node in ast.walk(wrapper):
            ast.copy_location(node, statement)
        wrapper.body = [statement]
        return wrapper


@magics_class
class DesignerMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._host = host_for(shell)
        self._workspace = workspace_of(self._host)
        self._unfinished: set[str | None] = set()
        self._host.before_cell(lambda _cell: self._unfinished.clear())

    @no_var_expand
    @cell_magic("designer")  # type: ignore[arg-type]
    def designer_cell(self, line: str, cell: str) -> None:
        """Run a cell that defines a graph, and open that graph in the editor, even if it is unfinished.

        The line takes the arguments of `Designer`. If it names no graph, the cell's last one is opened.

        %%designer
        %%designer Support, input="My kettle broke"
        """
        self.shell.run_cell(f"%%designer {line}\n{cell}").raise_error()

    @no_var_expand
    @line_magic("designer")  # type: ignore[arg-type]
    def designer_line(self, line: str) -> Designer:
        """Open a graph in the editor. The line takes the arguments of `Designer`.

        %designer                                   Write a blank graph into this cell.
        %designer router                            Write a starting graph: router, approval or review.
        %designer Support, input="My kettle broke"  Open a graph that is already defined.
        %designer "agent.py"                        Open the last graph in a file.
        """
        starter, arguments = self._split_starter(_code(line))
        try:
            code = compile(f"{_SELF}.arguments({arguments})", "<%designer>", "eval")
        except SyntaxError:
            raise UsageError(f"%designer takes the arguments of Designer(...), and {line!r} is not Python.") from None
        positional, options = eval(code, self.shell.user_ns)
        if not positional:
            return self._show_new(starter, arguments, options)
        if starter:
            raise UsageError(f"After {starter}, %designer takes only keywords, as in `%designer {starter}, input=...`.")
        is_path = isinstance(positional[0], str) or hasattr(type(positional[0]), "__fspath__")
        return (Designer.open if is_path else Designer)(*positional, **options)

    @line_magic
    def designer_write(self, line: str) -> None:
        """Replace this cell with edits that the editor could not write to the graph's own cell.

        If several cells have such edits, it lists them, each with a number to give, as in `%designer_write 2`.
        """
        with self._workspace.lock:
            waiting = {str(each.id): each for each in self._workspace.texts.cells if not each.is_written}
            if not waiting:
                raise UsageError("Every edit is already in its cell.")
            if line.strip() not in waiting and (line.strip() or len(waiting) > 1):
                options = ", ".join(f"`%designer_write {id}` for {each.label}" for id, each in waiting.items())
                raise UsageError(f"Say which edits to write: {options}.")
            self.shell.set_next_input(waiting.get(line.strip(), next(iter(waiting.values()))).text, replace=True)

    def arguments(self, *positional: object, **options: object) -> tuple[tuple[object, ...], dict[str, object]]:
        return positional, options

    @contextmanager
    def unfinished(self, line: int | None) -> Iterator[None]:
        """Let the graph at this line fail in the ways that the Problems pane reports, so that it still opens."""
        try:
            with deferred_checks():
                yield
        except (NameError, GraphError, EdgeSyntaxError) as error:
            text = self._cell().text
            dropped = len(re.findall("\n", text[: text.index("%%designer")]))
            block = next((each for each in parse(text).graphs if line == each.line - dropped), None)
            if block is None or (isinstance(error, NameError) and error.name in ("Define", "V", "E", "Scope")):
                raise
            self._unfinished.add(block.variable)

    def show_cell(self, arguments: Any) -> Designer:
        positional, options = arguments()
        with self._workspace.lock:
            buffer = self._cell()
            blocks = [block for block in parse(buffer.text).graphs if block.function is None]
            for variable in self._unfinished:
                graph = self._workspace.graphs.in_text(buffer, variable)
                graph.adopt(as_schema(self.shell.user_ns.get(variable)), buffer.text, finished=False)
                expire(self._workspace.graphs, graph)
            if positional:
                return Designer(*positional, **options)
            if not blocks or blocks[-1].variable is None:
                raise UsageError("%%designer needs a `with Define(...) as Name:` block. %designer writes a blank one.")
            variable = blocks[-1].variable
            if variable in self._unfinished:
                return Designer(self._workspace.graphs.in_text(buffer, variable), **options)
        return Designer(eval(variable, self.shell.user_ns), **options)

    def _cell(self) -> CellBuffer:
        cell = self._host.running_cell
        if cell is None:
            raise UsageError("The designer magics work only in a cell that is running.")
        with self._workspace.lock:
            return self._workspace.texts.of_cell(cell)

    def _split_starter(self, arguments: str) -> tuple[str | None, str]:
        """A variable that holds something to open goes before a starting graph of the same name."""
        first, _, rest = arguments.partition(",")
        can_open = isinstance(self.shell.user_ns.get(first), DiagramSchema | Debugger | str | os.PathLike)
        return (first, rest.strip()) if first in STARTERS and not can_open else (None, arguments)

    def _show_new(self, starter: str | None, arguments: str, options: dict[str, Any]) -> Designer:
        names = (f"Agent{number if number > 1 else ''}" for number in count(1))
        variable = next(name for name in names if name not in self.shell.user_ns)
        graph_text = parse("").apply(NewGraph(variable=variable)).text.strip()
        with self._workspace.lock:
            buffer = self._cell()
            magic = _BLANK_MAGIC.search(buffer.text)
            if magic is None:
                raise UsageError("Put %designer on a line of its own, with no indentation.")
            before, after = buffer.text[: magic.start()], buffer.text[magic.end() :]
            if before.strip() or after.strip():
                graph_text = parse(graph_text).apply(SetValidate(enabled=False)).text
                text = f"{before}{graph_text}\n\n%designer {', '.join(filter(None, [variable, arguments]))}{after}"
            else:
                text = f"{f'%%designer {arguments}'.strip()}\n{graph_text}"
            buffer.write(text)
            graph = self._workspace.graphs.in_text(buffer, variable)
            graph.note(unchecked=not graph.defers_checks)
        self.shell.set_next_input(text, replace=True)
        fresh_schema(self._workspace.graphs, graph)
        designer = Designer(graph, **options)
        if starter:  # As an edit, so that it can be undone.
            designer.edit(UseStarter(name=starter))
            self.shell.set_next_input(buffer.text, replace=True)
        return designer
