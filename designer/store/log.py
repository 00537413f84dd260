"""The versions of one run as the records of a store. `designer.store.pages` says how a record is laid out."""

from collections.abc import Callable, Collection
from functools import partial
from threading import RLock
from typing import Any

from designer.store.base import Run, Store, run_name
from designer.store.decoding import Decoder
from designer.store.encoding import Encoder, Numbering
from designer.store.format import FORMAT, Ref, json_bytes
from designer.store.pages import PAGE, Page, Pages, checksum
from designer.store.version import DELETED, Entry, SlotKey, Version, key_of
from designer.values.classes import Classes
from designer.values.collector import collector_paused
from designer.values.frozen import Frozen


class Log:
    def __init__(self, store: Store, run: Run, classes: Classes | None) -> None:
        self._store = store
        self._run = run
        self._name = run_name(run.run_id, run.partition)
        self._lock = RLock()
        self._pages = Pages(store, run, self.load)
        self._slot_numbers: dict[SlotKey, int] = {}
        """Those of the last page."""
        self._numbering = Numbering()
        self._is_current_format = True if run.format == FORMAT else None
        self._transient: dict[int, frozenset[SlotKey]] = {}
        """The slots that each version written here has in memory only."""
        self._next_listing = 0
        blob = partial(store.read_blob, run)
        self._decoder = Decoder(self._numbering, store.serializer, classes, self._pages.piece, blob)

    def write(
        self,
        version: Version,
        transient: Collection[SlotKey],
        status: str,
        may_be_unsaved: Callable[[SlotKey], bool] | None = None,
    ) -> None:
        """Append a version. If this raises, neither the store's versions nor this log have changed."""
        with self._lock:
            if self._is_current_format is None:
                self._is_current_format = self._store.set_format(self._run, FORMAT)
            number, page, slot_numbers, stands_alone = version.number, self._pages.last, self._slot_numbers, False
            if len(page.versions) == PAGE:
                if stands_alone := self._is_current_format:
                    page, slot_numbers = Page(number, page.piece_count, [], page.branches.copy()), {}
                else:
                    page = page.continued()
            encoder = Encoder(self._numbering, self._store.serializer)
            new_slots: list[SlotKey] = []
            numbers, refs, named = [], [], {}
            for slot, entry in version.entries.items():
                if transient and slot in transient:
                    continue
                if (at := slot_numbers.get(slot)) is None:
                    at = page.slot_count + len(new_slots)
                    new_slots.append(slot)
                numbers.append(at)
                lenient = may_be_unsaved is not None and may_be_unsaved(slot)
                refs.append(entry if entry is DELETED else encoder.encode(entry, key_of(slot), lenient))
            for name, entry in version.named_entries.items():
                named[name] = encoder.encode(entry, name, lenient=True)
            middle = json_bytes((version.meta, named))
            if stands_alone and number >= self._next_listing:
                page.all_slots = self._listing(version, dict(zip(new_slots, refs, strict=True)), encoder)
                middle += b"\n" + page.all_slots
            branch, time, pieces = version.branch, version.time, encoder.pieces
            head: list[Any] = [
                version.parent,
                branch,
                version.cause,
                time,
                status,
                len(pieces),
                new_slots,
                numbers,
                refs,
            ]
            if stands_alone:
                head += page.piece_count, list(page.branches.items())
            payload = b"\n".join((json_bytes(head), middle, json_bytes(pieces)))
            blobs = dict(encoder.blobs.values()) if encoder.blobs else {}
            self._store.append(self._run, number, checksum(number, payload) + payload, blobs, status, time)
            encoder.confirm()
            if new_slots:
                slot_numbers.update((slot, at) for at, slot in enumerate(new_slots, page.slot_count))
                page.name_slots(new_slots)
            if transient:
                self._transient[number] = frozenset(transient)
            page.add(version, len(pieces), status)
            if number == page.start:
                self._slot_numbers = slot_numbers
                self._pages.keep(page)

    def read_on(self) -> tuple[int, dict[int, int], str | None]:
        """Catch up with the store. Gives how many versions there are, the newest of each branch, and the status."""
        with self._lock, collector_paused():
            self._pages.read_on()
            last = self._pages.last
            self._numbering.count = last.piece_count
            self._slot_numbers = {slot: at for at, slot in enumerate(last.slots)}
            return self._pages.count, last.branches.copy(), last.status

    def version(self, number: int) -> Version:
        with self._lock:
            return self._pages.version(number)

    def listed_slots(self, number: int) -> dict[SlotKey, Ref] | None:
        """All the stored slots of a version, if they can be had without its ancestors."""
        with self._lock:
            return self._pages.all_slots(number)

    def load(self, entry: Entry, key: str) -> Frozen:
        if type(entry) is Frozen:
            return entry
        with self._lock, collector_paused():
            return self._decoder.decode(entry, f"{key!r} of {self._name}")

    def _listing(self, version: Version, changes: dict[SlotKey, Ref], encoder: Encoder) -> bytes:
        """Every stored slot of the version that makes these changes. Values that were stored are only referred to."""
        line, entries, parent = [], None, version.parent
        while parent is not None and (parent % PAGE or (entries := self._pages.all_slots(parent)) is None):
            line.append(earlier := self._pages.version(parent))
            parent = earlier.parent
        entries = entries or {}
        for earlier in reversed(line):
            if transient := self._transient.get(earlier.number):
                entries.update((slot, entry) for slot, entry in earlier.entries.items() if slot not in transient)
            else:
                entries.update(earlier.entries)
        listed = [
            (slot, encoder.encode(entry, key_of(slot), lenient=True) if type(entry) is Frozen else entry)
            for slot, entry in (entries | changes).items()
            if entry != DELETED
        ]
        # The more slots, the rarer the lists of them, which keeps the log linear in the run's length.
        self._next_listing = version.number + len(listed) // 2
        return json_bytes(listed)
