"""What the user waits for in JupyterLab, on this tree and on the first release: two pages that take turns."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from benchmarks import page
from benchmarks.page import idle_labs as idle_labs
from benchmarks.release import both_trees, in_turns, report

ROWS: dict[str, tuple[Callable[[Any], page.Samples], int]] = {
    "first paint of 300 nodes": (partial(page.painting_new_pages, 300), 8),
    "300 nodes again": (partial(page.painting_again, 300), 16),
    "first paint of 1,000 nodes": (partial(page.painting_new_pages, 1000), 8),
    "1,000 nodes again": (partial(page.painting_again, 1000), 16),
    "gesture to cell text": (page.renaming, 80),
    "keystroke to canvas": (page.typing, 80),
    "step to highlight, 100 nodes": (page.stepping, 80),
    "step to highlight, 1,000 nodes": (page.stepping_down_a_large_tree, 80),
    "pause acknowledged": (page.pausing, 80),
}


@pytest.fixture(scope="module")
def trees() -> Iterator[tuple[Path, Path]]:
    with both_trees() as trees:
        yield trees


def sampler(tree: Path, sampling: Callable[[Any], page.Samples], open_notebook: Any) -> Callable[[], float]:
    tabs = []

    def open_on_tree(first_cell: str, *cells: str, **options: bool) -> Any:
        choice = f"import sys\nsys.path.insert(0, {str(tree)!r})\n"
        check = f"\nassert sys.modules['designer'].__path__ == [{str(tree / 'designer')!r}]"
        notebook = open_notebook(choice + first_cell + check, *cells, **options)
        tabs[:] = [notebook.page]
        return notebook

    def sample() -> float:
        for tab in tabs:
            if not tab.is_closed():
                tab.bring_to_front()  # Chromium gives a tab in the background few frames.
        return next(samples)

    samples = sampling(open_on_tree)
    return sample


@pytest.mark.parametrize("row", ROWS)
def test_beside_the_release(row: str, trees: tuple[Path, Path], open_notebook: Any) -> None:
    sampling, turns = ROWS[row]
    released, present = (sampler(tree, sampling, open_notebook) for tree in trees)
    report(row, in_turns(released, present, turns))
