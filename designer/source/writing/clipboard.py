"""Copy nodes as Python text, and turn such text back into edits."""

import textwrap
from collections.abc import Iterable, Iterator

from designer.graph import Edge, Graph
from designer.graph.mapping import format_mapping
from designer.graph.model import END, START
from designer.source.edits import AddNode, Connect
from designer.source.errors import EditError
from designer.source.module import Module
from designer.source.names import numbered
from designer.source.sites import ends, links_of, on_error_of
from designer.source.writing.bulk import add_all
from designer.source.writing.draft import Draft
from designer.source.writing.guards import require_written_link, require_written_node
from designer.source.writing.intent import own_label
from designer.source.writing.nodes import renamed


def copying(draft: Draft, names: Iterable[str]) -> str:
    chosen = {draft.node(name).name: name for name in names}
    for name in chosen:
        require_written_node(draft.reading, name)
    for link in links_of(draft.graph):
        if (link.cond or on_error_of(link)) and all(end.is_state or end.name in chosen for end in ends(link)):
            require_written_link(draft.reading, link)  # The text of its condition is not known.
    string = draft.style.string
    empty = f"with Define({string(draft.graph.name)}, type={string(draft.graph.kind)}):\n    pass\n"
    module = Module(empty, "The copied text", None)
    copy = Draft(module, module.read(module.blocks[0]), None)
    add_all(copy, _edits(draft.graph, chosen))
    return copy.document.text


def pasting(draft: Draft, text: str) -> list[AddNode | Connect]:
    graph = _read(text, draft.reading.body.kind)
    taken = set(draft.graph.nodes)
    names = {}
    for name, node in graph.nodes.items():
        # A node that the text only mentions is the graph's own, and so are a plain Start and End.
        is_own = not node.declared or (name in (START, END) and node.func is None)
        if name in taken and not is_own:
            names[name] = next(other for other in numbered(name) if other not in taken and other not in graph.nodes)
        else:
            names[name] = name
    edits = _edits(graph, names)
    return [edit for edit in edits if not (isinstance(edit, AddNode) and edit.name in taken)]


def _read(text: str, kind: str) -> Graph:
    text = textwrap.dedent(text.replace("\r\n", "\n"))
    module = Module(text, "The pasted text", None)
    if not module.blocks:
        module = Module(f"with Define('', {kind!r}):\n{textwrap.indent(text, ' ')}", "The pasted text", None)
    reading = module.read(module.blocks[-1]) if module.blocks else None
    if reading is None or not reading.graph.nodes:
        raise EditError("There are no nodes in the pasted text. Copy nodes, or lines of V and E calls.")
    if reading.faults:
        raise EditError(f"The pasted text has a problem: {reading.faults[0].message}")
    if not reading.complete:
        raise EditError("The pasted text makes nodes with loops or helpers. Paste it into the code instead.")
    return reading.graph


def _edits(graph: Graph, names: dict[str, str]) -> Iterator[AddNode | Connect]:
    links = [link for link in links_of(graph) if all(end.is_state or end.name in names for end in ends(link))]
    linked = {end.name for link in links for end in ends(link) if not end.is_state}
    for node in graph.nodes.values():
        if node.name in names and (node.declared or node.name not in linked):
            yield AddNode(
                name=names[node.name],
                func=node.func.text if node.func else None,
                label=own_label(node),
                is_break=node.is_break,
                for_each=list(node.for_each),
                filter=node.filter,
                flat=node.flat,
                **node.policy.given,
                retry_on=node.retry_on.text if node.retry_on else None,
                fallback=node.fallback.text if node.fallback else None,
            )
    for link in links:
        source, target = ends(renamed(link, names))
        yield Connect(
            source=str(source),
            target=str(target),
            mapping=format_mapping(link.mapping),
            cond=link.cond.text if link.cond else None,
            kind=link.kind if isinstance(link, Edge) else None,
            on_error=on_error.text if (on_error := on_error_of(link)) else None,
        )
