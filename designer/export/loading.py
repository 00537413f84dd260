"""Run the part of a file or notebook that a graph needs, and get its schema."""

import __future__

import ast
import asyncio
import inspect
import linecache
import re
import sys
from collections.abc import Sequence
from copy import deepcopy
from importlib.util import find_spec
from types import ModuleType

from designer.engine import DiagramSchema
from designer.errors import DesignerError, InputError, choices, describe
from designer.export.code.gathering import Gathered
from designer.export.code.listing import supplied_import
from designer.export.code.pieces import Piece, cut
from designer.export.code.script import Script
from designer.files import StrPath


class LoadError(DesignerError, RuntimeError):
    """The user's code failed before there was a graph. Its exception is the `__cause__`."""


def load(path: StrPath, graph: str | None = None, *, everything: bool = False) -> DiagramSchema:
    """Get a schema from a .py file or a notebook. `graph` is the name after ``as``, if the file has several.

    This runs the statements that `to_module` would keep, or with `everything`, all but the magics. As when Python runs
    a script, the file's folder goes onto `sys.path`.
    """
    script = Script.read(path)
    gathered = Gathered(script, script.choose(graph))
    [schema] = _evaluated(script, [gathered], everything=everything)
    if not isinstance(schema, DiagramSchema):
        raise LoadError(f"{script.name}: {gathered.expression} is a {type(schema).__name__}, not a graph.")
    return schema


def load_with(path: StrPath, graph: str | None, names: Sequence[str], *, everything: bool = False) -> list[object]:
    """A graph of any kind, and then the file's other variables of these names. What they share runs once."""
    script = Script.read(path)
    bound = {name for piece in cut(script) for name in piece.usage.binds}
    for name in names:
        if name not in bound:
            raise InputError(f"{script.name} does not define {name!r}.{choices(name, sorted(bound), 'It')}")
    wanted = [Gathered(script, each) for each in (script.choose(graph), *names)]
    return _evaluated(script, wanted, everything=everything)


def _evaluated(script: Script, wanted: list[Gathered], *, everything: bool) -> list[object]:
    module = _new_module(script)
    for line in filter(None, (supplied_import(name) for each in wanted for name in each.missing)):
        exec(line, vars(module))
    pieces = [each for each in cut(script) if not _is_magic(each)] if everything else list(wanted[0].kept)
    for gathered in wanted[1:]:
        known = {piece.span for piece in pieces}
        pieces += [piece for piece in gathered.kept if piece.span not in known]
    is_postponed = any(piece.imported == "__future__.annotations" for piece in pieces)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | (__future__.annotations.compiler_flag if is_postponed else 0)
    for piece in pieces:
        try:
            _execute(piece, module, flags)
        except Exception as error:
            raise LoadError(f"{piece.place}: {describe(error)}") from error
    values = []
    for gathered in wanted:
        try:
            values.append(eval(gathered.expression, vars(module)))
        except Exception as error:
            raise LoadError(f"{script.name}: {gathered.expression}: {describe(error)}") from error
    return values


def _is_magic(piece: Piece) -> bool:
    return isinstance(piece.node, ast.Expr) and bool(piece.magics)


def _new_module(script: Script) -> ModuleType:
    """A real entry in `sys.modules`, where pydantic, pickle and the stores look for a class."""
    assert script.path
    path = script.path.resolve()
    folder, packages = path.parent, list[str]()
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder, packages = folder.parent, [folder.name, *packages]
    sys.path[:0] = [each for each in dict.fromkeys([str(path.parent), str(folder)]) if each not in sys.path]

    name = re.sub(r"\W", "_", path.stem)
    taken = sys.modules.get(name)
    origin = getattr(taken, "__file__", "") if taken else getattr(find_spec(name), "origin", str(path))
    module = ModuleType(name if origin == str(path) else f"{name}_graph")
    module.__file__, module.__package__ = str(path), ".".join(packages)
    sys.modules[module.__name__] = module
    return module


def _execute(piece: Piece, module: ModuleType, flags: int) -> None:
    """Tracebacks name the file, or the cell and the line within it."""
    cell, line = piece.script.locate(piece.node.lineno)
    filename = piece.script.name + (f" (cell {cell.number})" if cell.number else "")
    linecache.cache[filename] = (len(cell.text), None, cell.text.splitlines(keepends=True), filename)
    node = ast.increment_lineno(ast.fix_missing_locations(deepcopy(piece.node)), line - piece.node.lineno)
    code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
    result = eval(code, vars(module))
    if code.co_flags & inspect.CO_COROUTINE:
        asyncio.run(result)
