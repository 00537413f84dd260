"""What a graph took from the user's variables when it was built, and whether they have moved on. Runs no user code."""

import ast
import dis
import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from inspect import getattr_static
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from designer.engine import DiagramSchema
from designer.graph import Graph
from designer.host import Cell
from designer.source import Block
from designer.source.document import ParsedText
from designer.source.names import dotted
from designer.source.namespace import graph_of, is_a
from designer.source.sites import links_of
from designer.source.usage import NameUsage, usage_of
from designer.values.code import same_code

AccessChain = tuple[Any, ...]
"""A variable, then each attribute or key with whether it is a key, as in ``config.models["fast"]``."""
FunctionOrClass = FunctionType | type

_ABSENT = object()
_SCHEMA_ATTRIBUTES = frozenset(vars(DiagramSchema("")))
# A search for functions stays near its start: from far enough, any object leads to every other.
_DEEPEST, _MOST_OBJECTS = 8, 2000


@lru_cache(maxsize=64)
def usage_of_block(statement: ast.stmt) -> NameUsage:
    return usage_of(statement)


def names_needed(statement: ast.stmt) -> frozenset[str]:
    return frozenset(read.name.id for read in usage_of_block(statement).needs)


def assigned_again(runs: Sequence[Cell], cell: Cell) -> set[str]:
    """The variables that were assigned before `cell` last ran, and since then by another run of that same cell."""
    last = next((at for at in reversed(range(len(runs))) if runs[at].is_run_of(cell)), 0)
    before, since = runs[:last], runs[last + 1 :]
    if not {run.id for run in before if run.id} & {run.id for run in since}:
        return set()
    then, now = ({name: run.id for run in each for name in _assigned_in(run.text)} for each in (before, since))
    return {name for name, assigner in now.items() if assigner and assigner == then.get(name)}


@lru_cache(maxsize=1024)
def _assigned_in(text: str) -> frozenset[str]:
    assignments = (each for each in ParsedText(text).tree.body if isinstance(each, ast.Assign | ast.AnnAssign))
    return frozenset(name for each in assignments for name in usage_of(each).binds)


class Captures:
    """Made when a graph has been built, or is first opened, which may be long after."""

    def __init__(self, block: Block, built: Graph | None, namespace: dict[str, object], *, just_built: bool) -> None:
        self._namespace = namespace
        usage = usage_of_block(block.statement)
        chains = _chains_in(block.statement) | {(name,) for name in _read_by_helpers(block.statement, namespace)}
        chains |= {(name,) for name in usage.later if callable(namespace.get(name))}
        # The variable of a loop around the block has moved on as a matter of course.
        passing = {name for name, each in block.names.own.items() if isinstance(each[-1].statement, ast.For)}
        passing |= usage.binds
        self._seen = {chain: self._look(chain) for chain in chains if chain[0] not in passing}
        # A name that the text defines again further down is meant for what comes after.
        reused = {name for name, each in block.names.own.items() if each[-1].statement.lineno >= block.line}
        parts = {id(each): each for each in (_parts(built) if built else ())}.values()
        self._held = {each for part in parts for each in self._definitions_in(part) if each.__qualname__ not in reused}
        self._beyond_reach = self._replaced() if just_built else {}
        """Earlier definitions that a variable holds, so that running the block again did not get rid of them."""

    @property
    def are_outdated(self) -> bool:
        """Whether running the block again would give it other values."""
        looks = ((then, self._look(chain)) for chain, then in self._seen.items())
        if any(now[0] is not _ABSENT and list(map(id, then)) != list(map(id, now)) for then, now in looks):
            return True
        return any(self._beyond_reach.get(old) is not new for old, new in self._replaced().items())

    def forget(self, variables: set[str]) -> None:
        """These had already moved on from what the graph took when we first looked."""
        self._seen |= {chain: [] for chain in self._seen if chain[0] in variables}

    def out_of_reach(self) -> dict[str, list[str]]:
        """For each variable that the block uses, the earlier definitions in it. Only its own cell can renew it."""
        replaced = self._replaced()
        variables = sorted({chain[0] for chain in self._seen}) if replaced else ()
        values = {name: self._namespace.get(name) for name in variables}
        # With `first = score`, the earlier one is kept on purpose.
        held = {name: [e for e in self._definitions_in(value) if e is not value] for name, value in values.items()}
        found = {name: [each.__qualname__ for each in inside if each in replaced] for name, inside in held.items()}
        return {name: earlier for name, earlier in found.items() if earlier}

    def _look(self, chain: AccessChain) -> list[object]:
        """The values on a chain, and the functions in the last. Other contents may well be changed by a run."""
        value: Any = self._namespace.get(chain[0], _ABSENT)
        found = [value]
        for is_key, step in chain[1:]:
            if not is_key:
                value = getattr_static(value, step, None)
            elif type(value) in (dict, list, tuple):
                with suppress(LookupError, TypeError):
                    value = value[step]
            found.append(value)
        if type(value) in (dict, list, set):
            found += filter(callable, list(islice(value.values() if type(value) is dict else value, _MOST_OBJECTS)))
        return found

    def _replaced(self) -> dict[FunctionOrClass, FunctionOrClass]:
        """The functions and classes in the graph that have been defined again, each with its successor."""
        found = {}
        for old in self._held:
            value = self._namespace.get(old.__qualname__)
            current = [old] if value is old else self._definitions_in(value)  # It may be decorated.
            new = next((each for each in current if each.__qualname__ == old.__qualname__), None)
            if new is not None and old not in current and _is_rewritten(old, new):
                found[old] = new
        return found

    def _definitions_in(self, value: object) -> list[FunctionOrClass]:
        """The user's top-level functions and classes that a value is, or holds."""
        module = self._namespace.get("__name__")
        return [
            each
            for each in _reachable(value, self._namespace)
            if (type(each) is FunctionType and each.__globals__ is self._namespace)
            or (issubclass(type(each), type) and getattr_static(each, "__module__", None) == module)
            if each.__qualname__.isidentifier()
        ]


def _is_rewritten(old: FunctionOrClass, new: FunctionOrClass) -> bool:
    """The functions that one loop or one cell makes under one name are no versions of each other."""
    if isinstance(old, type) or isinstance(new, type):
        return True
    return old.__code__.co_filename != new.__code__.co_filename and not same_code(old, new)


def _parts(graph: Graph) -> list[object]:
    of_nodes = (part for node in graph.nodes.values() for part in (node.func, node.fallback, node.retry_on))
    return [graph.state, *of_nodes, *(link.cond for link in links_of(graph)), *(edge.on_error for edge in graph.edges)]


def _reachable(start: object, namespace: dict[str, object]) -> Iterator[Any]:
    """Nearest first. The collector is asked what holds what, because it asks the objects nothing."""
    seen, level = {id(start), id(namespace)}, [start]
    for _ in range(_DEEPEST):
        yield from level
        fresh = {id(each): each for holder in level for each in _contents(holder) if id(each) not in seen}
        level = list(islice(fresh.values(), max(0, _MOST_OBJECTS - len(seen))))
        seen.update(map(id, level))
        if not level:
            return


def _contents(value: object) -> Iterable[object]:
    if type(value) is FunctionType:
        return filter(None, (value.__closure__, value.__defaults__, value.__kwdefaults__, value.__dict__))
    if is_a(value, type):
        return type.mro(value)
    if built := graph_of(value):
        # A subclass may keep tools of its own. What every schema keeps leads back to the editor.
        return [*_parts(built), *(each for name, each in vars(value).items() if name not in _SCHEMA_ATTRIBUTES)]
    return () if is_a(value, ModuleType) else filter(gc.is_tracked, gc.get_referents(value)[:_MOST_OBJECTS])


def _chains_in(statement: ast.stmt) -> set[AccessChain]:
    """All that a block reads as it runs. A function's body looks its names up at each call."""
    steps: dict[ast.AST, tuple[ast.AST, object]] = {}
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(value, step) | ast.Subscript(value, ast.Constant(step)):
                steps[value] = node, (isinstance(node, ast.Subscript), step)
    chains = set()
    for read in usage_of_block(statement).reads:
        at: ast.AST = read.name
        chain: AccessChain = (read.name.id,)
        while at in steps:
            chain += (steps[at][1],)
            at = steps[at][0]
        if not read.is_later:
            chains.add(chain)
    return chains


def _read_by_helpers(statement: ast.stmt, namespace: dict[str, object]) -> Iterator[str]:
    """The globals of the user's functions that a block calls, as in ``V("a", make_chat())``."""
    for name in {dotted(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}:
        helper = namespace.get(name or "")
        if type(helper) is FunctionType and helper.__globals__ is namespace:
            steps = list(dis.get_instructions(helper))
            loaded, stored = ({e.argval for e in steps if e.opname == op} for op in ("LOAD_GLOBAL", "STORE_GLOBAL"))
            yield from loaded - stored
