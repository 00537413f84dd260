"""The editor and debugger as a Jupyter widget. The kernel owns the truth; the browser draws it and sends intents."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from designer.widget.designer import Designer

__all__ = ["Designer"]


def __getattr__(name: str) -> Any:
    """On first use, so that the host and the protocol can be imported without the widget libraries."""
    if name != "Designer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from designer.widget.designer import Designer

    return Designer
