"""Which stored run stands for a row of `run_many`, and whether the code that made it has changed since.

A row is known by its input and its settings: the graph's shape, its prompts, the state and the overrides. The code of
its functions is not a part of that. The row keeps a digest of it, for each node.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from designer.engine.diagram import Diagram
from designer.engine.instance import Instance
from designer.runs.address import ROOT, NodePath
from designer.runs.stored import Slot
from designer.runs.view import RunView
from designer.store import Store
from designer.values.describing import Describer, data_digest, digest
from designer.values.shapes import hidden_names
from designer.values.thawing import thaw

FunctionDigests = dict[str, str]
"""A digest of each node's function and conditions, by its dotted path, and one of the state's methods."""

FUNCTIONS = Slot.of("functions", ROOT)
_STATE = "State"


def row_ids(values: list[Any], settings: str) -> list[str]:
    """From the input and not its position, so that a data set can be reordered, extended or corrected."""
    return [f"{known}-{settings[:12]}" for known in _numbered([data_digest(value) for value in values])]


def settings_of(diagram: Diagram, state: object) -> str:
    describer = Describer()
    if isinstance(state, Mapping):
        state = {key: value for key, value in state.items() if key not in hidden_names(diagram.state_class)}
    overrides = sorted((name, describer.describe_override(func).settings) for name, func in diagram.overrides.items())
    return digest(describer.describe(diagram.schema).settings, describer.describe(state or {}).settings, overrides)


def first_release_ids(values: list[Any], store: Store) -> list[str]:
    """That release knew a row by its input alone. This also refuses an input that the store cannot hold."""
    texts = [store.serializer.identity(_canonical(value), f"input {index}") for index, value in enumerate(values)]
    return _numbered([sha256(text.encode(errors="backslashreplace")).hexdigest()[:16] for text in texts])


def functions_of(diagram: Diagram) -> FunctionDigests:
    describer = Describer()
    nodes = {".".join(path): describer.describe(code).whole for path, code in _code_of(diagram, ())}
    return nodes | {_STATE: describer.describe(diagram.schema.state_classes()).whole}


def changed_functions(run: RunView, now: FunctionDigests) -> FunctionDigests:
    """The earlier digests of the nodes that this row has been through, and whose code is different now."""
    if FUNCTIONS not in run.history.keys_at(run.version):
        return {}
    then: FunctionDigests = thaw(run.history.value_at(run.version, FUNCTIONS))
    visited = {_STATE, *map(".".join, run.visits)}
    return {name: old for name, old in then.items() if name in visited and old != now.get(name)}


def _code_of(instance: Instance, path: NodePath) -> Iterator[tuple[NodePath, list[object]]]:
    graph = instance.schema.built
    for name, callee in instance.callees.items():
        conditions = [link.cond for link in [*graph.outgoing[name], *graph.writes[name]]]  # type: ignore[attr-defined]
        fallbacks = [] if (fallback := graph.nodes[name].fallback) is None else [fallback]
        yield (*path, name), [None if callee.is_nested else instance.template(name), *conditions, *fallbacks]
        if callee.is_nested:
            yield from _code_of(callee.func, (*path, name))


def _numbered(digests: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    ids = []
    for each in digests:
        seen[each] += 1
        ids.append(f"{each}-{seen[each]}")
    return ids


def _canonical(value: Any) -> object:
    """The order of a set differs from one process to the next."""
    if isinstance(value, set | frozenset):
        return ("set", sorted(map(repr, value)))
    if type(value) is dict:
        return {key: _canonical(item) for key, item in value.items()}
    return type(value)(map(_canonical, value)) if type(value) in (list, tuple) else value
