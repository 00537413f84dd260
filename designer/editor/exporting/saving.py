"""Save an export in a folder, in place of another file only if the user has agreed to lose that very content."""

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from designer.editor.protocol.export import SaveOutcome
from designer.errors import ExportError
from designer.files import read_bytes, write_text


def notebook_path() -> Path | None:
    """Jupyter's server tells this to the kernels that it starts. The working directory may have changed since."""
    path = Path(os.environ.get("JPY_SESSION_NAME", ""))
    return path if path.is_absolute() and path.parent.is_dir() else None


def save(text: str, folder: Path, filename: str, *, replace: str | None, sources: Iterable[Path]) -> SaveOutcome:
    """`sources` are never replaced, and nor is the notebook."""
    if not filename.strip() or not filename.isprintable() or Path(filename).name != filename:
        raise ExportError(f"{filename!r} is not a file's name. Give a name with no folder in it.")
    path = folder / filename
    if any(_is_same_file(path, each) for each in (*sources, notebook_path()) if each):
        raise ExportError(f"{filename} holds the code that you are working on. Choose another name.")
    present = read_bytes(path, fault=ExportError) if os.path.isfile(path) else None
    if present is not None and present != text.encode() and (digest := sha256(present).hexdigest()) != replace:
        return SaveOutcome(path=str(path), in_the_way=digest)
    return SaveOutcome(path=str(write_text(path, text, overwrite=present is not None)))


def _is_same_file(one: Path, other: Path) -> bool:
    """On macOS and Windows, names that differ in case lead to one file."""
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
