"""The texts that graphs are written in, and what the cell or file behind each one holds."""

import ast
import linecache
from collections import deque
from itertools import count

from designer.editor.protocol.document import GraphNotes
from designer.host import Cell, Host
from designer.source import EditError, Source, SourceFile, parse
from designer.source.chats import chat_variable

_ids = count(1)


def definition_name(statement: ast.stmt) -> str | None:
    """The function, class or Chat that a statement defines. None for an import."""
    return getattr(statement, "name", None) or chat_variable(statement)


def _key(statement: ast.stmt) -> str:
    return definition_name(statement) or ast.dump(statement)


class Buffer:
    """`text` is the truth for every editor of it. `ran` is the text as it last ran whole, if it has."""

    label: str
    is_standalone = False
    """True for a file that only the editor runs."""
    overtaken: str | None = None
    """What an edit was to make of a cell that was typed in, or run, before the edit reached it."""

    def __init__(self, text: str, namespace: dict[str, object], ran: str | None) -> None:
        self.id = next(_ids)
        self.text = text
        self.namespace = namespace
        self.notes: dict[str, GraphNotes] = {}
        self.has_run(ran)

    def has_run(self, text: str | None) -> None:
        self.ran = text
        self.is_typed_in = False
        """Its last change came from outside, and it has not run since."""
        self.redefined: dict[str, str] = {}
        """The syntax of each definition that has been run by itself since."""
        self._defined: dict[str, str] | None = None

    def definitions_to_run(self, source: Source) -> list[ast.stmt]:
        """The imports, functions and classes of this text that the namespace lacks, or has in an older form."""
        if self._defined is None:
            if source.text == self.ran:
                return []
            self._defined = {_key(each): ast.dump(each) for each in parse(self.ran or "").definitions}
        defined, written = self._defined | self.redefined, {_key(each): each for each in source.definitions}
        return [each for key, each in written.items() if defined.get(key) != ast.dump(each)]

    def has_defined(self, statement: ast.stmt) -> None:
        self.redefined[_key(statement)] = ast.dump(statement)

    def filename_for(self, text: str) -> str:
        """The name to compile a version of the text under, so that tracebacks show its lines."""
        raise NotImplementedError

    def write(self, text: str) -> None:
        raise NotImplementedError


class CellBuffer(Buffer):
    """Only a page can write a cell. `in_cell` is what it was last seen to hold."""

    def __init__(self, cell: Cell, host: Host) -> None:
        super().__init__(cell.text, host.namespace, cell.text)
        self.cell = cell
        self.in_cell = cell.text
        self.metadata: object = None
        """Our part of the cell's metadata, as it was last seen."""
        self._host = host
        self._on_the_way: deque[str] = deque(maxlen=32)

    @property
    def label(self) -> str:  # type: ignore[override]
        return "its cell" if self.cell.number is None else f"cell {self.cell.number}"

    @property
    def is_written(self) -> bool:
        return self.text == self.in_cell

    def filename_for(self, text: str) -> str:
        return self._host.name_code(self.cell._replace(text=text))

    def write(self, text: str) -> None:
        self.text = text
        self._on_the_way.append(text)

    def saw(self, text: str) -> bool:
        """Note what the cell holds. True if that is someone's typing, and not one of our writes arriving."""
        typed = text not in (self.in_cell, self.text, *self._on_the_way)
        self.in_cell = text
        if typed or self.is_written:
            self._on_the_way.clear()
        return typed


class AbsentSource(Buffer):
    """Stands in for the text of a graph that library code built. `label` is the variable that holds the graph."""

    def __init__(self, label: str) -> None:
        super().__init__(f"# {label} is a ready-made graph, so it has no source to show.\n", {}, "")
        self.label = label

    def refusal(self) -> EditError:
        return EditError(f"{self.label} is a ready-made graph, so it cannot be edited. Change the call that makes it.")

    def write(self, text: str) -> None:
        raise self.refusal()


class MissingSource(AbsentSource):
    """Stands in for a block of the user's that is in no cell and no file, such as one that `exec` ran."""

    def __init__(self, label: str) -> None:
        text = f"# The source of {label} cannot be found, so it can be run and debugged, but not edited.\n"
        Buffer.__init__(self, text, {}, "")
        self.label = label

    def refusal(self) -> EditError:
        return EditError(
            f"The source of {self.label} cannot be found, so it cannot be edited. "
            "Editing needs its `with Define(...)` block in a cell or a file."
        )


class ForeignSource(AbsentSource):
    """Stands in for the code that builds another library's graph."""

    def __init__(self, label: str, library: str, namespace: dict[str, object]) -> None:
        text = f"# {label} is a {library} graph. Change it in its cell, and run that again.\n"
        Buffer.__init__(self, text + "# The Source tab has the function of each node.\n", namespace, "")
        self.label, self.library = label, library

    def refusal(self) -> EditError:
        return EditError(f"A {self.library} graph cannot be edited here. Change it in its cell, and run that again.")


class FileBuffer(Buffer):
    def __init__(self, file: SourceFile, namespace: dict[str, object], *, imported: bool) -> None:
        super().__init__(file.text, namespace, file.text if imported else None)
        self.file = file
        self.label = file.path.name
        self.is_standalone = not imported
        self.fault: str | None = None
        """Why the file cannot be read just now."""

    def filename_for(self, text: str) -> str:
        linecache.checkcache(str(self.file.path))
        return str(self.file.path)

    def write(self, text: str) -> None:
        self.file = self.file.save(text)
        self.text = text
