"""`help()` on a public name is enough to use it."""

import doctest
import inspect
from importlib import import_module

import pytest

from tests.test_public_names import documented

PUBLIC = dict(documented())
CLASSES = {name.split(".")[-1]: value for name, value in PUBLIC.items() if inspect.isclass(value)}
MODULES = {name: import_module(name) for name in {each.rpartition(".")[0] for each in PUBLIC} - CLASSES.keys()}
WITH_EXAMPLES = {name: value for name, value in (MODULES | PUBLIC).items() if ">>>" in (value.__doc__ or "")}


def is_explained(name, value):
    owner, _, member = name.rpartition(".")
    if inspect.isclass(value):  # A dataclass with no docstring is given its signature as one.
        return bool(value.__doc__) and not value.__doc__.startswith(f"{member}(")
    doc = value.__doc__
    if doc and doc != type(value).__doc__ and not doc.startswith("Alias for field"):
        return True
    # Plain data cannot have a docstring, so that of its class or module must name it.
    return not callable(value) and f"`{member}" in (CLASSES | MODULES)[owner].__doc__


def test_every_public_name_has_a_docstring_of_its_own():
    assert [name for name, module in MODULES.items() if not module.__doc__] == []
    assert [name for name, value in PUBLIC.items() if not is_explained(name, value)] == []


def test_the_main_entry_points_have_examples():
    main = {
        "designer",
        "Define",
        "V",
        "E",
        "Debugger",
        "Designer",
        "Chat",
        "Agent",
        "run_many",
        "SQLiteStore",
        "to_module",
    }
    assert main <= {name.split(".")[-1] for name in WITH_EXAMPLES}


@pytest.mark.parametrize("name", sorted(WITH_EXAMPLES))
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # doctest leaves this behind, and IPython then stops setting `_`.
    monkeypatch.setattr("builtins._", None, raising=False)
    example = doctest.DocTestParser().get_doctest(WITH_EXAMPLES[name].__doc__, {}, name, None, 0)
    for each in example.examples:
        if not each.want:  # As in a notebook, a statement such as V(...) does not echo its value.
            each.source = f"exec({each.source!r})"
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
