"""A graph's structure as versioned JSON, and back. Functions and conditions travel as their names only."""

import json
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ValidationError

from designer.errors import DesignerError, InputError
from designer.export.limits import check_size
from designer.files import parse_json
from designer.graph import Binding, Edge, Graph, Kind, Node
from designer.graph.failures import error_text
from designer.graph.grammar import parse_mapping
from designer.graph.mapping import DEFAULT_MAPPING, PortMapping, format_mapping
from designer.graph.policy import Policy
from designer.keys import without_keys
from designer.picture.conditions import full_condition

FORMAT = "designer-graph"
VERSION = 2
"""Version 1 has no error edges. A graph without any is still written as that, so that older releases can read it."""


class _Node(BaseModel):
    name: str
    function: str | None = None
    is_break: bool = False
    for_each: list[int | str] = []
    filter: bool = False
    flat: bool = False
    concurrency: int | None = None
    retries: int | None = None
    backoff: int | float | None = None
    timeout: int | float | None = None
    retry_on: str | None = None
    fallback: str | None = None
    graph: "_Graph | None" = None


class _Link(BaseModel):
    mapping: str = ""
    condition: str | None = None


class _Edge(_Link):
    source: str
    target: str
    kind: Kind
    on_error: str | None = None


class _Binding(_Link):
    node: str
    key: str
    access: Literal["read", "write"]


class _Graph(BaseModel):
    name: str
    kind: Kind
    start: str
    end: str
    first_match: bool = False
    nodes: list[_Node]
    edges: list[_Edge]
    bindings: list[_Binding] = []


def to_json(graph: Graph, *, conditions: bool = True, state: bool = True) -> str:
    """A graph's structure as JSON text, which `from_json` reads. Give it ``Schema.graph``.

    ``conditions=False`` and ``state=False`` leave out the conditions, and the reads and writes of the state.
    """
    check_size(graph)
    document = {
        "format": FORMAT,
        "version": VERSION if _has_error_edges(graph) else 1,
        **_dump(graph, conditions, state),
    }
    # A lone surrogate has no UTF-8 form, but its escape is valid JSON.
    return json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"


def from_json(text: str, origin: str = "The JSON") -> Graph:
    """Read what `to_json` wrote. The graph can be drawn and checked, but not run. `origin` names the text in errors."""
    document = parse_json(text, origin)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'{origin} is not an exported graph: it lacks "format": "{FORMAT}".')
    if document.get("version") not in (1, VERSION):
        raise InputError(
            f"{origin} has format version {document.get('version')!r}; this release reads 1 and {VERSION}."
        )
    try:
        graph = _load(_Graph.model_validate(document))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{origin}: at {'.'.join(map(str, fault['loc'][:12]))}: {fault['msg']}.") from None
    except DesignerError as error:
        raise InputError(f"{origin}: {error}") from None
    check_size(graph)
    return graph


def _dump(graph: Graph, conditions: bool, state: bool) -> dict[str, object]:
    def link(each: Edge | Binding) -> dict[str, object]:
        condition = full_condition(each) if conditions else None
        on_error = _error_types(each.on_error) if isinstance(each, Edge) else None
        return _set_only({"mapping": format_mapping(each.mapping), "condition": condition, "on_error": on_error})

    def options(node: Node) -> dict[str, object]:
        nested = node.nested and _dump(node.nested, conditions, state)
        flags = {"is_break": node.is_break, "for_each": node.for_each, "filter": node.filter, "flat": node.flat}
        return (
            _set_only({"function": without_keys(node.label or ""), **flags})
            | node.policy.given
            | _set_only({"retry_on": _error_types(node.retry_on), "fallback": without_keys(node.fallback_label or "")})
            | _set_only({"graph": nested})
        )

    bindings = graph.bindings if state else ()
    return {
        **{field: getattr(graph, field) for field in ("name", "kind", "start", "end", "first_match")},
        "nodes": [{"name": name, **options(node)} for name, node in graph.nodes.items()],
        "edges": [
            {"source": each.source, "target": each.target, "kind": each.kind, **link(each)} for each in graph.edges
        ],
        "bindings": [{"node": each.node, "key": each.key, "access": each.access, **link(each)} for each in bindings],
    }


def _error_types(types: object) -> str | None:
    return None if types is None else without_keys(error_text(types))


def _has_error_edges(graph: Graph) -> bool:
    nested = (node.nested for node in graph.nodes.values() if node.nested is not None)
    return any(edge.on_error is not None for edge in graph.edges) or any(map(_has_error_edges, nested))


def _set_only(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def _load(saved: _Graph) -> Graph:
    nodes = {
        each.name: Node(
            each.name,
            func=each.function,
            label=each.function,
            nested=_load(each.graph) if each.graph else None,
            is_break=each.is_break,
            for_each=tuple(each.for_each),
            filter=each.filter,
            flat=each.flat,
            policy=Policy(*(getattr(each, option) for option in Policy._fields)),
            declared=True,
            retry_on=each.retry_on,
            fallback=each.fallback,
            fallback_label=each.fallback,
        )
        for each in saved.nodes
    }
    pairs = [(edge.source, edge.target) for edge in saved.edges]
    for name in [*(name for pair in pairs for name in pair), *(binding.node for binding in saved.bindings)]:
        if name not in nodes:
            raise InputError(f"an edge or binding names {name!r}, which is not among the nodes.")
    if len(nodes) < len(saved.nodes) or len(set(pairs)) < len(pairs):
        raise InputError(f"the graph {saved.name!r} lists a node or an edge twice.")
    edges = tuple(
        Edge(each.source, each.target, each.kind, *_link_fields(each), on_error=each.on_error) for each in saved.edges
    )
    bindings = tuple(Binding(each.node, each.key, each.access, *_link_fields(each)) for each in saved.bindings)
    return Graph(saved.name, saved.kind, nodes, edges, bindings, saved.start, saved.end, saved.first_match)


def _link_fields(link: _Link) -> tuple[PortMapping, str | None, str | None]:
    mapping = parse_mapping(link.mapping) if link.mapping else DEFAULT_MAPPING
    return mapping, link.condition, link.condition
