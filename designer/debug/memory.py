"""Pause a run before its history fills the memory, and say what fills it."""

import sys
from collections import Counter
from time import monotonic

from designer.debug.breakpoints import Stop
from designer.runs.address import NodePath
from designer.runs.stored import Slot, changed_slots, path_of
from designer.store import Version
from designer.values.scale import Scale

MEMORY_LIMIT = 10**9
"""How many bytes of values a history gains before the run pauses by itself."""
_LOOK_SECONDS = 0.002
"""Asking the system for the size of the process takes a tenth of a quick step, and little is filled in this time."""


class MemoryWatch:
    """Adds up what the versions hold, from one such pause to the next."""

    def __init__(self) -> None:
        self._scale = Scale()
        self._total = 0
        self._versions: list[Version] = []
        self._weighed = 0
        self._next_look = 0.0

    def note(self, version: Version) -> None:
        self._versions.append(version)

    def stop_past(self, limit: int | None) -> Stop | None:
        if limit is None or (now := monotonic()) < self._next_look:
            return None
        if _has_stayed_under(limit):
            self._next_look = now + _LOOK_SECONDS
            return None
        for version in self._versions[self._weighed :]:
            self._total += self._scale.weigh([*version.entries.values(), *version.named_entries.values()])
            self._weighed += 1
        if self._total <= limit:
            return None
        message = (
            f"Paused because the history has grown by {self._total / 1e6:,.0f} MB. The largest part is "
            f"{_described(self._largest())}. Each new value is kept, so going on takes more memory."
        )
        self._total, self._weighed, self._versions = 0, 0, []
        return Stop("limit", message)

    def _largest(self) -> Slot | NodePath:
        """Found by weighing again, since keeping the shares apart would slow every step."""
        scale = self._scale = Scale()
        shares: Counter[Slot | NodePath] = Counter()
        # The state comes first, so that a value which is also an input or an output is known by its key.
        for version in self._versions:
            for slot in changed_slots(version, "state"):
                shares[slot] += scale.weigh([version.entries[slot]])
        for version in self._versions:
            node = path_of(version) if version.cause == "step" else ()
            shares[node] += scale.weigh([*version.entries.values(), *version.named_entries.values()])
        return shares.most_common(1)[0][0]


if sys.platform == "win32":

    def _has_stayed_under(limit: int) -> bool:
        return False

else:
    from resource import RUSAGE_SELF, getrusage

    def _has_stayed_under(limit: int) -> bool:
        """While the whole process has, the history need not be weighed."""
        return getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) < limit


def _described(holder: Slot | NodePath) -> str:
    if isinstance(holder, Slot):
        return f"the state key {holder.name!r}" + (f" of {holder.address}" if holder.address else "")
    return f"what {'.'.join(holder)!r} took, gave or kept" if holder else "the run's input"
