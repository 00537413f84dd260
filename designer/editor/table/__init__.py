"""The results of a data set, or a comparison of two, as a table: live in the page, and still in a saved notebook."""

from designer.editor.table.service import TableService
from designer.editor.table.sheet import Tabled
from designer.editor.table.still import still_table

__all__ = ["TableService", "Tabled", "still_table"]
