"""The still picture of an editor's graph, which a saved notebook carries for viewers that have no kernel."""

from collections.abc import Callable

from designer.editor.canvas import scene_of
from designer.editor.document import Document
from designer.export.drawing import as_output
from designer.picture.scene import lay_out
from designer.picture.svg import scene_to_svg

MOST_NODES = 150
"""A larger picture would weigh on the notebook and on the editor's first paint, and no viewer could show it whole."""


def still_picture(document: Document, draw_canvas: Callable[[], object]) -> dict[str, str]:
    """The outermost graph by MIME type, as the canvas last arranged it. Empty if there is nothing fit to show."""
    with document.lock:
        root = document.root
        if not 0 < len(root.graph.nodes) <= MOST_NODES:
            return {}
        if document.shown is root:
            draw_canvas()  # It would do so in a moment, and one layout serves both.
        scene = scene_of(root) or lay_out(root.built or root.graph)
        return as_output(scene_to_svg(scene, root.graph), root.graph.name)
