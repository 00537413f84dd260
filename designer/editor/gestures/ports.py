"""Choose the port for a link that was drawn or moved, so that it never takes one that something else feeds."""

from designer.editor.catalog.palette import Palette
from designer.editor.gestures.replies import CONTENT, is_text, replies_in_text, type_written_to
from designer.editor.protocol.catalog import CallableInfo, ParameterInfo
from designer.editor.workspace.graphs import OpenGraph
from designer.graph import Binding, Graph, Kind
from designer.graph.mapping import (
    DEFAULT_MAPPING,
    DISCARD,
    SPREAD,
    Port,
    PortMapping,
    Term,
    format_mapping,
    named_ports,
)
from designer.source import Connect, EditError, Source, UpdateEdge
from designer.source.sites import End, Link, ends, links_of, on_error_of
from designer.source.writing.links import end_named, kind_beside


def needs_port(edit: Connect | UpdateEdge) -> bool:
    """Whether the edit brings a link to a node, and leaves open which port it feeds."""
    return edit.mapping is None and (isinstance(edit, Connect) or bool(edit.new_source or edit.new_target))


def with_free_port(edit: Connect | UpdateEdge, source: Source, opened: OpenGraph) -> Connect | UpdateEdge:
    """`source` is the graph as the edit will find it."""
    graph, moved = source.graph, None
    sender, receiver = end_named(graph, edit.source), end_named(graph, edit.target)
    if isinstance(edit, UpdateEdge):
        found = [link for link in links_of(graph) if ends(link) == (sender, receiver)]
        if not 0 <= (edit.index or 0) < len(found):
            return edit
        moved = found[edit.index or 0]
        sender = end_named(graph, edit.new_source or edit.source)
        receiver = end_named(graph, edit.new_target or edit.target)
    if edit.on_error or (moved and on_error_of(moved)):
        return edit  # It hands on the failed node's own ports.
    has_text = not moved and not sender.is_state and replies_in_text(sender.name, source, opened)
    if has_text and receiver.is_state and is_text(type_written_to(receiver.name, source, opened)):
        return edit.model_copy(update={"mapping": format_mapping((Term(0, CONTENT),))})
    if receiver.is_state or receiver.name not in graph.nodes:
        return edit
    if not sender.is_state and (graph.nodes[receiver.name].is_break or receiver.name == graph.start):
        return edit  # The run's input arrives there instead.
    kind = edit.kind or ("decision" if edit.cond else getattr(moved, "kind", kind_beside(graph, sender, receiver)))
    info = Palette(source, opened.buffer.namespace).node(receiver.name, opened.built)
    ports = _Ports(graph, receiver.name, info, _rivals(graph, sender, receiver.name, kind, moved))
    mapping = moved.mapping if moved else DEFAULT_MAPPING
    if moved and not (taken := ports.taken_of(mapping)):
        return edit
    if len(mapping) > 1:
        raise EditError(f"{ports.explain(taken[0])} Change the mapping of one of the two first.")
    port = ports.for_read(sender.name) if sender.is_state else ports.for_edge(mapping[0].port)
    takes_text = is_text(ports.annotation(port)) and not graph.nodes[receiver.name].for_each
    chosen = (Term(port, CONTENT if has_text and takes_text else mapping[0].path),)
    return edit if chosen == mapping else edit.model_copy(update={"mapping": format_mapping(chosen)})


def _rivals(graph: Graph, sender: End, node: str, kind: Kind, moved: Link | None) -> list[Link]:
    """The links that feed the same call. Of the decision edges into a node, only one is taken at a time."""
    edges = [edge for edge in graph.incoming[node] if sender.is_state or kind == edge.kind == "flow"]
    links: list[Link] = [*(() if graph.nodes[node].is_break else edges), *graph.reads[node]]
    return [link for link in links if link is not moved]


class _Ports:
    """What feeds each port of a node. A parameter is one port, whether it is fed by name or by position."""

    def __init__(self, graph: Graph, node: str, info: CallableInfo | None, rivals: list[Link]) -> None:
        self._node, self._rivals = node, rivals
        self._parameters = (info.parameters if info else None) or []
        self._positions = [each.name for each in self._parameters if each.by_position]
        hands_on = graph.nodes[node].func is None or (info is not None and info.kind == "graph")
        is_known = info is not None and info.parameters is not None and not hands_on
        self._any_name = not is_known or bool(info and info.more_by_name)
        self._any_position = not is_known or bool(info and info.more_by_position)
        self._feeders: dict[Port, str] = {}
        if node == graph.start or graph.nodes[node].is_break:
            self._feeders[self._named(0)] = "the run's input"
        for link in rivals:
            feeder = f"State/{link.key}" if isinstance(link, Binding) else f"the edge from {link.source!r}"
            self._feeders |= {self._named(term.port): feeder for term in link.mapping if term.port != DISCARD}
        by_edge = any(0 in named_ports(link.mapping) for link in rivals)
        self._hands_on_bare_value = hands_on and node != graph.end and by_edge and len(self._feeders) == 1

    def taken_of(self, mapping: PortMapping) -> list[Port]:
        return [port for port in named_ports(mapping) if self._named(port) in self._feeders]

    def annotation(self, port: Port) -> str:
        return next((each.annotation for each in self._parameters if each.name == self._named(port)), "")

    def explain(self, port: Port) -> str:
        name = self._named(port)
        what = "Port" if isinstance(name, int) else "The parameter"
        return f"{what} {name!r} of {self._node!r} is already fed by {self._feeders[name]}."

    def for_read(self, key: str) -> Port:
        if self._hands_on_bare_value:
            raise EditError(
                f"{self.explain(0)} A second port would turn the value that it hands on into a dict. "
                "For both values, give that link's port a name first. For only the key, map that link to _."
            )
        if key in self._feeders:
            raise EditError(f"{self.explain(key)} To read State/{key} instead, first map that link to _.")
        if namesake := next((each for each in self._parameters if each.name == key), None):
            return self._port_of(namesake)
        if self._is_first_free():
            return 0
        free = self._free()
        if self._any_name and not any(each.required for each in free):
            return key
        if free:
            return self._port_of(free[0])
        if self._any_position:
            return len(self._positions) + sum(isinstance(port, int) for port in self._feeders)
        why = self.explain(0) if self._named(0) in self._feeders else "Its function needs a parameter for it."
        raise EditError(f"{self._node!r} has no free parameter for State/{key}. {why} Add one named {key}.")

    def for_edge(self, wanted: Port) -> Port:
        if self._is_first_free() or (self._parameters and not self._feeders):
            return 0
        if free := self._free():
            return self._port_of(free[0])
        # Two flow edges on one port are listed as a problem, which goes if the new edge is to replace the old.
        if any(not isinstance(link, Binding) and self.taken_of(link.mapping) for link in self._rivals):
            return wanted
        return wanted if self._any_position and self._named(wanted) not in self._feeders else DISCARD

    def _named(self, port: Port) -> Port:
        return self._positions[port] if isinstance(port, int) and port < len(self._positions) else port

    def _is_first_free(self) -> bool:
        if self._positions and SPREAD not in self._feeders:
            return self._positions[0] not in self._feeders
        return self._any_position and not self._feeders

    def _free(self) -> list[ParameterInfo]:
        """The required ones come first, unless a ``**`` port must be feeding them."""
        free = [each for each in self._parameters if each.name not in self._feeders]
        optional = [each for each in free if not each.required]
        return optional if SPREAD in self._feeders else [*(each for each in free if each.required), *optional]

    def _port_of(self, parameter: ParameterInfo) -> Port:
        return parameter.name if parameter.by_keyword else self._positions.index(parameter.name)
