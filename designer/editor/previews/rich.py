"""Previews that say more than a tree: long text, tables, arrays, pictures and conversations."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

from designer.editor.previews.summary import LARGEST_OPENED, clip, counted, inline, printable, safe_repr
from designer.editor.protocol.values import ChatLine, ChatPreview, ImagePreview, Preview, TablePreview, TextPreview
from designer.values.frozen import Frozen
from designer.values.handles import package_of
from designer.values.thawing import thaw

LONGEST_TEXT = 20_000
_ROWS, _COLUMNS, _CELL = 20, 20, 60
_MESSAGES, _LONGEST_MESSAGE = 50, 4_000
_THUMBNAIL = (640, 640)
_LARGEST_PICTURE_FILE = 2 * 2**20
_PICTURE_FILES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


def preview(value: Frozen) -> Preview | None:
    """None for a value that is best shown as a tree."""
    if value.kind == "scalar":
        return _of_scalar(value.scalar)
    if value.kind in ("list", "tuple"):
        return _conversation(value)
    if value.kind not in ("array", "opaque"):
        return None
    if value.size > LARGEST_OPENED:
        return text_preview(f"Over {LARGEST_OPENED // 2**20} MB: evaluate an expression to see a part of it.")
    try:
        return _of_object(thaw(value), package_of(value.cls))
    except Exception as error:
        return text_preview(f"This {value.type_name} cannot be shown: {safe_repr(error)}")


def text_preview(text: str) -> TextPreview:
    return TextPreview(text=printable(text[:LONGEST_TEXT]), omitted=max(0, len(text) - LONGEST_TEXT))


def fields_of(value: Frozen, most: int = 12) -> dict[str, Frozen]:
    """The first named parts of a dict, model or object."""
    if value.kind not in ("dict", "model", "object"):
        return {}
    named = ((key.scalar if isinstance(key, Frozen) else key, child) for key, child in value.children(0, most))
    return {key: child for key, child in named if isinstance(key, str)}


def chat_line(message: Frozen) -> ChatLine | None:
    """A message in the shape of OpenAI's API, or None for any other value."""
    fields = fields_of(message)
    role = fields["role"].scalar if "role" in fields else None
    parts = [fields[name] for name in ("content", "tool_calls") if name in fields]
    if not isinstance(role, str) or not parts:
        return None
    texts = (
        part.scalar if part.cls is str else inline(part, _LONGEST_MESSAGE)
        for part in parts
        if part.cls is not type(None)
    )
    return ChatLine(role=clip(role, _CELL), text="\n".join(clip(text, _LONGEST_MESSAGE) for text in texts))


def _conversation(value: Frozen) -> ChatPreview | None:
    omitted = max(0, value.length - _MESSAGES)
    lines = [chat_line(child) for _, child in value.children(omitted)]
    if not lines or None in lines:
        return None
    return ChatPreview(lines=[line for line in lines if line], omitted=omitted)


def _of_scalar(value: object) -> Preview:
    if isinstance(value, bytes):
        for signature, kind in _PICTURE_FILES.items():
            if value.startswith(signature) and len(value) <= _LARGEST_PICTURE_FILE:
                return _picture(value, kind)
        return TextPreview(text=repr(value[:1000]), omitted=max(0, len(value) - 1000))
    return text_preview(value if type(value) is str else safe_repr(value))


def _of_object(value: Any, package: str) -> Preview:
    name = type(value).__name__
    if isinstance(value, bytearray):
        return _of_scalar(bytes(value))
    if package in ("pandas", "polars") and name in ("DataFrame", "Series"):
        return _frame(value.to_frame() if name == "Series" else value, package)
    if package == "numpy" and name == "ndarray" and value.ndim:
        return _array(value)
    if package == "PIL" and hasattr(value, "thumbnail"):
        return _thumbnail(value)
    if package == "matplotlib" and name == "Figure":
        return _figure(value)
    return text_preview(safe_repr(value))


def _frame(frame: Any, package: str) -> TablePreview:
    if package == "polars":
        corner = frame[:_ROWS, :_COLUMNS]
        return _table(corner.columns, [(at, *row) for at, row in enumerate(corner.rows())], frame.shape)
    corner = frame.iloc[:_ROWS, :_COLUMNS]
    # Iterating would widen a float32, and show 0.1 as 0.10000000149011612.
    rows = [(label, *(corner.iat[row, at] for at in range(corner.shape[1]))) for row, label in enumerate(corner.index)]
    return _table(corner.columns, rows, frame.shape)


def _array(array: Any) -> Preview:
    if array.ndim == 3 and array.shape[2] in (3, 4) and array.dtype == "uint8" and array.size:
        with suppress(ImportError):
            from PIL import Image

            return _thumbnail(Image.fromarray(array))
    if array.ndim > 2:
        return text_preview(repr(array))
    grid = array[:, None] if array.ndim == 1 else array
    corner = grid[:_ROWS, :_COLUMNS]
    return _table(range(corner.shape[1]), [(at, *row) for at, row in enumerate(corner)], grid.shape)


def _table(columns: Sequence[object], rows: Sequence[Sequence[object]], shape: tuple[int, int]) -> TablePreview:
    whole = f"{counted(shape[0], 'row')} × {counted(shape[1], 'column')}"
    return TablePreview(
        columns=[_cell(name) for name in columns],
        rows=[[_cell(cell) for cell in row] for row in rows],
        caption=whole if (len(rows), len(columns)) == shape else f"The first {len(rows)} × {len(columns)} of {whole}",
    )


def _cell(value: object) -> str:
    try:
        return clip(str(value), _CELL)
    except Exception:
        return clip(safe_repr(value), _CELL)


def _thumbnail(image: Any) -> ImagePreview:
    image.thumbnail(_THUMBNAIL)
    image.convert("RGBA").save(file := BytesIO(), "png")
    return _picture(file.getvalue(), "png")


def _figure(figure: Any) -> ImagePreview:
    figure.savefig(file := BytesIO(), format="png", dpi=max(_THUMBNAIL) / max(figure.get_size_inches()))
    if figure.canvas.manager is not None:  # Unpickling gave it to pyplot, which would show it under the next cell.
        from matplotlib import pyplot

        pyplot.close(figure)
    return _picture(file.getvalue(), "png")


def _picture(data: bytes, kind: str) -> ImagePreview:
    return ImagePreview(url=f"data:image/{kind};base64,{b64encode(data).decode()}")
