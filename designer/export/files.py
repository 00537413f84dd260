"""Read the text files that people bring, and write exports without harming what is there."""

import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from designer.export.errors import ExportError, InputError
from designer.export.limits import MOST_FILE_BYTES

StrPath = str | os.PathLike[str]


def read_text(path: Path) -> str:
    """UTF-8, 16 or 32, with or without a byte order mark."""
    try:
        if path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_FILE_BYTES:,} bytes.")
        with path.open("rb") as file:
            return decode(file.read(MOST_FILE_BYTES), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def decode(content: bytes, origin: str) -> str:
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{origin}:{line}: this is not {encoding} text. Save the file as UTF-8.") from None


def parse_json(text: str, origin: str) -> Any:
    if not text.strip():
        raise InputError(f"{origin} is empty, where JSON was expected.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{origin} is not valid JSON: {error.msg.removesuffix(' at')} at {place}.") from None
    except RecursionError:
        raise InputError(f"{origin} is nested too deeply to read.") from None
    except ValueError as error:
        raise InputError(f"{origin} cannot be read: {error}.") from None


def write_text(path: StrPath, text: str, *, overwrite: bool = False) -> Path:
    """The file appears whole or not at all, and replaces another only with `overwrite`."""
    path = Path(path)
    target = path.resolve()
    draft = target.parent / f".designer-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise ExportError(f"{path} is not a regular file. Name a file to write.")
        try:
            with draft.open("xb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                _claim(target, draft)
            elif target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except FileExistsError:
        raise ExportError(f"{path} exists. Choose another name, or replace it: --force, overwrite=True.") from None
    except OSError as error:
        raise ExportError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def _claim(target: Path, draft: Path) -> None:
    """Take a name only if it is free. A link does so in one step, but not every file system has links."""
    try:
        target.hardlink_to(draft)
    except OSError:
        target.touch(exist_ok=False)
