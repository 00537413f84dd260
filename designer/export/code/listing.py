"""Gathered statements as text that runs outside the notebook they came from."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping

import designer
from designer.errors import ExportError
from designer.export.code.gathering import Gathered
from designer.export.code.imports import Import, format_imports, is_local, is_standard
from designer.export.code.keys import Keys, look_up
from designer.export.code.pieces import Piece
from designer.export.code.syntax import walk_now
from designer.picture.labels import printable
from designer.source import Replacement, splice
from designer.source.names import dotted

_CHANGES_IMPORTING = re.compile(r"\bsys\.path\b|\baddsitedir\b|\bchdir\b|\benviron\b|\bload_dotenv\b")
_NEEDS_A_KEY_TO_BE_MADE = re.compile(r"openai\.(Async)?OpenAI|langchain_openai\.(ChatOpenAI|OpenAI|OpenAIEmbeddings)")
_MAY_GIVE_A_KEY = re.compile(r"key|identity|provider|client|^$")
_SETS_UP = re.compile(r"%(env|set_env) +\w+[ =]+\S|%(dotenv|cd|run)\b")


def supplied_import(name: str) -> str | None:
    """The import of a name that a notebook can use without one."""
    if name == "display":
        return "from IPython.display import display"
    return f"from designer import {name}" if name in getattr(designer, "__all__", ()) else None


def note(place: str, code: str, why: str) -> str:
    line = printable(code.strip().partition("\n")[0])
    return f"{place}: {line if len(line) <= 60 else line[:59] + '…'} ({why})"


class Listing:
    """`body` has the text of each statement but the imports that go on top. `may_await` is true in a notebook."""

    def __init__(
        self,
        gathered: Gathered,
        namespace: Mapping[str, object] | None,
        keep_keys: bool | Collection[str],
        *,
        may_await: bool,
    ) -> None:
        self._gathered, self._script = gathered, gathered.script
        self._namespace, self._may_await = namespace or {}, may_await
        self.folder = self._script.folder
        self.warnings = list(gathered.warnings)
        self.keys = Keys(gathered.pieces, keep_keys)
        self.keys.reserve(gathered.kept)
        self.variables = set[str]()
        """The environment variables that its clients need, besides those that stand for keys in the code."""
        self.names = {name for piece in gathered.kept for name in piece.usage.binds}
        skipped = self._script.skipped
        self.left_out = [self._entry(cell.place, cell.text, cell.error or "not Python") for cell in skipped]
        self.left_out += [self._entry(piece.place, self._line(piece), why) for piece, why in gathered.left_out()]
        self._imports = [Import.of(text) for text in map(supplied_import, gathered.missing) if text]
        self._refuse_what_cannot_leave()

        self.body: list[tuple[Piece, str]] = []
        for piece in gathered.kept:
            if (piece.imported or "").startswith("google.colab"):
                self.warnings.append(f"{piece.place}: google.colab exists only in Colab. Replace what uses it.")
            if isinstance(piece.node, ast.Import | ast.ImportFrom) and self._can_go_on_top(piece):
                self._imports.append(Import(piece.node, *map(self.keys.masked, (piece.above, piece.beside))))
            else:
                self.body.append((piece, self._text(piece)))
        self._warn_of_drift()
        for piece in gathered.pieces:
            if piece.magics and not piece.is_replaced and (magic := _SETS_UP.match(self._line(piece))):
                name = magic[1] or magic[2]
                self.warnings.append(f"{piece.place}: %{name} is left out. If the graph needs it, write it in Python.")
        for label in self._script.editing.not_run if self._script.editing else ():
            self.warnings.append(f"{label} has been changed since it ran. The export has what ran.")

    def imports(self, *extra: str) -> str:
        return format_imports([*self._imports, *map(Import.of, extra)], self.folder)

    def free_name(self, wanted: str) -> str:
        while wanted in self.names:
            wanted += "_"
        return wanted

    def _entry(self, place: str, text: str, why: str) -> str:
        return note(place, self.keys.shown(text), why)

    def _line(self, piece: Piece) -> str:
        return self._script.text[piece.span.start : self._script.document.line_end(piece.span.start)]

    def _refuse_what_cannot_leave(self) -> None:
        faults = []
        for name, user in self._gathered.missing.items():
            if name in self._namespace:
                why = "exists only in this kernel: it was made interactively, or its cell is gone"
            else:
                why = "is not defined in any cell" if user.cell else "is not defined"
            if not supplied_import(name):
                faults.append(f"{user.place_of(name)}: {name!r} {why}. Define it in the code.")
        for piece in self._gathered.kept:
            commands = {node.value for node in ast.walk(piece.node) if isinstance(node, ast.Expr)}
            names = ", ".join(map(repr, sorted(piece.usage.binds))) or "this"
            if not commands.issuperset(piece.magics):
                faults.append(f"{piece.place}: {names} needs the result of a magic. Write it in Python.")
            if not self._may_await and any(_needs_a_loop(node) for node in walk_now(piece.node)):
                faults.append(f"{piece.place}: a module cannot use `async` here. Move it into an async function.")
        if faults:
            faults += self._script.errors
            raise ExportError("\n  ".join([f"{self._gathered.expression} cannot be exported:", *faults]))

    def _can_go_on_top(self, piece: Piece) -> bool:
        """Not if another statement binds its name too, nor if earlier set-up may decide what it imports."""
        assert piece.imported
        kept, top = self._gathered.kept, piece.imported.partition(".")[0]
        rivals = [other for other in kept if other.usage.binds & piece.usage.binds and other.imported != piece.imported]
        if rivals and not all(
            isinstance(each.node, ast.Import) and top in each.usage.binds for each in [piece, *rivals]
        ):
            return False
        if is_standard(top) or top in ("designer", "pydantic"):
            return True
        earlier = (each for each, _ in self.body if each.order < piece.order and not each.is_definition)
        set_up = {found for each in earlier for found in _CHANGES_IMPORTING.findall(each.text)}
        return not set_up or (set_up == {"load_dotenv"} and not is_local(top, self.folder))

    def _text(self, piece: Piece) -> str:
        start = piece.span.start
        edits = sorted(Replacement(each.start - start, each.end - start, each.text) for each in self._edits(piece))
        text = piece.above + (ast.unparse(piece.node) if piece.imported else splice(piece.text, edits)) + piece.beside
        if text != (text := self.keys.masked(text)):
            self.warnings.append(f"{piece.place}: a key that cannot be looked up, as in a comment, is blanked out.")
        names = ", ".join(map(repr, sorted(piece.usage.binds))) or "a value"
        if self._gathered.reach(piece).asks_a_person:
            self.warnings.append(f"{piece.place}: {names} is typed in, and will be asked for each time.")
        if self._may_await and "__file__" in piece.usage.now | piece.usage.later:
            self.warnings.append(f"{piece.place}: a notebook has no __file__. Replace it with a path.")
        return text

    def _edits(self, piece: Piece) -> Iterator[Replacement]:
        document = self._script.document
        for edit in [*self.keys.edits(piece, self.warnings), *self._keys_for_bare_clients(piece)]:
            self._imports.append(Import.of("import os"))
            yield edit
        for magic in piece.magics:
            start = document.start(magic)
            line = document.text[start : document.line_end(start)]
            self.left_out.append(self._entry(self._script.place(magic.lineno), line, "a magic"))
            yield Replacement(start, min(document.line_end(start), piece.span.end), "pass")
        for node in () if self._may_await else walk_now(piece.node):
            if isinstance(node, ast.Await):
                self._imports.append(Import.of("import asyncio"))
                start, end = document.span(node)
                yield Replacement(start, end - len(document.text[start + len("await") : end].lstrip()), "asyncio.run(")
                yield Replacement(end, end, ")")

    def _keys_for_bare_clients(self, piece: Piece) -> Iterator[Replacement]:
        """``OpenAI()`` raises if its variable is not set, and a module makes it even for ``--help``."""
        document = self._script.document
        for call in () if self._may_await or piece.is_definition else piece.calls:
            is_client = dotted(call.func) and _NEEDS_A_KEY_TO_BE_MADE.fullmatch(self._gathered.path_of(call, piece))
            if is_client and not call.args and not any(_MAY_GIVE_A_KEY.search(e.arg or "") for e in call.keywords):
                self.variables.add("OPENAI_API_KEY")
                at = document.start(call.keywords[0]) if call.keywords else document.end(call) - 1
                yield Replacement(at, at, f"api_key={look_up('OPENAI_API_KEY')}" + ", " * bool(call.keywords))

    def _warn_of_drift(self) -> None:
        last = {name: piece for piece in self._gathered.kept for name in piece.usage.binds}
        for name, piece in last.items():
            match piece.node:
                case ast.Assign([ast.Name()], ast.Constant(written)) if name in self._namespace:
                    live = self._namespace[name]
                    if type(live) is not type(written) or live != written:
                        self.warnings.append(f"{piece.place}: {name!r} has another value in the kernel than here.")


def _needs_a_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.AsyncFor | ast.AsyncWith) or (isinstance(node, ast.comprehension) and node.is_async > 0)
