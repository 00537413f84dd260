"""The anywidget that carries the editor to the page.

A widget's `_esm` is saved with the notebook once per instance, so it holds only a loader. The editor's bundle is sent
as a message, when a page asks for it.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from designer.widget.channel import Channel

_STATIC = Path(__file__).parent / "static"


@cache
def _bundle() -> list[bytes]:
    return [(_STATIC / name).read_bytes() for name in ("editor.js", "editor.css")]


@cache
def _bundle_id() -> str:
    return hashlib.sha256(b"".join(_bundle())).hexdigest()[:16]


class Frontend(anywidget.AnyWidget):
    _esm = traitlets.Unicode().tag(sync=True)
    _bundle = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(_esm=(_STATIC / "loader.js").read_text(encoding="utf-8"), _bundle=_bundle_id())
        self._channel = Channel(self.send)
        self.on_msg(lambda _widget, message, _buffers: self._receive(message))

    def close(self) -> None:
        if self.comm is not None:
            self._channel.close()
            self.layout.close()
        super().close()

    def _receive(self, message: dict[str, Any]) -> None:
        if "bundle" in message:
            self.send({"bundle": _bundle_id()}, _bundle())
        else:
            self._channel.receive(message)
