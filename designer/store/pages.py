"""Read a run's records a page at a time, so that a long run is never read further back than is asked for.

A record is a checksum and lines of JSON: a head that places the version, its details, and the pieces it adds. The head
of a page's first record also says all that is needed of the earlier heads. That record may have one more line, before
its pieces, which lists every slot of its version. Format 1 has neither, so its pages are read from the first on.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import repeat
from typing import Any
from zlib import crc32

from designer.store.base import Run, Store, run_name
from designer.store.errors import CorruptStoreError, UnknownRunError
from designer.store.format import Ref, from_json
from designer.store.version import Entry, SlotKey, Version
from designer.values.frozen import Frozen

PAGE = 64
_CHECKSUM = 8
_PLAIN_HEAD = 9
_SMALL_RECORD = 8192


def checksum(number: int, payload: bytes) -> bytes:
    # Seeded with the number, so that a lost record is noticed too.
    return b"%08x" % crc32(payload, number)


def _head(record: bytes) -> list[Any]:
    head: list[Any] = from_json(record[_CHECKSUM : record.index(b"\n")])
    return head


class _StoredVersion(Version):
    """Its values are read only when asked for. So are `meta` and `named_entries`, which resuming has no need of."""

    __slots__ = ("_load", "_record")

    def __init__(self, number: int, record: bytes, slots: list[SlotKey], load: Callable[[Ref, str], Frozen]) -> None:
        self.parent, self.branch, self.cause, self.time, _, _, _, numbers, refs = _head(record)[:_PLAIN_HEAD]
        self.number, self._record, self._load = number, record, load
        self.entries = {slots[slot]: refs[at] for at, slot in enumerate(numbers)}

    def __getattr__(self, name: str) -> Any:
        if name in ("meta", "named_entries"):
            self.meta, self.named_entries = from_json(self._record.split(b"\n")[1])
        return object.__getattribute__(self, name)

    def read(self, entry: Entry, key: str) -> Frozen:
        return self._load(entry, key)


class Page:
    """Up to `PAGE` versions in a row. The counts and tables are as they stand after the last of them."""

    def __init__(self, start: int, piece_count: int, slots: list[SlotKey], branches: dict[int, int]) -> None:
        self.start = start
        self.piece_count = piece_count
        self.slots = slots
        """What the numbers in the heads stand for. In format 1 all pages share one list."""
        self.slot_count = len(slots)
        self.branches = branches
        self.status: str | None = None
        self.all_slots: bytes | None = None
        """The line that lists the slots of the first version."""
        self.versions: list[Version | bytes] = []
        """A record stands in for its version until that is asked for. Most are read only for their pieces."""
        self.first_pieces: list[int] = []
        self.records: list[Any] = []
        """Each record, or its parsed pieces. None if it was written here: only another writer makes it needed."""

    def continued(self) -> "Page":
        """The next page, if it does not stand alone."""
        page = Page(self.start + PAGE, self.piece_count, self.slots, self.branches.copy())
        page.slot_count = self.slot_count
        return page

    def name_slots(self, slots: list[SlotKey]) -> None:
        self.slots[self.slot_count : self.slot_count + len(slots)] = slots
        self.slot_count += len(slots)

    def add(self, version: Version, pieces: int, status: str) -> None:
        self.branches[version.branch], self.status = version.number, status
        self.versions.append(version)
        self.records.append(None)
        self.first_pieces.append(self.piece_count)
        self.piece_count += pieces

    def take_in(self, records: list[bytes]) -> None:
        heads = from_json(b"[%s]" % b",".join([record[_CHECKSUM : record.index(b"\n")] for record in records]))
        for number, head in enumerate(heads, self.start + len(self.versions)):
            self.branches[head[1]] = number
            self.first_pieces.append(self.piece_count)
            self.piece_count += head[5]
            if head[6]:
                self.name_slots(list(map(tuple, head[6])))
        self.status = heads[-1][4]
        self.versions += records
        self.records += records


class Pages:
    """The pages of one run. The last is always at hand, and any other is read when it is first needed."""

    def __init__(self, store: Store, run: Run, load: Callable[[Ref, str], Frozen]) -> None:
        self._store, self._run, self._load = store, run, load
        self.last = Page(0, 0, [], {})
        self._pages: dict[int, Page] = {}
        self._first_pieces: dict[int, int] = {0: 0}
        self._unparsed: dict[int, bytes] = {}
        self._last_parsed: tuple[int, list[Any]] = (0, [])
        self._last_searched = self.last

    @property
    def count(self) -> int:
        """How many versions there are."""
        return self.last.start + len(self.last.versions)

    def read_on(self) -> None:
        """Take in what the store has gained. The first time, that begins at its last page."""
        start = self.count or max(0, self._run.versions - 1) // PAGE * PAGE
        records = self._store.read(self._run, start)
        if start > self.count and not records:
            raise self._fault(start)
        self._check(records, start)
        while records:
            room = PAGE - start % PAGE
            page = self.last if start % PAGE else self._begin(start // PAGE, records[0])
            page.take_in(records[:room])
            self._pages[start // PAGE] = self.last = page
            start += room
            del records[:room]

    def keep(self, page: Page) -> None:
        """Take a page that was begun here."""
        self._pages[page.start // PAGE] = self.last = page

    def version(self, number: int) -> Version:
        page = self._page(number // PAGE)
        if isinstance(version := page.versions[number % PAGE], bytes):
            version = page.versions[number % PAGE] = _StoredVersion(number, version, page.slots, self._load)
        return version

    def all_slots(self, number: int) -> dict[SlotKey, Ref] | None:
        """The slots of a version, if its record lists them."""
        line = None if number % PAGE else self._page(number // PAGE).all_slots
        return None if line is None else {tuple(slot): ref for slot, ref in from_json(line)}

    def piece(self, number: int) -> object:
        first, pieces = self._last_parsed
        if not 0 <= number - first < len(pieces):
            page = self._last_searched
            if not (page.first_pieces and page.first_pieces[0] <= number < page.piece_count):
                page = self._last_searched = self._page(self._page_with(number, near=page.start // PAGE))
            at = bisect_right(page.first_pieces, number) - 1
            self._last_parsed = first, pieces = page.first_pieces[at], self._pieces_of(page, at)
        return pieces[number - first]

    def _page_with(self, piece: int, near: int) -> int:
        # A long list is read from its last append back to its first, and so is the page just before these pieces.
        if near and piece < (first := self._first_piece(near)):
            if first - piece <= PAGE:
                self._page(near - 1)
            if self._first_piece(near - 1) <= piece:
                return near - 1
        return bisect_right(range((self.count - 1) // PAGE + 1), piece, key=self._first_piece) - 1

    def _first_piece(self, index: int) -> int:
        """The number of a page's first piece, for which one record is enough."""
        if index not in self._first_pieces:
            opening = [] if index in self._pages else _head(self._records(index * PAGE, 1)[0])[_PLAIN_HEAD:]
            self._first_pieces[index] = opening[0] if opening else self._page(index).first_pieces[0]
        return self._first_pieces[index]

    def _pieces_of(self, page: Page, at: int) -> list[Any]:
        """A small record is parsed again when needed, which is quicker than the collector's walks over them all."""
        record = page.records[at] or self._records(page.start + at, 1)[0]
        if type(record) is list:
            return record
        pieces: list[Any] = from_json(record[record.rindex(b"\n") + 1 :])
        if len(record) > _SMALL_RECORD:
            page.records[at] = pieces
        return pieces

    def _page(self, index: int) -> Page:
        if index not in self._pages:
            records = self._records(index * PAGE, PAGE)
            page = self._begin(index, records[0])
            page.take_in(records)
            self._pages[index] = page
        return self._pages[index]

    def _begin(self, index: int, record: bytes) -> Page:
        if opening := _head(record)[_PLAIN_HEAD:]:
            page, lines = Page(index * PAGE, opening[0], [], dict(opening[1])), record.split(b"\n")
            page.all_slots = lines[2] if len(lines) > 3 else None
            return page
        if not index:
            return Page(0, 0, [], {})
        if index - 1 not in self._pages:
            for earlier in range(index):  # Oldest first, or each would ask for the one before it.
                self._page(earlier)
        return self._pages[index - 1].continued()

    def _records(self, start: int, count: int) -> list[bytes]:
        numbers = range(start, start + count)
        if not all(map(self._unparsed.__contains__, numbers)):
            self._unparsed.update(self._store.read_range(self._run, start, start + count))
        records = list(map(self._unparsed.get, numbers, repeat(b"")))
        self._check(records, start)
        return records

    def _check(self, records: list[bytes], start: int) -> None:
        for number, record in enumerate(records, start):
            if type(record) is not bytes or record[:_CHECKSUM] != checksum(number, record[_CHECKSUM:]):
                self._unparsed.clear()
                raise self._fault(number)

    def _fault(self, number: int) -> Exception:
        run = self._run
        name, now = run_name(run.run_id, run.partition), self._store.find_run(run.run_id, run.partition)
        if now is None or now.token != run.token:
            return UnknownRunError(f"Version {number} of {name} cannot be read: {self._store!r} no longer has the run.")
        return CorruptStoreError(
            f"Version {number} of {name} in {self._store!r} is damaged or missing: it fails its checksum. "
            "Restore the store from a backup, or delete the run."
        )
