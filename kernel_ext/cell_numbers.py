"""Tell which cell a piece of code was compiled from. IPython does so itself from 8.7 on, but Colab has 7.34."""

import linecache
import os
from typing import Any


def number_compiled_cells(shell: Any) -> None:
    """Give the shell's compiler the `format_code_name` of later versions, if it has none."""
    compiler = shell.compile
    if hasattr(compiler, "format_code_name"):
        return
    numbers, cache = _compiled_so_far(shell), compiler.cache

    def cache_and_number(transformed_code: str, number: int = 0, raw_code: str | None = None) -> str:
        name: str = cache(transformed_code, number, raw_code)
        numbers[name] = number
        return name

    compiler.cache = cache_and_number
    compiler.format_code_name = lambda name: ("Cell", f"In[{numbers[name]}]") if name in numbers else None


def _compiled_so_far(shell: Any) -> dict[str, int]:
    """A cell is kept in `linecache`, under the name of no real file, with the text that the history has for it."""
    history = shell.history_manager.input_hist_parsed if shell.history_manager else []
    numbers = {tuple(text.strip().splitlines()): number for number, text in enumerate(history) if text}
    names = [name for name in list(linecache.cache) if not os.path.isfile(name)]
    texts = {name: tuple("".join(linecache.getlines(name)).strip().splitlines()) for name in names}
    return {name: numbers[text] for name, text in texts.items() if text in numbers}
