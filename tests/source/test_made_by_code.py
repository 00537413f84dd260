import pytest

from designer.source import (
    AddNode,
    Connect,
    Disconnect,
    RemoveNode,
    RenameNode,
    UpdateEdge,
    UpdateNode,
    parse,
)
from tests.source.texts import block, refusal, run

TEXT = """\
def finish(name):
    V("last", str)
    E(f"{name}->last")
    E("last->End")

with Define("G") as G:
    V("first", str, inputs=["Start"])
    for n in range(2):
        V(f"step{n}", str, inputs=["first"], outputs=[f"join(p{n})", "State/seen"])
    V("join")
    finish("join")
"""


def built(text):
    return parse(text, built=run(text)["G"].graph)


def picture(graph):
    nodes = {n.name: (n.func is None, n.is_break, n.for_each) for n in graph.nodes.values()}
    links = [(e.source, e.target, e.kind, e.mapping) for e in graph.edges]
    return nodes, links, [(b.node, b.key, b.access) for b in graph.bindings], graph.kind, graph.start


def test_loops_and_helpers_show_as_last_built_and_link_to_their_line():
    source = built(TEXT)
    origins = {name: (source.origin(name).line, source.origin(name).by_code) for name in source.nodes}
    assert origins == {
        "first": (7, False),
        "Start": (7, False),
        "join": (10, False),
        "step0": (8, True),
        "step1": (8, True),
        "last": (11, True),
        "End": (11, True),
    }
    assert [source.origin(edge).by_code for edge in source.edges] == [False, *[True] * 6]
    assert (source.complete, source.problems) == (True, [])


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        block('a = V("a", str)\nE(f"Start->{a}")\nE(a + "->End", cond=bool)'),
        block('ends = ["End"]\nV("a", str, inputs=["Start"], outputs=ends, is_break=bool(ends))'),
        block('V("a", str, inputs=[V("b", inputs=["Start"])], **{"outputs": ["End"]})'),
        block('V("a", inputs=["Start"], outputs=["End"])\nfor n in ["a"]:\n    V(n, is_break=True)'),
        block('if False:\n    V("no")\nelse:\n    V("go go", as_start=True, outputs=["End"])'),
        block('with Scope("fl" + "ow"):\n    V("a", str, for_each=[0], inputs=["Start"], outputs=["End"])'),
        "kind = 'decision'\n" + block('E("Start->End")', "type=kind"),
        block('V("a", inputs=["Start"], outputs=["End"]); [E(f"a->State/{k}") for k in "xy"]; print(1)'),
    ],
)
def test_the_picture_is_the_graph_that_ran(text):
    assert picture(built(text).graph) == picture(run(text)["G"].graph)
    assert built(text).problems == []


def test_before_a_run_the_picture_is_partial_and_its_shape_is_not_judged():
    source = parse(TEXT)
    assert (list(source.nodes), source.complete, source.problems) == (["first", "Start", "join"], False, [])


def test_code_that_declares_nothing_leaves_the_picture_complete():
    assert parse(
        "import logging\n" + block('chat = Chat(model="m")\nprint(chat)\nlogging.info(chat)\nV("a", chat)')
    ).complete


def test_made_nodes_follow_their_lines_through_edits_and_typing():
    source = built(TEXT).apply(AddNode(name="extra"), Connect(source="step0", target="extra"))
    source = source.with_text("# typed\n" + source.text)
    assert source.origin("step0").line == 9 and source.origin("last").line == 13
    assert picture(source.graph) == picture(run(source.text.replace('"G"', '"G", validate=False'))["G"].graph)


def test_a_changed_loop_shows_its_last_build_and_a_deleted_one_nothing():
    changed = built(TEXT).with_text(TEXT.replace("range(2)", "range(3)"))
    assert ("step1" in changed.nodes, changed.complete) == (True, False)
    deleted = built(TEXT).with_text(TEXT[: TEXT.index("    for")] + TEXT[TEXT.index('    V("join")') :])
    assert list(deleted.nodes) == ["first", "Start", "join", "last", "End"]


def test_a_cell_magic_above_the_code_does_not_move_made_nodes():
    assert parse("%%designer\n" + TEXT, built=run(TEXT)["G"].graph).origin("step0").line == 9


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (RemoveNode(name="step0"), "'step0' is made by the code on line 8"),
        (UpdateNode(name="last", func="f"), "'last' is made by the code on line 11"),
        (RenameNode(name="first", to="x"), "'first' is connected by the code on line 8"),
        (Disconnect(source="last", target="End"), "is made by the code on line 11"),
        (UpdateEdge(source="step0", target="State/seen", mapping="x"), "is made by the code on line 8"),
    ],
)
def test_an_edit_to_what_code_made_is_refused_with_the_line(edit, reason):
    assert reason in refusal(built(TEXT), edit)


def test_before_a_run_a_node_that_code_may_name_is_not_renamed():
    source = parse(TEXT).apply(AddNode(name="step9"), AddNode(name="free"))
    assert "may be named by the code on line 9" in refusal(source, RenameNode(name="first", to="x"))
    assert "may be named by the code on line 9" in refusal(source, RemoveNode(name="step9"))
    assert "x" in source.apply(RenameNode(name="free", to="x")).nodes
