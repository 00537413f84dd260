"""The anywidget that carries the editor to the page.

A widget's `_esm` is saved with the notebook once per instance, so it holds only a loader. The editor's bundle is sent
as a message, with a kernel's first editor and whenever a page asks for it.
"""

import hashlib
import uuid
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import anywidget
import comm
import traitlets

from designer.editor.channel import Channel

_STATIC = Path(__file__).parent / "static"


@cache
def _bundle() -> list[bytes]:
    return [(_STATIC / name).read_bytes() for name in ("editor.js", "editor.css")]


@cache
def _bundle_id() -> str:
    return hashlib.sha256(b"".join(_bundle())).hexdigest()[:16]


_open: dict[str, "Frontend"] = {}
_editors_made = count()


def _on_side_comm(side: Any, _opening: object) -> None:
    """A page's second way in, which a running cell does not hold up: see js/src/link/wire.ts."""

    def deliver(envelope: dict[str, Any]) -> None:
        data = envelope["content"]["data"]
        if widget := _open.get(data["to"]):
            widget._receive(data["message"])

    side.on_msg(deliver)


class Frontend(anywidget.AnyWidget):
    _esm = traitlets.Unicode().tag(sync=True)
    _bundle = traitlets.Unicode().tag(sync=True)
    _id = traitlets.Unicode().tag(sync=True)
    _ipython_display_ = None  # ipywidgets 7, which Colab has, would show the widget without `_repr_mimebundle_`.

    def __init__(self) -> None:
        own_id = uuid.uuid4().hex
        loader = (_STATIC / "loader.js").read_text(encoding="utf-8")
        super().__init__(model_id=own_id, _id=own_id, _esm=loader, _bundle=_bundle_id())
        self._channel = Channel(lambda frame: self.send(frame))
        self.on_msg(lambda _widget, message, _buffers: self._receive(message))
        comm.get_comm_manager().register_target("designer", _on_side_comm)
        _open[own_id] = self
        if next(_editors_made) == 0:  # The page is all but sure to ask, which would cost it a round trip.
            self._send_bundle()

    def close(self) -> None:
        if _open.pop(self._id, None):
            self._channel.close()
            self.layout.close()
        super().close()

    def _receive(self, message: dict[str, Any]) -> None:
        if "bundle" in message:
            self._send_bundle()
        else:
            self._channel.receive(message)

    def _send_bundle(self) -> None:
        self.send({"bundle": _bundle_id()}, _bundle())
