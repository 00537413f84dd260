"""Write a starting graph into an empty one, with its definitions above it. No name of the user's is replaced."""

import ast
import re

from designer.errors import choices
from designer.source.document import ParsedText
from designer.source.edits import UpdateGraph, UseStarter
from designer.source.errors import EditError
from designer.source.names import LANGUAGE, BoundNames, numbered
from designer.source.starters import STARTERS, read_starter
from designer.source.writing import bulk, clipboard
from designer.source.writing.draft import Draft
from designer.source.writing.settings import define_before_graph, update_graph


def use_starter(draft: Draft, edit: UseStarter) -> None:
    if edit.name not in STARTERS:
        raise EditError(f"There is no starting graph {edit.name!r}.{choices(edit.name, STARTERS, 'The list')}")
    graph = draft.reading.graph
    has_steps = any(node.func or node.name not in (graph.start, graph.end) for node in graph.nodes.values())
    if has_steps or graph.edges or graph.bindings or graph.state or not draft.reading.complete:
        raise EditError("A starting graph needs an empty graph to fill. Run %designer in a new cell for one.")

    starter = ParsedText(read_starter(edit.name).text)
    _docstring, *middle, block = starter.tree.body
    first = next(each for each in middle if not isinstance(each, ast.ImportFrom))
    names = _spellings(draft, BoundNames(starter, None), block)
    definitions, steps = (
        re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)
        for text in (starter.text[starter.start(first) : starter.end(middle[-1])], starter.source(block))
    )
    lines = [line.replace("    ", draft.style.indent) for line in definitions.splitlines()]
    draft.write([define_before_graph(draft, lines)])
    draft.write_imports(draft.module.names.own[names[getattr(first, "name", "")]][0].statement)
    update_graph(draft, UpdateGraph(kind="decision"))
    draft.finish_edit()
    bulk.add_all(draft, clipboard.pasting(draft, steps))


def _spellings(draft: Draft, starter: BoundNames, block: ast.stmt) -> dict[str, str]:
    """What each name that the starter imports or defines is to be called in the user's text."""
    return {
        name: draft.spell_imported(name) if isinstance(value, ast.alias) else _free_name(draft, name)
        for name, [(statement, value)] in starter.own.items()
        if name not in LANGUAGE and statement is not block
    }


def _free_name(draft: Draft, wanted: str) -> str:
    resolver, names = draft.module.resolver, numbered(wanted)
    return next(e for e in names if not draft.names.definitions(e) and not (resolver and resolver.resolve(e)))
