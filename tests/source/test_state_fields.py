import pytest

from designer.source import AddField, AddStateClass, RemoveField, UpdateField, parse
from tests.source.texts import assert_both_ways, block, edited, refusal, run

IMPORTS = "from typing import Annotated\nfrom pydantic import BaseModel, Field\n"


def model(*lines):
    return IMPORTS + "class S(BaseModel):\n" + "".join(f"  {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["pass"], ["n: int = 0"]),
        (['"""Doc."""'], ['"""Doc."""', "n: int = 0"]),
        (["a: str  # x", "def m(self): ..."], ["a: str  # x", "n: int = 0", "def m(self): ..."]),
        (["a: str", '"""About a."""'], ["a: str", '"""About a."""', "n: int = 0"]),
    ],
)
def test_a_field_is_added_to_a_text_that_holds_only_the_class(before, after):
    add = AddField(cls="S", name="n", type="int", default="0")
    assert_both_ways(model(*before), add, model(*after), RemoveField(cls="S", name="n"))


@pytest.mark.parametrize(
    ("before", "change", "after", "undo"),
    [
        ("n: int = 0  # x", {"type": "float | None"}, "n: float | None = 0  # x", {"type": "int"}),
        ("n: int", {"default": "1"}, "n: int = 1", {"default": ""}),
        ("n: int = Field(ge=0)", {"default": "1"}, "n: int = Field(ge=0, default=1)", {"default": ""}),
        ("n: int = Field(0, ge=0)", {"default": "1"}, "n: int = Field(1, ge=0)", {"default": "0"}),
        (
            "n: list = Field(default_factory=list)",
            {"default": "[1]"},
            "n: list = Field(default_factory=lambda: [1])",
            {"default": "list()"},
        ),
        ("n: list[str] = []", {"append": True}, "n: Annotated[list[str], list.append] = []", {"append": False}),
        (
            "n: Annotated[list, Field()]",
            {"append": True},
            "n: Annotated[list, Field(), list.append]",
            {"append": False},
        ),
        (
            "n: Annotated[list, list.append]",
            {"type": "list[int]"},
            "n: Annotated[list[int], list.append]",
            {"type": "list"},
        ),
    ],
)
def test_changing_a_field_changes_only_that_part(before, change, after, undo):
    there, back = (UpdateField(cls="S", name="n", **each) for each in (change, undo))
    assert_both_ways(model(before), there, model(after), back)


def test_a_rename_follows_the_field_into_methods_and_validators():
    before, after = (
        model(f"{n}: int  # n", f"@field_validator('{n}')", "def v(cls, n): return n", f"def m(me): me.{n} += other.n")
        for n in ("n", "größe")
    )
    there, back = UpdateField(cls="S", name="n", to="größe"), UpdateField(cls="S", name="größe", to="n")
    assert_both_ways(before, there, after, back)
    assert "validator on line 5" in refusal(before, RemoveField(cls="S", name="n"))


def test_a_class_made_in_an_empty_cell_imports_what_it_needs():
    field = AddField(cls="S", name="log", type="list[Any]", default="Field(default_factory=list)", append=True)
    text = edited("", AddStateClass(name="S"), field)
    assert text == (
        "from pydantic import BaseModel, Field\nfrom typing import Any, Annotated\n\n"
        "class S(BaseModel):\n    log: Annotated[list[Any], list.append] = Field(default_factory=list)\n"
    )
    assert run(text)["S"]().log == []


@pytest.mark.parametrize("state", ["S", "S(n=1)", "start"])
def test_the_fields_of_the_state_class_are_listed(state):
    text = model("n: int", "_own: int = 0", "c: ClassVar[int] = 1", "log: Annotated[list[str], list.append] = []")
    source = parse(text + "start = S(n=2)\n" + block("pass", f"state={state}"))
    fields = [(each.name, each.type, each.default, each.append) for each in source.state_class().fields]
    assert fields == [("n", "int", None, False), ("log", "list[str]", "[]", True)]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (AddField(cls="T", name="x"), "no class 'T'"),
        (AddField(cls="S", name="n"), "already has 'n'"),
        (AddField(cls="S", name="m"), "already has 'm'"),
        (AddField(cls="S", name="_x"), "pydantic keeps that name"),
        (AddField(cls="S", name="a b"), "cannot name a field"),
        (AddField(cls="S", name="x", type="int = boom()"), "not one Python expression"),
        (UpdateField(cls="S", name="n", append=True), "only if it is a list"),
        (UpdateField(cls="S", name="own", append=True), "already has the setter keep"),
        (UpdateField(cls="S", name="n", type=""), "needs a type"),
        (RemoveField(cls="S", name="nn"), "Did you mean 'n'?"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(edit, reason):
    assert reason in refusal(model("n: int", "own: Annotated[list, keep]", "def m(self): ..."), edit)
