"""A graph and the code that it needs, as a module or as a notebook."""

import ast
import keyword
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from designer.engine import Diagram, DiagramSchema
from designer.errors import ExportError
from designer.export.code.gathering import Gathered
from designer.export.code.imports import is_standard, requirements
from designer.export.code.listing import Listing, note
from designer.export.code.pieces import Piece
from designer.export.code.script import Script, ScriptCell
from designer.export.live import live_script
from designer.files import StrPath, write_text
from designer.graph import Graph
from designer.picture.labels import printable

Exportable = StrPath | Sequence[str] | Script | DiagramSchema | Diagram
"""A .py or .ipynb file, the texts of a notebook's cells, or a schema."""

TEMPLATES = Environment(
    loader=PackageLoader("designer.export"),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
"""They write code, and are given text that is already quoted."""


@dataclass(frozen=True)
class Statement:
    """A statement that an export was unsure whether to keep. To decide, give `to_module` ``choices={id: True}``.

    `text` is its code, and `place` says where it is written. `is_kept` is the outcome, `why` the reason, and
    `is_chosen` whether that was your choice. If it `is_needed`, it cannot be left out. Equal statements have one `id`.
    """

    id: str
    place: str
    text: str
    is_kept: bool
    why: str
    is_chosen: bool
    is_needed: bool
    """Kept code uses its value, so it cannot be left out."""
    line: int
    """In a module, its first line, or the line that it would stand before. It is 0 in a notebook."""
    line_count: int


@dataclass(frozen=True, repr=False)
class Exported:
    """A file that an export has made. Nothing is written until you call `save`.

    `text` is its content, and `filename` a suggested name. Read the `warnings`. `left_out` lists the statements that
    were dropped, and `statements` the doubtful ones, each as a `Statement`. `keys` names the environment variables that
    the file reads in place of API keys.
    """

    text: str
    filename: str
    warnings: Sequence[str] = ()
    left_out: Sequence[str] = ()
    statements: Sequence[Statement] = ()
    """The doubtful ones, whether kept or left out."""
    keys: Sequence[str] = ()
    """The environment variables that it reads in place of keys."""

    @property
    def kept(self) -> list[str]:
        """A line for each doubtful statement that is kept, like those of `left_out`."""
        kept = (each for each in self.statements if each.is_kept)
        return [note(each.place, each.text, "your choice" if each.is_chosen else each.why) for each in kept]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        kinds = {"warning": self.warnings, "kept": self.kept, "left out": self.left_out}
        notes = [f"{kind}: {line}" for kind, lines in kinds.items() for line in lines]
        return "\n".join([f"<{self.filename}, {len(self.text.splitlines())} lines: use .text or .save()>", *notes])

    def save(self, path: StrPath | None = None, *, overwrite: bool = False) -> Path:
        """Write the file, by default as `filename`, and return its path. Only `overwrite` replaces another file."""
        return write_text(path or self.filename, self.text, overwrite=overwrite)


def to_module(
    source: Exportable,
    graph: str | None = None,
    namespace: Mapping[str, object] | None = None,
    *,
    choices: Mapping[str, bool] | None = None,
    keep_keys: bool | Collection[str] = False,
) -> Exported:
    """Write a graph as a Python module, with the imports and definitions that it needs. Nothing is run.

    >>> from designer.export import to_module
    >>> cells = [
    ...     "from designer import Define, V",
    ...     "with Define('voice') as Voice: V('shout', str.upper, inputs=['Start'], outputs=['End'])",
    ... ]
    >>> to_module(cells).save().name
    'voice.py'

    - `source` is a schema, the path of a .py or .ipynb file, or the texts of a notebook's cells.
    - `graph` is the name after ``as``, for a source that has several graphs.
    - `namespace` is the kernel's variables. It only makes the warnings more exact.
    - `choices` says whether to keep a doubtful statement, by `Statement.id`. It overrides the notebook's saved choices.
    - API keys are replaced by reads of environment variables. `keep_keys` leaves them in: all, or those for the
      variables that it lists from `Exported.keys`.
    """
    gathered, listing = _prepare(source, graph, namespace, choices, keep_keys, may_await=False)
    keys = sorted(listing.keys.replaced)
    runner = listing.free_name("run_command")
    body = _join(listing.body)
    imports = listing.imports(f"from designer.cli import run_command as {runner}".removesuffix(" as run_command"))
    text = TEMPLATES.get_template("module.py.j2").render(
        summary=listing.keys.masked(_summary(gathered)).replace("\\", "\\\\").replace('"""', r"\"\"\""),
        requirements=requirements(f"{imports}\n{body}", listing.folder),
        variables=sorted({*keys, *listing.variables}),
        code=imports + ("\n\n\n" if body and listing.body[0][0].is_definition else "\n\n" * bool(body)) + body,
        main=listing.free_name("main"),
        runner=runner,
        schema=gathered.expression,
    )
    statements = list(_statements(gathered, listing, text[: text.rindex(body) + len(body)] if body else ""))
    return Exported(text, f"{module_name(gathered)}.py", listing.warnings, listing.left_out, statements, keys)


def to_notebook(
    source: Exportable,
    graph: str | None = None,
    namespace: Mapping[str, object] | None = None,
    *,
    choices: Mapping[str, bool] | None = None,
    keep_keys: bool | Collection[str] = False,
) -> Exported:
    """The same code as `to_module` gives, in cells that end with the graph in the designer."""
    import nbformat
    from nbformat import v4

    gathered, listing = _prepare(source, graph, namespace, choices, keep_keys, may_await=True)
    widget = listing.free_name("Designer")
    imports = listing.imports(f"from designer import Designer as {widget}".removesuffix(" as Designer"))
    groups = groupby(listing.body, lambda item: item[0].cell or isinstance(item[0].node, ast.ClassDef))
    code = [imports, *(_join(list(group)) for _, group in groups)]
    code.append(f"{widget}({gathered.expression})")
    title = re.sub(r"[^\w ]|(?<!\w)_", lambda found: f"&#{ord(found[0])};", printable(gathered.name))
    needs = f"Requires: {', '.join(requirements(imports, listing.folder))}"
    cells = [
        v4.new_markdown_cell(f"# {title}\n\n{needs}", id="title"),  # type: ignore[no-untyped-call]
        *(v4.new_code_cell(text, id=f"code-{n}") for n, text in enumerate(code, 1)),  # type: ignore[no-untyped-call]
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})  # type: ignore[no-untyped-call]
    text = nbformat.writes(notebook) + "\n"  # type: ignore[no-untyped-call]
    statements, keys = list(_statements(gathered, listing, "")), sorted(listing.keys.replaced)
    return Exported(text, f"{module_name(gathered)}.ipynb", listing.warnings, listing.left_out, statements, keys)


def module_name(graph: Graph | Gathered) -> str:
    """A name that can be imported, and hides nothing of Python's or ours."""
    name = re.sub(r"\W+", "_", graph.name.lower(), flags=re.ASCII).strip("_")[:60]
    is_usable = name.isidentifier() and not (keyword.iskeyword(name) or is_standard(name) or name == "designer")
    return name if is_usable else f"graph_{name}".rstrip("_")


def _prepare(
    source: Exportable,
    graph: str | None,
    namespace: Mapping[str, object] | None,
    choices: Mapping[str, bool] | None,
    keep_keys: bool | Collection[str],
    *,
    may_await: bool,
) -> tuple[Gathered, Listing]:
    if isinstance(source, Script):
        script = source
    elif isinstance(source, str | os.PathLike):
        script = Script.read(source)
    elif isinstance(source, Sequence):
        script = Script(ScriptCell(text, number) for number, text in enumerate(source, 1))
    elif isinstance(getattr(source, "graph", None), Graph):
        script, graph, namespace = live_script(source.graph)
    else:
        raise ExportError(f"A {type(source).__name__} cannot be exported. Pass a schema, a path or a list of cells.")
    gathered = Gathered(script, script.choose(graph), choices)
    listing = Listing(gathered, namespace, keep_keys, may_await=may_await)
    # The listing has refused what is undefined. A name that is only defined late has been moved up.
    listing.warnings += script.describe(each for each in gathered.problems if each.code != "undefined-name")
    return gathered, listing


def _statements(gathered: Gathered, listing: Listing, module: str) -> Iterator[Statement]:
    """`module` is the file up to the end of the listing's body, or is empty if lines mean nothing."""
    spans: dict[Piece, tuple[int, int]] = {}
    end = len(module)
    for piece, text in reversed(listing.body) if module else ():
        end = module.rindex(text, 0, end)
        above = piece.above.count("\n")
        spans[piece] = module.count("\n", 0, end) + 1 + above, text.count("\n") + 1 - above
    last, kept = module.count("\n") + 2 if module else 0, set(gathered.kept)
    for piece in sorted(gathered.doubts, key=lambda each: each.order):
        later = (line - each.above.count("\n") for each, (line, _) in spans.items() if each.order > piece.order)
        yield Statement(
            piece.id,
            piece.place,
            listing.keys.shown(piece.text),
            piece in kept,
            gathered.doubts[piece],
            piece in gathered.choices,
            piece in gathered.used,
            *(spans.get(piece) or (min(later, default=last), 0)),
        )


def _summary(gathered: Gathered) -> str:
    """The file's own docstring, less the lines that an earlier export added."""
    own = ast.get_docstring(gathered.script.document.tree) or ""
    return re.split(r"\n+Requires: ", own)[0] or f"The {printable(gathered.name)} graph."


def _join(body: Sequence[tuple[Piece, str]]) -> str:
    """Two blank lines around a definition, none between statements that had none, and otherwise one."""
    parts = [text for _, text in body[:1]]
    for (before, _), (piece, text) in pairwise(body):
        adjacent = before.cell == piece.cell and before.node.end_lineno in (piece.node.lineno - 1, piece.node.lineno)
        parts += ["\n\n\n" if before.is_definition or piece.is_definition else "\n" if adjacent else "\n\n", text]
    return "".join(parts)
