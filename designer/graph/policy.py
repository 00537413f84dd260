"""How a node is called: how many calls at once, for how long, and how often again after a failure."""

from collections.abc import Iterator
from math import isfinite
from typing import Any, NamedTuple

DEFAULT_BACKOFF = 1.0
LONGEST_BACKOFF = 60.0


class Policy(NamedTuple):
    """Each is None unless it was given. Times are in seconds."""

    concurrency: int | None = None
    retries: int | None = None
    backoff: float | None = None
    timeout: float | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def delay(self, failures: int) -> float:
        """The wait after so many failures. It doubles each time, but is never made longer than a minute."""
        first = DEFAULT_BACKOFF if self.backoff is None else self.backoff
        return max(first, min(first * 2.0 ** min(failures - 1, 64), LONGEST_BACKOFF))

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each option whose value makes no sense, with what it should be."""
        for name, value in self.given.items():
            is_whole = type(value) is int
            is_number = is_whole or (type(value) is float and isfinite(value))
            fits, wanted = {
                "concurrency": (is_whole and value >= 1, "a whole number from 1"),
                "retries": (is_whole and value >= 0, "a whole number from 0"),
                "backoff": (is_number and value >= 0, "a number of seconds, 0 or more"),
                "timeout": (is_number and value > 0, "a number of seconds above 0"),
            }[name]
            if not fits:
                yield name, wanted


NO_POLICY = Policy()
