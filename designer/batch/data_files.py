"""A data set in a CSV or JSON Lines file. Changing one row leaves the bytes of the others as they are."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from designer.batch.sheets import CsvSheet, csv_text
from designer.errors import InputError, UsageError, listing
from designer.files import StrPath, decode, read_bytes, write_whole

Format = Literal["csv", "jsonl"]
_FORMATS: dict[str, Format] = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def read_data_set(path: StrPath) -> list[Any]:
    """The rows of a .csv, .tsv or .jsonl file, for `run_many`. Every cell of a CSV file is text."""
    return DataFile(Path(path)).records


def format_of(path: Path) -> Format:
    if (format := _FORMATS.get(path.suffix.lower())) is None:
        raise UsageError(f"{path} must end in .csv, .tsv or .jsonl. A spreadsheet can save it as CSV UTF-8.")
    return format


def delimiter_of(path: Path) -> str:
    """For a new file."""
    return "\t" if path.suffix.lower() == ".tsv" else ","


class DataFile:
    def __init__(self, path: Path, *, may_be_new: bool = False) -> None:
        self.path, is_csv = path, format_of(path) == "csv"
        self._content = self._read() if may_be_new else read_bytes(path)
        self._text = decode(self._content, str(path))
        self._sheet = CsvSheet.read(self._text, str(path)) if is_csv else None
        self.records: list[Any]
        if (sheet := self._sheet) is not None:
            self._spans = [(line.start, line.end) for line in sheet.lines]
            self.records = [*map(sheet.record, sheet.lines)]
        else:
            lines = re.finditer(r"[^\r\n]+(?:\r\n?|\n)?", self._text)
            self._spans = [line.span() for line in lines if line[0].strip()]
            self.records = [self._parsed(*span) for span in self._spans]

    @property
    def columns(self) -> list[str]:
        return [] if self._sheet is None else [name for name in self._sheet.columns if name]

    def put(self, index: int, record: Mapping[str, Any]) -> None:
        """In place of a row, or with the index after the last, as a new one."""
        text = self._text
        newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        if index < len(self._spans):
            before, after = text[: self._spans[index][0]], text[self._spans[index][1] :]
        else:
            before, after = text if text[-1:] in ("", "\n", "\r") else text + newline, ""
        # Without the mark, Excel does not take a file for UTF-8.
        encoding = "utf-8-sig" if self._sheet and not self._content else json.detect_encoding(self._content)
        try:
            content = (before + self._line(record, newline) + after).encode(encoding)
            write_whole(self.path, content, overwrite=True, check=self._check_unchanged)
        except (OSError, UnicodeEncodeError) as error:
            raise UsageError(f"{self.path} cannot be written: {getattr(error, 'strerror', error)}.") from None

    def _line(self, record: Mapping[str, Any], newline: str) -> str:
        if (sheet := self._sheet) is None:
            return json.dumps(record, ensure_ascii=False) + newline
        if other := [name for name, value in record.items() if not isinstance(value, str)]:
            raise UsageError(f"A CSV file holds only text, and {other[0]!r} is not text. Use a .jsonl file.")
        if not sheet.columns:
            return csv_text([list(record), list(record.values())], delimiter_of(self.path), newline)
        if missing := [name for name in record if name not in sheet.columns]:
            raise UsageError(f"{self.path} has no column {missing[0]!r}. It has {listing(self.columns)}.")
        return csv_text([[record.get(name, "") for name in sheet.columns]], sheet.delimiter, newline)

    def _parsed(self, start: int, end: int) -> object:
        try:
            return json.loads(self._text[start:end])
        except (ValueError, RecursionError) as error:
            place = f"{self.path}:{self._text.count(chr(10), 0, start) + 1}"
            reason = getattr(error, "msg", "It is too large").removesuffix(" at")
            raise InputError(f"{place}: each line must be one whole JSON value, and this is not. {reason}.") from None

    def _read(self) -> bytes:
        return read_bytes(self.path) if self.path.exists() else b""

    def _check_unchanged(self) -> None:
        if self._read() != self._content:
            raise UsageError(f"Someone else has just changed {self.path}, so nothing was added. Try again.")
