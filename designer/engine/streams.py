"""What `stream` and `astream` return. However its reader leaves one, the machine hears of it at once.

A bare generator would not do. One that never began runs no `finally`, and an async one that is dropped is closed only
when its loop gets round to it.
"""

from collections.abc import AsyncGenerator, Generator
from typing import Any

from designer.engine.machine import Machine
from designer.runs.trace import Event


class _Reading:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._latest_drive: int | None = machine.drives
        """If the machine has been driven again since, the turn is no longer this stream's to abandon."""
        self._has_begun = False

    def _begin(self) -> None:
        if not self._has_begun and self._latest_drive is not None:
            self._has_begun, self._latest_drive = True, self._machine.drives + 1

    def _leave(self) -> None:
        latest, self._latest_drive = self._latest_drive, None
        if latest == self._machine.drives and not self._machine.is_busy:
            if self._has_begun:
                self._machine.interrupt()
            elif not (self._machine.cursor.is_over or self._machine.cursor.is_waiting):
                self._machine.leave_turn()

    def __del__(self) -> None:
        self._leave()


class Stream(_Reading, Generator[Event, None, None]):
    def __init__(self, machine: Machine, events: Generator[Event, None, None]) -> None:
        super().__init__(machine)
        self._events = events

    def send(self, value: None) -> Event:
        self._begin()
        return self._events.send(value)

    def throw(self, *error: Any) -> Event:
        self._leave()
        return self._events.throw(*error)

    def close(self) -> None:
        self._leave()
        self._events.close()


class AsyncStream(_Reading, AsyncGenerator[Event, None]):
    def __init__(self, machine: Machine, events: AsyncGenerator[Event, None]) -> None:
        super().__init__(machine)
        self._events = events

    async def asend(self, value: None) -> Event:
        self._begin()
        return await self._events.asend(value)

    async def athrow(self, *error: Any) -> Event:
        self._leave()
        return await self._events.athrow(*error)

    async def aclose(self) -> None:
        self._leave()
        await self._events.aclose()
