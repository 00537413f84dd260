"""docs/names.md says what is public. public_names.txt pins it: a line may gain an optional argument, and no more."""

import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "names.md"
PINNED = Path(__file__).with_name("public_names.txt")


def documented():
    by_name = {}
    for row in re.findall(r"^\| `.*", PAGE.read_text(), re.MULTILINE):
        cells = row.strip("|").split("|")
        owner, names = cells[0].strip(" `"), re.findall(r"`(\w+)`", cells[-1])
        holder = by_name.get(owner) or import_module(owner)
        for name in names:
            yield f"{owner}.{name}", getattr(holder, name)
            if inspect.ismodule(holder):
                by_name[name] = getattr(holder, name)


def arguments(value):
    """The signature without its annotations, and with `...` for each default."""
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    if is_error or not (inspect.isfunction(value) or inspect.ismethod(value) or inspect.isclass(value)):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def surface():
    handed_out = re.findall(r"`(\w+)`", re.search("constructors are not public.*", PAGE.read_text())[0])
    return [name + ("" if name.split(".")[-1] in handed_out else arguments(value)) for name, value in documented()]


def test_the_documented_names_and_their_arguments_are_as_pinned():
    assert surface() == PINNED.read_text().splitlines()


def test_the_language_is_imported_without_the_heavy_packages():
    program = "import sys; from designer import Define, E, V; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"IPython", "ipywidgets", "openai", "jinja2", "nbformat", "asyncio", "sqlite3", "designer.source"}
    heavy |= {"designer.engine.recording", "designer.engine.parallel.machine", "designer.values.fitting"}
    assert "designer.engine" in loaded
    assert not heavy.intersection(loaded)
