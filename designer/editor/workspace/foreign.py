"""A graph that another library built and runs. It is drawn as that library describes it, and cannot be edited."""

from collections.abc import Iterator
from functools import partial

from designer.debug.functions import callables_in, functions_behind
from designer.editor.workspace.buffers import CellBuffer, ForeignSource
from designer.editor.workspace.graphs import ReadyMadeGraph
from designer.editor.workspace.successors import is_left_behind, is_run_again, latest
from designer.editor.workspace.texts import OpenTexts
from designer.errors import UsageError, listing
from designer.graph import Graph, Problem
from designer.host import Cell
from designer.runs.address import NodePath
from designer.runs.view import EdgesTaken
from designer.targets.describing import describe, renewed
from designer.targets.description import Description, with_edges_taken


class ForeignGraph(ReadyMadeGraph):
    """At any depth."""

    def __init__(self, texts: OpenTexts, label: str, description: Description) -> None:
        super().__init__(texts, ForeignSource(label, description.library, texts.host.namespace), None)
        self.inner: dict[str, ForeignGraph] = {}
        self.show(description)

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def built(self) -> Graph:
        return self._graph

    def show(self, description: Description) -> None:
        """A nested graph stays the same object, which keeps its place on the canvas."""
        self.description, self._graph = description, description.graph
        self.inner = {node: self._nested(node, each) for node, each in description.inner.items()}

    def draw_edges_taken(self, taken: EdgesTaken, path: NodePath = ()) -> None:
        """They stay, for later runs too, until the code changes."""
        own = ((source, target) for graph, source, target in taken if graph == path)
        if (graph := with_edges_taken(self._graph, own)) is not self._graph:
            self._graph = graph
            self._texts.mark_views_stale()
        for node, inner in self.inner.items():
            inner.draw_edges_taken(taken, (*path, node))

    def _nested(self, node: str, description: Description) -> "ForeignGraph":
        if node in self.inner:
            self.inner[node].show(description)
            return self.inner[node]
        return ForeignGraph(self._texts, f"{self.variable}.{node}", description)


class ForeignRoot(ForeignGraph):
    """The outermost, which follows the notebook: the cell that compiles it, and the cells of its functions."""

    given: object
    """The user's own object."""
    code: object
    """What a run takes: that object, or a copy of it with newer functions."""
    made_in: Cell | None = None
    _not_taken: Problem | None = None

    def show(self, description: Description) -> None:
        super().show(description)
        self._functions = {function for each in callables_in(self.graph) for function in functions_behind(each)}

    def take_up(self, given: object, description: Description, made_in: Cell | None) -> None:
        self.given = self.code = given
        self.made_in, self._not_taken = made_in, None
        self.show(description)
        self._renew()

    def is_made_in(self, cell: Cell | None) -> bool:
        return self.made_in is None or cell is None or is_run_again(self._texts, self.made_in, cell)

    def cells_to_find(self) -> list[CellBuffer]:
        """Those of its cells that ran before we were imported. Only a page can tell which cells they were."""
        texts = self._texts
        cells = {self.made_in, *(texts.host.cell_of(each.__code__.co_filename) for each in self._functions)}
        return [texts.of_cell(each) for each in cells if each and each.number and texts.id_of(each) is None]

    def follow_notebook(self) -> None:
        """After a cell has run. Notebooks often give one name to one graph after another."""
        value, self._not_taken = self.buffer.namespace.get(self.variable, self.given), None
        try:
            description = None if value is self.given else describe(value)
        except UsageError as error:
            description = None
            self._not_taken = Problem("other-graph", f"This editor keeps the earlier {self.variable}.", str(error))
        if description is not None and self.is_made_in(cell := self._texts.run_that_set(self.variable)):
            self.take_up(value, description, cell)
            return
        if description is not None:
            which = "Another cell" if self.made_in and self._texts.id_of(self.made_in) else "A cell"
            message = f"{which} has put another graph in {self.variable}. This editor keeps the earlier one."
            self._not_taken = Problem("other-graph", message, "To see the new one, run this editor's cell again.")
        self._renew()

    def cautions(self) -> Iterator[Problem]:
        if self._not_taken is not None:
            yield self._not_taken
            return
        held = self._functions
        # An agent's model keeps the earlier tool for its description, while its tool node calls the new one.
        current = {each.__name__ for each in held if not is_left_behind(self._texts, each)}
        if earlier := sorted({each.__name__ for each in held} - current):
            message = f"{self.variable} still holds the earlier {listing(earlier)}, and a run will use that."
            yield Problem("old-code", message, "Run the cells that build and compile the graph again.")

    def _renew(self) -> None:
        code = renewed(self.code, partial(latest, self._texts))
        if code is not self.code and (description := describe(code)):
            self.code = code
            self.show(description)
