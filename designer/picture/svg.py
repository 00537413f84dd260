"""A graph as a self-contained SVG image."""

from math import atan2, degrees, dist

from jinja2 import Environment, PackageLoader, StrictUndefined

from designer.graph import Graph
from designer.picture import nodes
from designer.picture.labels import printable
from designer.picture.layout.geometry import Polyline, around
from designer.picture.scene import PAGE, Scene, lay_out
from designer.picture.scopes import scopes

PADDING = 12
SMALLEST_NAME = 11
"""A picture shrinks to fit the page, but not so far that its names are smaller than this."""
ARROWHEAD = 7

_TEMPLATES = Environment(
    loader=PackageLoader("designer.picture", ""),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: _number(value) if isinstance(value, float) else value,
    keep_trailing_newline=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def to_svg(
    graph: Graph, *, direction: str | None = None, conditions: bool = True, state: bool = True, factored: bool = False
) -> str:
    """A picture of a graph as SVG text. Give it ``Schema.graph``. The options are those of `DiagramSchema.draw`.

    The image has its own background, light or dark as the viewer prefers, so it reads on any page.
    """
    scene = lay_out(graph, direction, conditions=conditions, state=state)
    return scene_to_svg(scene, graph, factored=factored)


def scene_to_svg(scene: Scene, graph: Graph, *, factored: bool = False) -> str:
    """For a graph that is already laid out, perhaps by hand."""
    outlines = [
        (kind, around(scene.nodes[name].box for name in names).grown(8))
        for kind, names in (scopes(graph) if factored else ())
    ]
    frame = around([scene.frame, *(box.grown(8) for _, box in outlines)]).grown(PADDING)
    fit = min(1, PAGE[0] / frame.width, PAGE[1] / frame.height)
    return _TEMPLATES.get_template("picture.svg.j2").render(
        name=printable(graph.name),
        scene=scene,
        outlines=outlines,
        frame=frame,
        scale=max(fit, SMALLEST_NAME / nodes.NAME_SIZE),
        nodes=nodes,
        path=path_of,
        heading=heading_of,
    )


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def path_of(route: Polyline) -> str:
    """It stops inside the arrowhead, whose tip a line would blunt."""
    *_, before, end = route.points
    stop = end.towards(before, min(0.5, ARROWHEAD / 2 / (dist(before, end) or 1)))
    commands: list[tuple[str, tuple[float, ...]]] = [("M", route.points[0])]
    for start, control, finish in route.corners():
        commands += [("L", start), ("Q", (*control, *finish))]
    return "".join(letter + " ".join(map(_number, rest)) for letter, rest in [*commands, ("L", stop)])


def heading_of(route: Polyline) -> float:
    *_, before, end = route.points
    return degrees(atan2(end.y - before.y, end.x - before.x))
