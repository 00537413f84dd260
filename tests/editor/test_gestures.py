"""An edit does what was meant, or is refused before it breaks a working graph."""

import pytest

from designer import Designer
from designer.source import (
    AddField,
    AddNode,
    AddStateClass,
    Connect,
    EditError,
    Paste,
    RemoveField,
    RenameStateKey,
    UpdateEdge,
    UpdateField,
    UpdateGraph,
    UpdateNode,
)

IMPORTS = """\
from functools import partial
from typing import Annotated, Literal, Optional
from pydantic import AfterValidator, BaseModel, Field
from designer import Context
from designer.chat import Chat"""


@pytest.fixture(autouse=True)
def imports(kernel):
    kernel.run("imports", IMPORTS)


def graph(*lines, variable="G", options="type='decision'"):
    return f"with Define('{variable}', {options}) as {variable}:\n" + "".join(f"    {line}\n" for line in lines)


def show(kernel, text, variable="G"):
    kernel.run("graph", text)
    return kernel.show("editor", f"Designer({variable})")


def refusal(kernel, page, *edits):
    before = dict(kernel.cells)
    with pytest.raises(page.Refused) as caught:
        page.edit(*edits)
    page.write_cells()
    assert kernel.cells == before
    return str(caught.value)


def run_all(kernel):
    for cell in list(kernel.cells):
        result = kernel.run(cell)
    return result


def key(page, name):
    page.Sync()
    return next(each for each in page.topics["CanvasView"]["keys"] if each["name"] == name)


def test_a_key_feeds_the_parameter_of_its_name(kernel):
    kernel.run("greet", "def greet(text, loud=False, tone='plain'):\n    return f'{tone} {text}'")
    page = show(kernel, graph("V('greet', greet, inputs=['Start'], outputs=['End'])"))
    page.edit(Connect(source="State/tone", target="greet"))
    assert kernel.run("use", "G().run_all('hi', state={'tone': 'warm'})") == "warm hi"


@pytest.mark.parametrize(
    ("func", "edge", "read"),
    [
        ("lambda text, mood='': 0", "", "(mood)"),
        ("lambda text, a=1, *, b: 0", "", "(b)"),
        ("lambda text, a=1, **more: 0", "", "(k)"),
        ("lambda text, k, /: 0", "", "(1)"),
        ("lambda *parts: 0", "", "(1)"),
        ("lambda first, text: 0", "(text)", ""),
        ("lambda text: 0", "(_)", ""),
        ("lambda a, b=1: 0", "(**)", "(b)"),
        ("Chat(model='m', messages=[{'role': 'user', 'content': '{{q}} {{k}}'}])", "(q)", "(k)"),
        ("None", "(text)", "(k)"),
    ],
)
def test_a_read_takes_a_port_that_nothing_feeds(kernel, func, edge, read):
    page = show(kernel, graph(f"V('f', {func})", f"E('Start->f{edge}')", "E('f->End')"))
    page.edit(Connect(source="State/k", target="f"))
    assert f"'State/k->f{read}'" in kernel.cells["graph"]


@pytest.mark.parametrize(
    ("func", "reason"),
    [
        ("lambda text: 0", "'f' has no free parameter for State/k. The parameter 'text' of 'f' is already fed by"),
        ("lambda k, other=1: 0", "The parameter 'k' of 'f' is already fed by the edge from 'Start'."),
        ("None", "would turn the value that it hands on into a dict"),
    ],
)
def test_a_read_with_no_port_to_take_is_refused(kernel, func, reason):
    page = show(kernel, graph(f"V('f', {func}, inputs=['Start'], outputs=['End'])"))
    assert reason in refusal(kernel, page, Connect(source="State/k", target="f"))
    page.edit(Connect(source="State/k", target="f", mapping=""))


@pytest.mark.parametrize(
    ("func", "others", "mapping"),
    [
        ("lambda x, y: 0", ["Start->f"], "(y)"),
        ("lambda x, y: 0", ["State/k->f"], "(y)"),
        ("lambda x, y: 0", ["State/k->f(y)"], ""),
        ("lambda x: 0", ["State/k->f(x)"], "(_)"),
        ("lambda: 0", [], "(_)"),
        ("lambda x: 0", ["Start->f"], ""),
    ],
)
def test_a_new_or_moved_edge_takes_a_port_that_nothing_feeds(kernel, func, others, mapping):
    lines = [f"V('f', {func})", "E('Start->a')", "E('a->End')", *(f"E('{each}')" for each in others)]
    page = show(kernel, graph(*lines, options="validate=False"))
    page.edit(Connect(source="a", target="f"))
    assert f"'a->f{mapping}'" in kernel.cells["graph"]
    page.Undo()
    page.edit(UpdateEdge(source="a", target="End", new_target="f"))
    assert f"'a->f{mapping if others else ''}'" in kernel.cells["graph"]


def test_decision_edges_share_a_port_and_a_node_added_in_the_same_step_is_known(kernel):
    page = show(kernel, graph("V('f', lambda x, y=0: x, inputs=['Start'], outputs=['End'])"))
    page.edit(
        AddNode(name="g", func="lambda text, tone='': 0"),
        Connect(source="g", target="f"),
        Connect(source="State/tone", target="g"),
    )
    source = page.widget.source
    assert [str(each.mapping[0]) for each in (*source.graph.incoming["f"], *source.bindings)] == ["0", "0", "tone"]


def test_the_first_class_has_the_keys_in_use_and_behaves_as_the_untyped_state_did(kernel):
    count = """\
def count(x, ctx: Context):
    ctx.set("n", ctx.get("n", 0) + 1)
    ctx.set("made_" + x, ctx.get("limit", len(x)))
    return x"""
    kernel.run("count", count)
    page = show(kernel, graph("V('count', count, inputs=['Start'], outputs=['State/last', 'State/json', 'End'])"))
    before = kernel.run("use", "g = G(); g.run_all('ab'); dict(g.state)")
    page.edit(
        AddStateClass(name="S"), UpdateGraph(state="S"), AddField(cls="S", name="tone", type="str", default="friendly")
    )
    assert "    last: Any = None\n    n: Any = 0\n    tone: str = " in kernel.cells["graph"]
    assert page.state["problems"] == []
    assert kernel.run("use") == run_all(kernel) == {**before, "tone": "friendly"}


@pytest.fixture
def memory(kernel):
    kernel.run("state", "def helper(): ...\nTONE = 'dry'\n\nclass Memory(BaseModel):\n    total: int = 0")
    return show(kernel, graph("V('keep', inputs=['Start'], outputs=['State/total', 'End'])", options="state=Memory"))


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        *(("str", text, text) for text in ("friendly", "Be brief.", "42", "gpt-4o", "input", "helper", "it's #1")),
        ("str", "'quoted'", "quoted"),
        ("str", "TONE", "dry"),
        ("str", "TONE.upper()", "DRY"),
        ("str", "notes.txt", "notes.txt"),
        ("str", "str.txt", "str.txt"),
        ("Optional[str]", "warm", "warm"),
        ("'str'", "open", "open"),
        ("Optional['str']", "warm", "warm"),
        ("\"Annotated[str, 'a note']\"", "warm", "warm"),
        ("str | None", "None", None),
        ("str | int", "42", 42),
        ("Literal['a', 'b']", "b", "b"),
        ("Literal['1', 2]", "1", "1"),
        ("Literal['1', 2]", "2", 2),
    ],
)
def test_plain_words_are_the_default_of_a_field_that_takes_text(kernel, memory, kind, typed, value):
    memory.edit(AddField(cls="Memory", name="added", type=kind, default=typed))
    memory.edit(AddField(cls="Memory", name="changed", type=kind))
    memory.edit(UpdateField(cls="Memory", name="changed", default=typed))
    assert kernel.run("use", "G().state.added, G().state.changed") == (value, value)


@pytest.mark.parametrize(
    ("kind", "typed", "reason"),
    [
        ("string", "", "'string', in the type of 'x', is not defined."),
        ("list[str]", "[a]", "'a', in the default of 'x', is not defined."),
        ("Literal['a', 'b']", "c", "'x' is one of 'a', 'b', so its default cannot be 'c'."),
    ],
)
def test_a_field_that_would_stop_its_class_is_refused(kernel, memory, kind, typed, reason):
    assert reason in refusal(kernel, memory, AddField(cls="Memory", name="x", type=kind, default=typed))


@pytest.mark.parametrize("kind", ["list[str]", "'list[str]'"])
def test_a_field_cannot_take_the_name_of_a_type_that_its_class_uses(kernel, memory, kind):
    assert "hide the type list" in refusal(kernel, memory, AddField(cls="Memory", name="list", type=kind))
    memory.edit(AddField(cls="Memory", name="notes", type=kind, default="[]"))
    assert "hide the type list" in refusal(kernel, memory, UpdateField(cls="Memory", name="total", to="list"))


def test_a_field_may_take_the_name_of_another_fields_choice(kernel, memory):
    memory.edit(AddField(cls="Memory", name="stage", type="Literal['draft', 'final']", default="draft"))
    memory.edit(AddField(cls="Memory", name="draft", type="str", default="empty"))
    assert kernel.run("use", "G().state.stage, G().state.draft") == ("draft", "empty")


@pytest.mark.parametrize("cond", ["total > 5", "ctx.state.total > 5", "not helper", "helper and len('a') > 5", "True"])
def test_a_condition_that_is_a_test_and_no_function_is_refused(kernel, memory, cond):
    for edit in UpdateEdge(source="keep", target="End", cond=cond), Connect(source="keep", target="keep", cond=cond):
        assert "does not test the node's output" in refusal(kernel, memory, edit)


def test_a_field_is_judged_after_the_edits_before_it_in_its_step(kernel):
    page = show(kernel, "class S(BaseModel): ...\n" + graph("E('Start->End')", options="state=S"))
    page.edit(
        AddField(cls="S", name="n", type="int"),
        UpdateField(cls="S", name="n", default="5"),
    )
    assert kernel.run("use", "G().state.n") == 5


RENAME = UpdateField(cls="Memory", name="total", to="sum")


def sharer(variable, state="Memory"):
    return graph("E('Start->End(_)')", "E('State/total->End')", variable=variable, options=f"state={state}")


def test_a_rename_reaches_every_graph_that_shares_the_class_as_one_step(kernel, memory):
    kernel.run("graph", kernel.cells["graph"] + sharer("Beside"))
    kernel.run("other", sharer("Other", "Memory(total=7)"))
    kernel.run("untyped", sharer("Untyped", "None"))
    use = "Beside().run_all(), Other().run_all(), Untyped().run_all(state={'total': 1})"
    assert kernel.run("use", use) == (0, 7, 1)
    before = dict(kernel.cells)

    memory.edit(RENAME)
    assert [cell for cell in before if "total" in kernel.cells[cell]] == ["untyped", "use"]
    assert memory.state["problems"] == []
    assert kernel.run("use") == (0, 7, 1)

    memory.Undo()
    memory.write_cells()
    assert kernel.cells == before
    assert kernel.run("use") == (0, 7, 1)
    memory.Undo(redo=True)
    memory.write_cells()
    assert run_all(kernel) == (0, 7, 1)


def test_a_rename_leaves_the_graphs_of_another_class_of_the_same_name(kernel):
    kernel.run("first class", "class Memory(BaseModel):\n    total: int = 1")
    kernel.run("first graph", sharer("First"))
    kernel.run("state", "class Memory(BaseModel):\n    total: int = 2")
    page = show(kernel, sharer("G"))
    kernel.run("state")
    page.edit(RENAME)
    kernel.run("use", "First().run_all(), G().run_all()")
    assert "State/sum" in kernel.cells["graph"]
    assert run_all(kernel) == (1, 2)


def test_a_rename_reaches_the_other_graphs_of_a_file(page_of, tmp_path):
    path = tmp_path / "graphs.py"
    head = "from pydantic import BaseModel\nfrom designer import *\nclass Memory(BaseModel):\n    total: int = 0\n"
    path.write_text(text := head + sharer("A") + sharer("B"))
    Designer.open(path, "A").edit(RENAME)
    assert path.read_text() == text.replace("total", "sum")


@pytest.mark.parametrize(
    ("other", "edit", "reason"),
    [
        (sharer("B"), RemoveField(cls="Memory", name="total"), "cannot be removed here, because B, in cell 6, also"),
        (sharer("B"), UpdateField(cls="Memory", name="total", type="list", append=True), "cannot be retyped here"),
        (sharer("B"), UpdateField(cls="Memory", name="total", default=""), "would not start without 'total'"),
        (sharer("B"), AddField(cls="Memory", name="new"), "would not start without 'new'"),
        ("class Big(Memory): ...\n" + sharer("B", "Big"), RENAME, "cannot be renamed here, because B"),
        (sharer("B") + "    for x in 'a': E('State/total->End(x)')", RENAME, "cannot be renamed in B, in cell 6."),
    ],
)
def test_a_change_that_cannot_be_followed_in_another_graph_is_refused(kernel, memory, other, edit, reason):
    kernel.run("other", other)
    assert reason in refusal(kernel, memory, edit)


@pytest.mark.parametrize(
    "body",
    [
        "c.get('total')",
        "c.set('total', 1)",
        "c.update({'total': 1})",
        "c.shared.state.total",
        "s = c.state; s.total += 1",
        "inner(c)",
    ],
)
@pytest.mark.parametrize("use", ["V('Start', f)", "E('Start->State/x', cond=f)"])
def test_a_key_that_code_names_is_not_renamed_or_removed_behind_its_back(kernel, memory, body, use):
    kernel.run("code", f"def inner(ctx):\n    ctx.get('total')\ndef f(x, c: Context):\n    {body}")
    kernel.run("other", graph(use, "E('Start->End')", variable="B", options="state=Memory"))
    place = "inner, in cell 6, line 2" if "inner" in body else "f, in cell 6, line 4"
    assert place in refusal(kernel, memory, RENAME)
    assert place in refusal(kernel, memory, RemoveField(cls="Memory", name="total"))
    kernel.run("code", kernel.cells["code"].replace("total", "sum"))
    memory.edit(RENAME)


def test_a_key_of_an_untyped_graph_that_an_imported_function_names_is_not_renamed(kernel, tmp_path, monkeypatch):
    (tmp_path / "peeking.py").write_text("def peek(x, ctx: 'Context'):\n    return ctx.get('k') + x['other']")
    monkeypatch.syspath_prepend(tmp_path)
    kernel.run("import", "from peeking import peek")
    page = show(kernel, graph("V('Start', outputs=['State/k', 'State/other'])", "V('End', peek, inputs=['Start'])"))
    assert "peek, in peeking.py, line 2" in refusal(kernel, page, RenameStateKey(key="k", to="j"))
    page.edit(RenameStateKey(key="other", to="j"))


def test_a_field_that_a_method_uses_is_renamed_there_and_is_not_removed(kernel):
    kernel.run("state", "class Memory(BaseModel):\n    total: int = 1\n    def twice(self): return self.total * 2")
    page = show(kernel, sharer("G").replace("total", "twice"))
    assert "Memory, in cell 3, line 3" in refusal(kernel, page, RemoveField(cls="Memory", name="total"))
    page.edit(RENAME)
    assert kernel.run("use", "G().run_all()") == 2


def test_a_graph_cannot_be_nested_in_itself(kernel):
    page = show(kernel, graph("V('step', str, inputs=['Start'], outputs=['End'])"))
    kernel.run("middle", graph("V('End', G, inputs=['Start'])", variable="Middle") + "Alias = G")
    kernel.run("outer", graph("V('End', Middle, inputs=['Start'])", variable="Outer"))
    for edit in (AddNode(name="x", func="G"), UpdateNode(name="step", func="Alias"), Paste(text="V('x', G())")):
        assert "G cannot be nested in itself" in refusal(kernel, page, edit)
    with pytest.raises(EditError, match="Outer already runs G"):
        page.widget.edit(AddNode(name="x", func="Outer"))
    kernel.show("outer editor", "Designer(Outer)").edit(AddNode(name="x", func="G"))


def test_a_write_is_described_as_the_engine_makes_it(kernel):
    state = """\
Log = Annotated[list, list.append]
class Marker: ...
class Base(BaseModel):
    inherited: Annotated[set, set.add] = set()
class S(Base):
    best: Annotated[float, max] = 0
    checked: Annotated[int, Field(ge=0), AfterValidator(abs), Marker, Marker(), "text"] = 0
    last_wins: Annotated[list, list.append, lambda a, b: a + b] = []
    made: Annotated[int, partial(min, 9)] = 0
    aliased: Log = []"""
    kernel.run("state", state)
    page = show(kernel, graph("E('Start->End')", options="state=S"))
    assert {name: key(page, name)["setter"] for name in kernel.names["S"].model_fields} == {
        "inherited": "set.add",
        "best": "max",
        "checked": "",
        "last_wins": "lambda a, b: a + b",
        "made": "partial(min, 9)",
        "aliased": "list.append",
    }
    page.type("state", state.replace("float, max", "float, min"))
    assert key(page, "best")["setter"] == "min"
