"""Edits that have not reached their cells, kept on disk so that they outlive the kernel."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from designer.files import write_whole

log = logging.getLogger("designer.widget")


class Draft(BaseModel, frozen=True):
    id: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    base: str
    """What the cell held."""
    text: str
    """What the edits made of that."""


class Drafts:
    """A file for each, since kernels share the folder. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def read(self) -> list[Draft]:
        found = []
        for path in sorted(self._folder.glob("*.json")) if self._folder else ():
            with suppress(OSError, ValidationError):
                found.append(Draft.model_validate_json(path.read_bytes()))
        return found

    def has(self, draft: Draft) -> bool:
        return self._folder is not None and os.path.exists(self._folder / f"{draft.id}.json")

    def save(self, draft: Draft) -> None:
        if self._folder is None:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._folder / f"{draft.id}.json", draft.model_dump_json().encode(), overwrite=True)
        except (OSError, ValueError) as error:
            log.warning("The editor's unwritten edits will not outlive this kernel: %s", error)

    def remove(self, draft: Draft) -> None:
        if self._folder is not None:
            with suppress(OSError):
                (self._folder / f"{draft.id}.json").unlink()
