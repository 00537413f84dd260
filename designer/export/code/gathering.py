"""Choose the statements that a graph needs, and put them in an order that runs."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass

from designer.export.code.definitions import Definitions
from designer.export.code.effects import FOR_DISPLAY, changed_by, is_process_wide, is_table, verb
from designer.export.code.pieces import Piece, cut
from designer.export.code.script import Script
from designer.export.code.usage import root_name, walk_now
from designer.export.errors import ExportError
from designer.source import Block, Source
from designer.source.names import dotted

_ALWAYS_DEFINED = {*dir(builtins), "__file__", "__class__", "__builtins__"}
_MAY_NOT_BIND = ast.If | ast.Try | ast.While | ast.Match


@dataclass(frozen=True)
class Gathered:
    """`expression` gives the schema once `kept` has run. `missing` has each undefined name with a user of it."""

    script: Script
    source: Source
    expression: str
    kept: list[Piece]
    left_out: list[tuple[Piece, str]]
    missing: dict[str, Piece]
    warnings: list[str]


def gather(script: Script, source: Source) -> Gathered:
    return _Gatherer(script, source).result()


class _Gatherer:
    def __init__(self, script: Script, source: Source) -> None:
        assert source.block
        self._script, self._source = script, source
        self._pieces = cut(script)
        self._graph, self._expression = self._entry(source.block)
        self._graphs = {self._holder(block) for block in source.graphs}
        self._trials = self._find_trials()
        self._candidates = [
            piece for piece in self._pieces if piece not in self._trials or piece.order < self._graph.order
        ]

        # What follows the graph belongs to it, unless the notebook goes on to another graph.
        goes_on = any(piece.order > self._graph.order for piece in self._graphs)
        self._horizon = self._graph.order + 1 if goes_on else len(self._pieces)
        self._definitions = Definitions(self._candidates, self._graph, self._horizon)
        for piece in self._candidates:
            if not piece.is_definition and piece not in self._trials:
                for callee in self._definitions.called_by(piece):
                    self._definitions.add(piece, callee.usage.assigns_later - piece.usage.binds)

        self._needs: dict[Piece, list[Piece]] = {}
        """Each kept statement, with those that must run before it."""
        self._missing: dict[str, Piece] = {}
        self._warnings: dict[str, None] = {}

    def result(self) -> Gathered:
        self._keep(self._graph)
        set_up = {piece: self._changes(piece) for piece in self._candidates[:] if self._may_be_set_up(piece)}
        while found := [piece for piece, changed in set_up.items() if self._matters(piece, changed)]:
            for piece in found:
                del set_up[piece]
                self._keep(piece)
        for name in {name for piece in self._needs for name in piece.usage.assigns_later}:
            self._missing.pop(name, None)
        if self._missing and (stars := [piece for piece in self._pieces if (piece.imported or "").endswith(".*")]):
            for star in stars:
                self._keep(star)
            self._warn(stars[0], f"`import *` is kept, and taken to supply {', '.join(sorted(self._missing))}.")
            self._missing.clear()
        spans = {piece.span for piece in self._needs}
        left = {piece.span: piece for piece in self._pieces if piece.span not in spans}
        left_out = [(piece, self._why_left(piece)) for piece in left.values()]
        kept, warnings = self._in_order(), list(self._warnings)
        return Gathered(self._script, self._source, self._expression, kept, left_out, self._missing, warnings)

    def _holder(self, block: Block) -> Piece:
        return next(piece for piece in self._pieces if piece.span.start <= block.span.start < piece.span.end)

    def _entry(self, block: Block) -> tuple[Piece, str]:
        holder = self._holder(block)
        if holder.is_main_guard:
            raise ExportError(f"{holder.place}: the graph is defined under `if __name__`. Move it to the top level.")
        if not holder.is_definition:
            if block.variable is None:
                raise ExportError(f"{holder.place}: the graph has no name. Write `with Define(...) as Name:`.")
            return holder, block.variable
        for piece in reversed(self._pieces):
            match piece.node:
                case ast.Assign([ast.Name(variable)], ast.Call(ast.Name(callee))) if callee in holder.usage.binds:
                    return piece, variable
        match holder.node:
            case ast.FunctionDef(name, args) if len(args.posonlyargs + args.args) == len(args.defaults):
                return holder, f"{name}()"
        raise ExportError(
            f"{holder.place}: the graph is built inside {block.function!r}, which needs arguments. "
            f"Build it at the top level: `Agent = {block.function}(...)`."
        )

    def _find_trials(self) -> set[Piece]:
        """The statements that use a finished graph, or something that came of using one."""
        trials, products = set(), set[str]()
        for piece in self._pieces:
            if piece is self._graph or piece in self._graphs:
                products |= set() if piece.is_definition else piece.usage.binds & self._graph_names()
            elif piece.is_main_guard or (piece.usage.now & products and not piece.is_definition):
                trials.add(piece)
                products |= piece.usage.binds
            else:
                products -= piece.usage.binds
        return trials

    def _graph_names(self) -> set[str | None]:
        return {self._expression, *(block.variable for block in self._source.graphs)}

    def _keep(self, first: Piece) -> None:
        waiting = [first]
        while waiting:
            if (piece := waiting.pop()) not in self._needs:
                self._needs[piece] = list(self._needed_now(piece))
                waiting += [*self._needs[piece], *self._needed_later(piece)]

    def _needed_now(self, piece: Piece) -> Iterator[Piece]:
        definitions = self._definitions
        through_calls = {name for callee in definitions.called_by(piece) for name in callee.usage.later}
        for name in sorted(piece.usage.now | through_calls):
            found = definitions.seen_by(piece, name)
            if found is None and name in piece.usage.now:
                self._note_missing(name, piece)
            elif found:
                if found.order > piece.order and definitions.before(name, piece.order):
                    self._warn(found, f"{name!r} is defined again after its use. This latest definition is taken.")
                yield from self._with_submodules(name, found, piece)
        if isinstance(piece.node, _MAY_NOT_BIND | ast.For):
            own = {node.id for node in ast.walk(piece.node) if isinstance(node, ast.Name)} & piece.usage.binds
            earlier = (definitions.before(name, piece.order) for name in sorted(own))
            yield from (
                each for each in earlier if each and each.cell == piece.cell and isinstance(each.node, ast.Assign)
            )

    def _needed_later(self, piece: Piece) -> Iterator[Piece]:
        for name in sorted(piece.usage.later | piece.usage.quoted):
            if found := self._definitions.latest(name):
                yield from self._with_submodules(name, found, piece)
            elif name in piece.usage.later:
                self._note_missing(name, piece)

    def _with_submodules(self, name: str, found: Piece, user: Piece) -> list[Piece]:
        """``import a.b`` and ``import a.c`` both bind ``a``, and neither replaces the other."""
        if not isinstance(found.node, ast.Import):
            return [found]
        imports = [each for each in self._definitions.all(name) if isinstance(each.node, ast.Import)]
        return [each for each in imports if f"{each.imported}." in user.text] or [found]

    def _may_be_set_up(self, piece: Piece) -> bool:
        if piece.order >= self._horizon or piece in self._trials or piece in self._graphs:
            return False
        if isinstance(piece.node, ast.Assert) or any(verb(call) == "get_ipython" for call in piece.calls):
            return False
        tried = {root_name(call) for call in piece.calls if isinstance(call.func, ast.Name)}
        functions = {str(item.func) for item in self._source.nodes.values()}
        return not (tried & functions or self._is_for_display(piece))

    def _changes(self, piece: Piece) -> set[Piece] | None:
        """The definitions of the objects that a statement may change. None if it changes the whole process."""
        trusted = piece.order < self._graph.order and not (piece.is_displayed and isinstance(piece.node, ast.Expr))
        nodes = list(walk_now(piece.node))
        changes = list(changed_by([*nodes, *piece.calls], benefit_of_doubt=trusted))
        names = set[str | None]()
        if piece.is_definition:
            names |= {root_name(call) for call in piece.calls if isinstance(call.func, ast.Attribute)}
        for callee in self._helpers(piece):
            inner = list(changed_by(list(ast.walk(callee.node)), benefit_of_doubt=False))
            changes += [(target, set()) for target, _ in inner if root_name(target) in callee.usage.later]
            if any(root_name(target) not in callee.usage.later for target, _ in inner) and not piece.usage.binds:
                # It changes something through a local name, which may stand for anything that it can reach.
                names |= self._values(callee.usage.later | piece.usage.now, piece)
        for target, handed in changes:
            if is_process_wide(self._imported_path(target, piece)):
                return None
            names |= self._values(handed, piece)
            if not isinstance(target, ast.Name) and not (piece.usage.binds and self._imported_path(target, piece)):
                names.add(root_name(target))
            if root_name(target) in piece.usage.binds:
                names |= self._values(piece.usage.now, piece)
        if isinstance(piece.node, ast.Expr) and is_process_wide(self._imported_path(piece.node.value, piece)):
            return None
        return {found for name in names if name for found in self._origins(name, piece)}

    def _helpers(self, piece: Piece) -> list[Piece]:
        named = (self._definitions.seen_by(piece, root_name(call) or "") for call in piece.calls)
        found = {*self._definitions.called_by(piece), *named}
        return [each for each in found if each and each.is_definition and not isinstance(each.node, ast.ClassDef)]

    def _values(self, names: set[str], piece: Piece) -> set[str]:
        """Those of the names that hold data, as opposed to code."""
        found = ((name, self._definitions.seen_by(piece, name)) for name in names)
        return {name for name, each in found if each and not (each.is_definition or each.imported)}

    def _origins(self, name: str, piece: Piece) -> Iterator[Piece]:
        """A name's definition, and that of what it is a handle on: a cursor changes its connection."""
        if found := self._definitions.seen_by(piece, name):
            yield found
            if isinstance(found.node, ast.Assign) and isinstance(value := found.node.value, ast.Call | ast.Name):
                is_handle = isinstance(value, ast.Name) or verb(value).lower() in ("cursor", "connect", "session")
                for owner in self._values(found.usage.now, found) if is_handle else ():
                    yield from filter(None, [self._definitions.seen_by(found, owner)])

    def _imported_path(self, node: ast.expr, piece: Piece) -> str:
        while isinstance(node, ast.Subscript | ast.Call):
            node = node.func if isinstance(node, ast.Call) else node.value
        root, dot, rest = (dotted(node) or "").partition(".")
        found = self._definitions.seen_by(piece, root)
        if not (found and found.imported):
            return ""
        return (root if found.imported.startswith(f"{root}.") else found.imported) + dot + rest

    def _is_for_display(self, piece: Piece) -> bool:
        return any(self._imported_path(call, piece).startswith(FOR_DISPLAY) for call in piece.calls)

    def _matters(self, piece: Piece, changed: set[Piece] | None) -> bool:
        if is_table(piece.node) and piece is self._definitions.latest(min(piece.usage.binds)):
            return any("create_all" in kept.text for kept in self._needs)
        is_future = (piece.imported or "").startswith("__future__.")
        return is_future or changed is None or not changed.isdisjoint(self._needs)

    def _in_order(self) -> list[Piece]:
        """The script's own order, except that a statement waits for what it needs."""
        placed: dict[Piece, None] = {}
        seen = set[Piece]()
        waiting = [(piece, False) for piece in sorted(self._needs, key=lambda piece: -piece.order)]
        while waiting:
            piece, is_ready = waiting.pop()
            if is_ready:
                placed[piece] = None
            elif piece not in seen:
                seen.add(piece)
                needs = self._needs[piece]
                if last := max((each.order for each in needs if each.order > piece.order), default=None):
                    # The set-up that stands among the needed statements comes along with them.
                    between = (
                        each
                        for each in self._needs
                        if piece.order < each.order and each.cell == self._pieces[last].cell
                    )
                    needs = [*needs, *(each for each in between if not self._depends(each, piece))]
                waiting += [(piece, True), *((each, False) for each in sorted(needs, key=lambda each: -each.order))]
        return list(placed)

    def _depends(self, piece: Piece, on: Piece) -> bool:
        reached, waiting = {piece}, [piece]
        while waiting:
            new = set(self._needs[waiting.pop()]) - reached
            reached |= new
            waiting += new
        return on in reached

    def _why_left(self, piece: Piece) -> str:
        if piece.magics:
            return "a magic"
        if self._is_for_display(piece):
            return "a widget or plot"
        if piece in self._trials:
            return "a trial run"
        names = piece.usage.binds
        if names and all(any(other in self._needs for other in self._definitions.all(name)) for name in names):
            return "another definition is used"
        return "not needed by the graph"

    def _note_missing(self, name: str, user: Piece) -> None:
        if name not in _ALWAYS_DEFINED:
            self._missing.setdefault(name, user)

    def _warn(self, piece: Piece, message: str) -> None:
        self._warnings[f"{piece.place}: {message}"] = None
