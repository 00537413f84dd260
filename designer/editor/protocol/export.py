"""The Export menu, and the picture that a saved notebook carries."""

from typing import Literal

from designer.editor.protocol import PageMessage, PageRequest, Topic


class DoubtfulStatement(PageMessage):
    id: str
    place: str
    text: str
    is_kept: bool
    why: str
    is_chosen: bool
    """Whether the user decided."""
    is_needed: bool
    line: int
    """Its first line in the file, or the line before which it would stand. 0 if the file is not Python."""
    line_count: int


class ExportedFile(PageMessage):
    """A file that is not yet written."""

    id: str
    folder: str
    """Where `SaveExport` puts it."""
    filename: str
    text: str
    warnings: list[str] = []
    left_out: list[str] = []
    statements: list[DoubtfulStatement] = []
    keys: list[str] = []
    """The environment variables that stand for the keys that were taken out."""


class Export(PageRequest[ExportedFile]):
    """Pictures are of the graph on show. Everything else is of the outermost graph."""

    format: Literal["py", "ipynb", "test", "html", "json", "svg", "mermaid", "dot"]
    keep_keys: bool = False


class ChooseStatement(PageRequest[None]):
    """Keep a doubtful statement or leave it out, from now on. None leaves it to the export's own judgement."""

    id: str
    keep: bool | None


class SaveOutcome(PageMessage):
    path: str
    in_the_way: str | None = None
    """If nothing was written, a digest of the other file that has this name."""


class SaveExport(PageRequest[SaveOutcome]):
    file: str
    filename: str
    replace: str | None = None
    """The `in_the_way` that the user has agreed to replace."""


class CheckExport(PageRequest[None]):
    """Begin to check a module against the run on show. `ExportCheck` tells how it goes."""

    file: str


class EndCheck(PageRequest[None]):
    """Stop any check, and forget its findings."""


class Finding(PageMessage):
    is_good: bool
    text: str


class ExportCheck(Topic):
    file: str | None = None
    is_running: bool = False
    findings: list[Finding] = []
    notes: list[str] = []


class ReadStillPicture(PageRequest[dict[str, str]]):
    """The outermost graph as it is now drawn, by MIME type."""


class AddToDataSet(PageRequest[str]):
    """Make the run on show a row, with its output as the expected one. The reply says where the row is."""

    data_set: str
    """A file's path, or the name of a list."""
    input: str = ""
    """The input's column, or with commas its columns. Blank leaves that to the data set."""
    expected: str = "expected"
    replace: bool = False
