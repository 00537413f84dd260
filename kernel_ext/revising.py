"""Let a cell run with other text than the page sent, so that edits which it lacks are not run over."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from designer.host import Cell


def revise_cells(shell: Any, text_to_run: Callable[[Cell], str]) -> None:
    """An input transformer would not be told which cell it has, and would leave the old text in the history."""
    run = shell.run_cell_async

    @wraps(run)
    def run_revised(raw_cell: str, *args: Any, **options: Any) -> Any:
        if options.get("store_history") and not options.get("silent") and not options.get("preprocessing_exc_tuple"):
            text = text_to_run(Cell(options.get("cell_id"), None, raw_cell))
            if text != raw_cell:
                raw_cell, options["transformed_cell"] = text, shell.transform_cell(text)
        return run(raw_cell, *args, **options)

    shell.run_cell_async = run_revised
