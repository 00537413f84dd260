"""Pictures of a `Graph`, or of a compiled LangGraph graph. `draw` is also what ``Schema.draw()`` does."""

import re
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from html import escape
from typing import Concatenate, ParamSpec, cast

from designer.errors import UsageError
from designer.graph import Graph
from designer.notebook import in_notebook
from designer.picture import dot, mermaid, svg
from designer.picture.scene import check_direction
from designer.targets.describing import describe

_P = ParamSpec("_P")


@dataclass(frozen=True)
class Dot:
    source: str

    def __str__(self) -> str:
        return self.source


def _graph_of(drawn: object) -> Graph:
    if isinstance(drawn, Graph):
        return drawn
    if description := describe(drawn):
        return description.graph
    raise UsageError(f"A picture is of `Name.graph` or of a compiled LangGraph graph, not of a {type(drawn).__name__}.")


def _of_any_graph(write: Callable[Concatenate[Graph, _P], str]) -> Callable[Concatenate[object, _P], str]:
    @wraps(write)
    def written(graph: object, *args: _P.args, **options: _P.kwargs) -> str:
        return write(_graph_of(graph), *args, **options)

    return cast(Callable[Concatenate[object, _P], str], written)


to_dot, to_mermaid, to_svg = _of_any_graph(dot.to_dot), _of_any_graph(mermaid.to_mermaid), _of_any_graph(svg.to_svg)


def draw(
    graph: object,
    return_dot: bool = False,
    direction: str | None = None,
    recursive: bool | str | Iterable[str] = False,
    factored: bool = False,
    *,
    conditions: bool = True,
    state: bool = True,
    **kwargs: object,
) -> Dot | dict[str, Dot] | None:
    """Show the graph in a notebook, and do nothing elsewhere; or, with `return_dot`, return it as DOT.

    `recursive` adds nested graphs: all of them, or those of the nodes whose names match one of these regexes.
    `factored` outlines the scopes. Other keywords are accepted, so that programs which pass Graphviz options run.
    """
    check_direction(direction)
    graph = _graph_of(graph)
    graphs = _with_nested(graph, recursive)
    if return_dot:
        dots = {
            name: Dot(to_dot(each, direction=direction, conditions=conditions, state=state, factored=factored))
            for name, each in graphs.items()
        }
        return dots if recursive else dots[graph.name]
    if in_notebook():
        from IPython.display import publish_display_data

        for name, each in graphs.items():
            svg = to_svg(each, direction=direction, conditions=conditions, state=state, factored=factored)
            bundle = as_output(svg, name, titled=len(graphs) > 1) | {"text/plain": f"<picture of {name!r}>"}
            publish_display_data(bundle)  # type: ignore[no-untyped-call]
    return None


def _with_nested(graph: Graph, recursive: bool | str | Iterable[str]) -> dict[str, Graph]:
    if not recursive:
        return {graph.name: graph}
    texts = [""] if recursive is True else [recursive] if isinstance(recursive, str) else recursive
    try:
        patterns = [re.compile(text) for text in texts]
    except re.error as error:
        raise UsageError(f"recursive holds {error.pattern!r}, which is not a regex: {error}.") from None
    names: dict[Graph, str] = {}
    waiting = deque([graph])
    while waiting:
        if (each := waiting.popleft()) not in names:
            namesakes = sum(other.name == each.name for other in names)
            names[each] = f"{each.name} ({namesakes + 1})" if namesakes else each.name
            chosen = (node for name, node in each.nodes.items() if any(regex.search(name) for regex in patterns))
            waiting.extend(node.nested for node in chosen if node.nested)
    return {name: each for each, name in names.items()}


def as_output(svg: str, name: str, *, titled: bool = False) -> dict[str, str]:
    """A picture as a notebook saves it, by MIME type."""
    # Jupyter hides an SVG output in an untrusted notebook, but shows the same picture as an HTML image.
    image = f'<img alt="The graph {escape(name)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
    return {"image/svg+xml": svg, "text/html": (f"<p><b>{escape(name)}</b></p>" if titled else "") + image}
