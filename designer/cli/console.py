"""How the command speaks. A user's text is never read as markup, and an expected fault has no traceback of ours."""

import reprlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich.console import Console

import designer
from designer.errors import DesignerError
from designer.export import LoadError
from designer.picture.labels import printable
from designer.runs.errors import RunError

_OUR_FOLDER = str(Path(designer.__file__).parent)
_PREVIEW = reprlib.Repr()
_PREVIEW.maxstring = _PREVIEW.maxother = 70


def tell(message: str, style: str | None = None) -> None:
    Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True).print(message, style=style)


def emit(text: str) -> None:
    """UTF-8 whatever the locale, since it is a file's content."""
    typer.echo(text.encode(errors="backslashreplace"), nl=False)


def preview(value: object) -> str:
    try:
        return printable(_PREVIEW.repr(value))
    except ValueError:  # Python refuses to write out a very long integer.
        return f"<{type(value).__name__}, too long to show>"


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except DesignerError as error:
        if isinstance(error, RunError | LoadError) and (cause := error.__cause__):
            frames = traceback.extract_tb(cause.__traceback__)
            theirs = [frame for frame in frames if not frame.filename.startswith(_OUR_FOLDER)]
            sys.stderr.writelines(traceback.format_list(theirs))
        tell(f"error: {error}", "red")
        raise typer.Exit(1) from None
