"""Take the keys out of a run before anything is made of it. A preview or a diff could cut one past recognising."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from operator import is_

from pydantic import SecretStr

from designer.editor.previews.inspector import freeze
from designer.keys import LOOKS_LIKE_A_KEY, SECRET_NAME, keys_in_environment, redacted, without_keys
from designer.runs.address import Address
from designer.runs.stored import Slot
from designer.store import History, LoadError, Run, Version
from designer.store.format import FORMAT
from designer.store.version import DELETED, Entry
from designer.values.frozen import HOLDERS, PAIRED, Frozen, FrozenPart
from designer.values.shapes import hidden_names

_SHORTEST_SOUGHT = 8
"""A shorter secret could be any word, so it is hidden only where its name gives it away."""
_PRIVATE_KEY = re.compile(r"-----BEGIN[A-Z ]*PRIVATE KEY.*?(?:-----END[A-Z ]*PRIVATE KEY-*|\Z)", re.DOTALL)
_PICTURE = re.compile(r"data:image/\w+;base64,[A-Za-z0-9+/=]+")
_WORDS = re.compile(r"[A-Za-z][a-z_ ]*")


class Hider:
    """Knows `keys`, and any other by its looks or by a name that it has in the run, the environment or `variables`."""

    def __init__(self, variables: Mapping[str, object], keys: Iterable[str]) -> None:
        self.has_hidden = False
        self._named = {*keys_in_environment(), *keys}
        self._masks: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._searched: set[Frozen] = set()
        self._records: dict[Frozen, FrozenPart] = {}
        for name, value in list(variables.items()):
            if type(value) is SecretStr:
                self._learn(value.get_secret_value())
            elif _is_secret(f"_{name}"):  # A variable called KEY is one, unlike a field called key.
                self._learn(value)

    def copy_of(self, history: History) -> History:
        """The history as it is now, without its keys. Its values are to be shown, and no run can go on from them."""
        versions, now = [history[number] for number in range(len(history))], datetime.now(UTC)
        classes: dict[Address, type] = {}
        changes = [list(_changes(version, classes)) for version in versions]
        parts = [{name: _read(each, entry, name) for name, entry in each.named_entries.items()} for each in versions]
        for own, changed in zip(parts, changes, strict=True):
            for record in own.values():
                self._search(record.piece, is_secret=False)
            for _, value, is_secret in changed:
                self._search(value and value.piece, is_secret=is_secret)
        copy = History(None, Run(history.run_id, history.partition, history.graph, "", FORMAT, now, now))
        for version, own, changed in zip(versions, parts, changes, strict=True):
            slots = {slot: value and self.record(value, is_secret=is_secret) for slot, value, is_secret in changed}
            values = {name: self.record(value) for name, value in own.items()}
            copy.commit(version.parent, version.branch, version.cause, slots, values, version.meta)
        return copy

    def record(self, value: Frozen, *, is_secret: bool = False) -> Frozen:
        piece = self._piece(value.piece, is_secret=is_secret)
        return value if piece is value.piece else Frozen.of(piece)

    def shown(self, text: str) -> str:
        """For each text of the finished page, which may come from a `repr` or from code.

        A secret that is a plain word stays, since this is also given the names of nodes and the page's own terms.
        """
        return self._text(text, keeps_words=True)

    def _learn(self, secret: object) -> None:
        if type(secret) is str and len(secret) >= _SHORTEST_SOUGHT:
            self._named.add(secret)

    def _search(self, piece: FrozenPart, *, is_secret: bool) -> None:
        if is_secret:
            self._learn(Frozen.of(piece).scalar)
        if type(piece) is Frozen and piece.shape in HOLDERS and piece not in self._searched:
            self._searched.add(piece)
            for part, is_named_so in _parts(piece):
                self._search(part, is_secret=is_named_so)

    def _piece(self, piece: FrozenPart, *, is_secret: bool) -> FrozenPart:
        if is_secret and (record := Frozen.of(piece)).cls in (str, bytes) and record.scalar:
            self.has_hidden = True
            return self._mask(str(record.scalar))
        if type(piece) is str:
            if piece not in self._texts:
                self._texts[piece] = self._text(piece)
            return piece if self._texts[piece] == piece else self._texts[piece]
        if type(piece) is bytes:
            text = piece.decode("latin-1")
            return piece if not piece.isascii() or (hidden := self._text(text)) == text else hidden.encode()
        if type(piece) is not Frozen:
            return piece
        if piece not in self._records:
            self._records[piece] = self._rebuilt(piece)
        return self._records[piece]

    def _rebuilt(self, record: Frozen) -> FrozenPart:
        """The same record if it holds no key, so that it goes on sharing its parts."""
        if record.shape == "text":
            text = record.scalar
            return record if (hidden := self._text(text)) == text else hidden
        if record.shape not in HOLDERS:
            return record
        parts = [self._piece(part, is_secret=is_secret) for part, is_secret in _parts(record)]
        is_same = all(map(is_, parts, record.parts()))
        return record if is_same else Frozen(record.shape, record.cls, parts, record.detail)

    def _text(self, text: str, *, keeps_words: bool = False) -> str:
        if _PICTURE.fullmatch(text):  # Any stretch of base 64 looks like a key.
            return text
        named = (each for each in self._named if each in text and not (keeps_words and _WORDS.fullmatch(each)))
        hidden = text
        for secret in sorted(named, key=len, reverse=True):
            hidden = hidden.replace(secret, self._mask(secret))
        for pattern in (_PRIVATE_KEY, LOOKS_LIKE_A_KEY):
            hidden = pattern.sub(lambda found: self._mask(found[0]), hidden)
        hidden = redacted(without_keys(hidden))
        self.has_hidden |= hidden != text
        return hidden

    def _mask(self, secret: str) -> str:
        """Numbered, so that Compare still tells two keys apart, and two long ids that look like keys stay two."""
        return self._masks.setdefault(secret, f"[hidden-{len(self._masks) + 1}]")


def _is_secret(name: object, holder: type = object) -> bool:
    return type(name) is str and (bool(SECRET_NAME.search(name)) or name in hidden_names(holder))


def _parts(record: Frozen) -> Iterator[tuple[FrozenPart, bool]]:
    """Each with whether its name says that it is a secret."""
    parts, is_paired = record.parts(), record.shape in PAIRED
    for at, part in enumerate(parts):
        yield part, is_paired and at % 2 == 1 and _is_secret(parts[at - 1], record.cls)


def _changes(version: Version, classes: dict[Address, type]) -> Iterator[tuple[Slot, Frozen | None, bool]]:
    """Those of the slots that a report reads. `classes` is kept up to date with the class of each state."""
    entries = {Slot(key): entry for key, entry in version.entries.items()}
    for slot, entry in entries.items():
        if slot.kind == "class" and isinstance(entry, Frozen) and isinstance(entry.detail, type):
            classes[slot.address] = entry.detail
    for slot, entry in entries.items():
        if slot.kind in ("state", "private", "model"):
            is_secret = slot.kind == "private" or _is_secret(slot.name, classes.get(slot.address, object))
            yield slot, None if entry == DELETED else _read(version, entry, f"the key {slot.name}"), is_secret


def _read(version: Version, entry: Entry, name: str) -> Frozen:
    """One value that needs the user's code, such as a registered type, must not hide the others."""
    try:
        return version.read(entry, name)
    except LoadError as error:
        why = f"<{error}>"
        return freeze({"input": {0: why}, "notes": [("log", why)]}.get(name, why))
