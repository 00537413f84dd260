"""The one way from this room to its displays, which are loaded only when something is shown."""

from typing import Any


class ShownAsTable:
    def _ipython_display_(self: Any) -> None:
        from designer.widget.results import show

        show(self)

    def _repr_html_(self: Any) -> str:
        from designer.editor.table import still_table

        return still_table(self)
