"""What answers in a model's place."""

from typing import TYPE_CHECKING, Literal, Self

from designer.chat.exchange import Reply

if TYPE_CHECKING:
    from designer.chat.calls import Exchange

# Not a context variable: a stand-in begun in a cell must reach the widget's thread and a data set's workers.
_IN_USE: list["StandIn"] = []


class StandIn:
    """Answers for every model in the process, inside ``with`` or from `start` to `stop`."""

    source: Literal["replayed", "scripted"]

    def answer(self, exchange: "Exchange") -> Reply | None:
        """None leaves the request to whatever would have answered without this stand-in."""
        raise NotImplementedError

    def start(self) -> Self:
        """Stand in for the model until `stop` is called. In a notebook, this lasts across cells."""
        _IN_USE.append(self)
        return self

    def stop(self) -> None:
        """Stop standing in for the model."""
        if self in _IN_USE:
            _IN_USE.remove(self)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __deepcopy__(self, memo: object) -> Self:
        return self


def stand_ins() -> list[StandIn]:
    """Those in use, the latest first."""
    return _IN_USE[::-1]
