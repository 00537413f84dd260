"""Turn a graph, with or without its source, into what the canvas draws and the Properties pane edits."""

import builtins
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from designer.editor.canvas.arrangement import Arrangement
from designer.editor.canvas.factories import with_conditions
from designer.editor.catalog.reflection import code_text, type_text
from designer.editor.protocol.canvas import (
    BindingView,
    CanvasView,
    CentredBox,
    EdgeView,
    FaceText,
    KeyView,
    NodeView,
    ScopeView,
)
from designer.editor.protocol.catalog import StateInfo
from designer.editor.workspace.captures import usage_of_block
from designer.graph import Binding, Edge, Graph, Node
from designer.graph.failures import error_text, is_error_types
from designer.graph.mapping import format_path
from designer.picture.conditions import Values
from designer.picture.labels import keys_line, own_caption, shorten
from designer.picture.layout.geometry import Box, Pair
from designer.picture.nodes import ICONS, Face
from designer.picture.scene import LinkShape, Scene
from designer.source import Source, StateClass
from designer.source.names import LANGUAGE
from designer.source.namespace import class_of
from designer.source.writing.intent import own_label


def canvas_view(
    graph: Graph,
    arrangement: Arrangement,
    source: Source | None = None,
    path: Sequence[str] = (),
    written_state: StateClass | None = None,
    live_state: StateInfo | None = None,
    setters: Mapping[str, str] | None = None,
    values: Values | None = None,
    made_conditions: Mapping[Pair, str] | None = None,
) -> CanvasView:
    """The state class is known from its text, which can be edited, and from its object, which has what it inherits."""
    has_graph = source is None or source.block is not None
    declared, graph = graph.nodes, _with_both_ends(graph) if has_graph else graph
    keys = _Keys(written_state, live_state, setters or {})
    drawn = with_conditions(graph, made_conditions or {})
    placed = arrangement.lay_out(drawn, list(dict.fromkeys([*graph.state_keys, *keys.fields])), values)
    elements = _Elements(source, graph, placed)
    scopes = source.scopes if source else ()
    return CanvasView(
        path=list(path),
        has_graph=has_graph,
        name=graph.name,
        kind=graph.kind,
        first_match=graph.first_match,
        state=code_text(graph.state, type_text(class_of(graph.state))),
        state_class=source.state_class_name if source else live_state and live_state.name,
        needs=_names_from_outside(source) if source else [],
        complete=source is None or source.complete,
        direction=placed.direction,
        chosen_direction=arrangement.chosen,
        icons={**ICONS},
        nodes=[elements.node(node, exists=node.name in declared) for node in graph.nodes.values()],
        edges=[elements.edge(edge) for edge in graph.edges],
        bindings=list(elements.bindings()),
        keys=[keys.view(name, box, elements.problems["key", name]) for name, box in placed.keys.items()],
        scopes=[ScopeView(kind=each.kind, line=each.line, nodes=list(each.nodes)) for each in scopes],
    )


def _names_from_outside(source: Source) -> list[str]:
    """Those that the block and its class look up as they run. A name in a function's body is looked up later."""
    if source.block is None or source.block.function:
        return []
    cls = source.state_class()
    statements = [source.block.statement, *(field.statement for field in (cls.fields if cls else ()))]
    used = {name for each in statements for name in usage_of_block(each).now}.difference(LANGUAGE, vars(builtins))
    return sorted(name for name in used if not source.block.names.definitions(name))


def _with_both_ends(graph: Graph) -> Graph:
    """Start and End leave the text with their last edge, but must stay on the canvas to be connected again."""
    missing = {name: Node(name) for name in (graph.start, graph.end) if name not in graph.nodes}
    return replace(graph, nodes={**graph.nodes, **missing}) if missing else graph


# An edit leaves most of a picture as it was.
@lru_cache(maxsize=4096)
def _place(box: Box) -> CentredBox:
    return CentredBox(x=round(box.x, 1), y=round(box.y, 1), width=round(box.width, 1), height=box.height)


@lru_cache(maxsize=4096)
def _texts(face: Face) -> list[FaceText]:
    words = (text for line in face.lines for text in line)
    return [FaceText(role=text.role, shown=text.shown, full=text.full, box=_place(text.box)) for text in words]


def _error_types(types: object) -> str:
    return error_text(types) if is_error_types(types) else str(types or "")


class _Elements:
    def __init__(self, source: Source | None, graph: Graph, placed: Scene) -> None:
        self._source, self._graph, self._placed = source, graph, placed
        self.problems: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for problem in source.problems if source else ():
            ends = {"no-start": [graph.start], "no-end": [graph.end]}.get(problem.code, [])
            marked = [
                *(("node", name) for name in (*problem.nodes, *ends)),
                *(("edge", *pair) for pair in problem.edges),
                *(("key", key) for key in problem.keys),
                *(("binding", name, key) for name in problem.nodes for key in problem.keys),
            ]
            for element in marked:
                self.problems[element].append(f"{problem.message} {problem.hint}".rstrip())

    def node(self, node: Node, *, exists: bool) -> NodeView:
        name, graph, shape = node.name, self._graph, self._placed.nodes[node.name]
        origin = self._source.origin(name) if self._source and exists else None
        func = code_text(node.func, name)
        return NodeView(
            name=name,
            title=shorten(name),
            caption=shorten(own_caption(node) or keys_line(graph, name)),
            role="start" if name == graph.start else "end" if name == graph.end else None,
            exists=exists,
            func=func,
            label=(own_label(node) if self._source else node.label != func and node.label) or "",
            nested=node.nested is not None,
            is_break=node.is_break,
            for_each=list(node.for_each),
            filter=node.filter,
            flat=node.flat,
            policy=node.policy.given,
            retry_on=_error_types(node.retry_on),
            fallback=code_text(node.fallback, node.fallback_label or "fallback"),
            place=_place(shape.box),
            kind=shape.kind,
            icon=shape.face.icon and _place(shape.face.icon),
            texts=_texts(shape.face),
            detail=shape.detail,
            line=origin.line if origin else None,
            by_code=origin is not None and origin.by_code,
            problems=self.problems["node", name],
        )

    def edge(self, edge: Edge) -> EdgeView:
        pair = (edge.source, edge.target)
        shared = self._link(edge, self._placed.edges[pair], self.problems[("edge", *pair)])
        return EdgeView(
            source=edge.source, target=edge.target, kind=edge.kind, on_error=_error_types(edge.on_error), **shared
        )

    def bindings(self) -> Iterator[BindingView]:
        seen: Counter[tuple[str, ...]] = Counter()
        for binding, shape in zip(self._graph.bindings, self._placed.bindings, strict=True):
            node, key, access = binding.node, binding.key, binding.access
            shared = self._link(binding, shape, self.problems["binding", node, key])
            yield BindingView(node=node, key=key, access=access, index=seen[node, key, access], **shared)
            seen[node, key, access] += 1

    def _link(self, link: Edge | Binding, shape: LinkShape, problems: list[str]) -> dict[str, Any]:
        origin = self._source.origin(link) if self._source else None
        return {
            "cond": code_text(link.cond, link.cond_label or "condition"),
            "terms": [(str(term.port), format_path(term.path)) for term in link.mapping],
            "caption": shape.label,
            "caption_place": shape.label_box and _place(shape.label_box),
            "route": shape.route.points,
            "detail": shape.detail,
            "line": origin.line if origin else None,
            "by_code": origin is not None and origin.by_code,
            "problems": problems,
        }


class _Keys:
    def __init__(self, written: StateClass | None, live: StateInfo | None, setters: Mapping[str, str]) -> None:
        self._setters = setters
        self._written = {field.name: field for field in written.fields} if written else {}
        # The live class is as it last ran, so a field of its own that the text no longer has is left out.
        self._live = {
            member.name: member
            for member in (live.members if live else ())
            if written is None or member.inherited or member.role != "field" or member.name in self._written
        }
        self.fields = [*self._written, *(name for name, member in self._live.items() if member.role == "field")]

    def view(self, name: str, box: Box, problems: list[str]) -> KeyView:
        field, member = self._written.get(name), self._live.get(name)
        return KeyView(
            name=name,
            title=shorten(name),
            role="field" if field else member.role if member else "undeclared",
            editable=field is not None,
            type=field.type if field else member.annotation if member else "",
            default=(field.default if field else None) or "",
            append=field is not None and field.append,
            setter=self._setters.get(name, member.setter if member else ""),
            fields=member.fields if member else [],
            problems=problems,
            place=_place(box),
        )
