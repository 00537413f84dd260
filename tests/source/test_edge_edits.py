import pytest

from designer.source import (
    AddScope,
    Connect,
    Disconnect,
    RemoveScope,
    RenameStateKey,
    UpdateEdge,
    UpdateScope,
    parse,
)
from tests.source.texts import assert_both_ways, block, edited, flow, refusal


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        ('V("a")\nV("b")', {}, 'V("a")\nV("b")\nE("a->b")'),
        ('E("Start -> a")\nV("b")', {"mapping": "x=y"}, 'E("Start -> a")\nE("a -> b(x=y)")\nV("b")'),
        ('E("a->c", p)', {"cond": "q"}, 'E("a->c", p)\nE("a->b", q)'),
        ('E("a->c")', {"cond": "lambda x: x > 1"}, 'E("a->c")\nE("a->b", cond=lambda x: x > 1)'),
        ('V("a")', {"kind": "flow"}, 'V("a")\nE("a->b", type="flow")'),
        ('with Scope("flow"):\n    E("a->c")', {}, 'with Scope("flow"):\n    E("a->c")\n    E("a->b")'),
        ('V("a", outputs=["c"])', {"cond": "q"}, 'V("a", outputs=["c", ("b", q)])'),
        ('V("a", outputs=("c",))', {}, 'V("a", outputs=("c", "b",))'),
        ('V("a")\nV("c", outputs=["d"])', {}, 'V("a", outputs=["b"])\nV("c", outputs=["d"])'),
        ('V("a", inputs=["c"])\nV("b")', {}, 'V("a", inputs=["c"])\nV("b", inputs=["a"])'),
        ('V("a", outputs=[\n  "c",  # x\n])', {}, 'V("a", outputs=[\n  "c",  # x\n  "b",\n])'),
        ('V("a", outputs=["c",\n  "d"])', {}, 'V("a", outputs=["c",\n  "d",\n  "b"])'),
        ('V("a", inputs=["c"], outputs=[])', {}, 'V("a", inputs=["c"], outputs=[])\nE("a->b")'),
        ('V("a", outputs="c")', {}, 'V("a", outputs="c")\nE("a->b")'),
    ],
)
def test_a_new_edge_is_written_as_the_others_are_and_disconnecting_restores_the_bytes(before, options, after):
    connect = Connect(source="a", target="b", **options)
    assert_both_ways(block(before), connect, block(after), Disconnect(source="a", target="b"))


@pytest.mark.parametrize(
    ("before", "ends", "after"),
    [
        ('E("a->End")', ("a", "State/k"), 'E("a->End")\nE("a->State/k")'),
        ('V("a", outputs=["state/j"])', ("State/k", "a"), 'V("a", outputs=["state/j"], inputs=["state/k"])'),
        ('V("a b")\nE("c->d")', ("c", "a b"), 'V("a b", inputs=["c"])\nE("c->d")'),
    ],
)
def test_state_keys_and_free_names_are_connected_too(before, ends, after):
    ends = dict(zip(("source", "target"), ends, strict=True))
    assert_both_ways(block(before), Connect(**ends), block(after), Disconnect(**ends))


def test_a_text_that_does_not_import_e_gets_no_import_for_an_edge():
    imports = "from designer import Define, V\n"
    assert edited(imports + block('V("a")'), Connect(source="Start", target="a")) == imports + block(
        'V("a", inputs=["Start"])'
    )


def test_a_typed_condition_brings_the_import_that_it_needs():
    after = edited(
        "from designer import Define, E\n" + block("pass"), Connect(source="a", target="b", cond="Condition('y')")
    )
    assert after == "from designer import Define, E, Condition\n" + block("E(\"a->b\", cond=Condition('y'))")


def test_under_first_match_a_new_condition_is_tried_last():
    before = block('V("a", outputs=[("c", p)])\nV("d", inputs=[("a", q)])', '"decision", first_match=True')
    source = parse(before).apply(Connect(source="a", target="b", cond="r"))
    assert [edge.target for edge in source.edges] == ["c", "d", "b"]


@pytest.mark.parametrize(
    ("before", "change", "after", "undo"),
    [
        ('E("a -> b")  # x', {"mapping": "x=y, z"}, 'E("a -> b(x=y, z)")  # x', {"mapping": ""}),
        ('E("a->b (x=y)")', {"mapping": "(_)"}, 'E("a->b (_)")', {"mapping": "x=y"}),
        ('E("a->b")', {"cond": "p"}, 'E("a->b", cond=p)', {"cond": ""}),
        ('E("a->b", p)', {"cond": "q"}, 'E("a->b", q)', {"cond": "p"}),
        ('E("a->b")', {"kind": "flow"}, 'E("a->b", type="flow")', {"kind": "decision"}),
        ('V("a", outputs=["b"])', {"cond": "p"}, 'V("a", outputs=[("b", p)])', {"cond": ""}),
        ('V("a", outputs=[("b",)])', {"cond": "p"}, 'V("a", outputs=[("b", p,)])', {"cond": ""}),
        ('V("b", inputs=[("a", p)])', {"mapping": "x"}, 'V("b", inputs=[("a(x)", p)])', {"mapping": ""}),
    ],
)
def test_changing_an_edge_changes_only_that_part(before, change, after, undo):
    there, back = (UpdateEdge(source="a", target="b", **each) for each in (change, undo))
    assert_both_ways(block(before), there, block(after), back)


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ('E("a->b(a=b)", p)', {"new_source": "b", "new_target": "a"}, 'E("b->a(a=b)", p)'),
        ('V("a", outputs=["b(x)", "d"])', {"new_target": "c"}, 'V("a", outputs=["c(x)", "d"])'),
        (
            'V("a", outputs=[("b(x)", p), "d"])\nV("c")',
            {"new_source": "c"},
            'V("a", outputs=["d"])\nV("c", outputs=[("b(x)", p)])',
        ),
        ('V("a", outputs=["b(x)"])', {"kind": "flow"}, 'V("a")\nE("a->b(x)", type="flow")'),
        ('V("a", outputs="b")', {"cond": "p"}, 'V("a", outputs=[("b", p)])'),
        ('E("a->b", type="flow")', {"cond": "p"}, 'E("a->b", cond=p)'),
    ],
)
def test_an_edge_moves_only_if_its_place_cannot_hold_the_change(before, change, after):
    assert edited(block(before), UpdateEdge(source="a", target="b", **change)) == block(after)


def test_two_writes_to_one_key_are_told_apart_by_index():
    before = block('V("a", outputs=["State/k(0=x)", "State/k(0=y)"])')
    ends = {"source": "a", "target": "State/k"}
    assert "index from 0 to 1" in refusal(before, Disconnect(**ends))
    assert edited(before, Disconnect(**ends, index=1)) == block('V("a", outputs=["State/k(0=x)"])')
    moved = edited(before, UpdateEdge(**ends, index=0, new_target="State/j"))
    assert moved == block('V("a", outputs=["State/j(0=x)", "State/k(0=y)"])')


def test_disconnecting_removes_an_edge_that_is_written_twice():
    before = block('V("a", outputs=("b", "c"))\nE("a->b")')
    assert edited(before, Disconnect(source="a", target="b")) == block('V("a", outputs=("c",))')


def test_renaming_a_state_key_leaves_a_node_of_that_name():
    before, after = (
        block(f'V("k", inputs=["state/{key}(k)"])\nE("k->State/{key}")', f"state=S({key}=1)") for key in ("k", "new")
    )
    assert_both_ways(before, RenameStateKey(key="k", to="new"), after, RenameStateKey(key="new", to="k"))


def test_a_scope_wraps_neighbouring_statements_without_changing_their_strings():
    before = block('E("Start->a")\nV("a", f("""x\ny"""))\n# fan\nE("a->b")\n\nE("b->c")  # in\nE("c->End")')
    before = before.replace("    y", "y").replace('V("a", f(', 'E("a->c"); V("a", f(')
    after = (
        'with Define("G", type="decision") as G:\n    E("Start->a")\n    with Scope("flow"):\n'
        '        E("a->c"); V("a", f("""x\ny"""))\n        # fan\n        E("a->b")\n\n        E("b->c")  # in\n'
        '    E("c->End")\n'
    )
    assert_both_ways(before, AddScope(nodes=["a", "b", "c"], kind="flow"), after, RemoveScope(index=0))
    [scope] = parse(after).scopes
    assert (scope.kind, scope.line, scope.nodes) == ("flow", 3, ("a", "c", "b"))


def test_a_scope_gathers_edges_that_are_written_among_others():
    before = block('V("a", inputs=["Start"], outputs=["b(x)"])')
    after = block('V("a", inputs=["Start"])\nwith Scope("flow"):\n    E("a->b(x)")')
    assert edited(before, AddScope(nodes=["a", "b"], kind="flow")) == after


def test_changing_a_scope_changes_the_kind_of_its_edges():
    before, after = (flow(f"with Scope('{kind}'): E('a->b')") for kind in ("flow", "decision"))
    assert_both_ways(before, UpdateScope(index=0, kind="decision"), after, UpdateScope(index=0, kind="flow"))
    assert edited(after, RemoveScope(index=0)) == flow("E('a->b')")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (Connect(source="a", target="b"), "already an edge from 'a' to 'b'"),
        (Connect(source="b", target="a", mapping="x=="), "is not a port mapping"),
        (Connect(source="b", target="a", mapping='x)"); boom("'), "is not a port mapping"),
        (Connect(source="State/j", target="State/k"), "one end of an edge must be a node"),
        (Connect(source="a", target="State/two words"), "cannot be a state key"),
        (Connect(source="State/k", target="a", cond="p"), "has a condition"),
        (Connect(source="x y", target="z z"), "Neither 'x y' nor 'z z'"),
        (Connect(source="a", target="no such"), "no node 'no such'"),
        (UpdateEdge(source="a", target="b", kind="flow"), "a flow takes every edge"),
        (Disconnect(source="b", target="a"), "no edge from 'b' to 'a'"),
        (AddScope(nodes=["a"], kind="flow"), "none joins these nodes"),
        (RemoveScope(index=0), "no scope 0"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(edit, reason):
    assert reason in refusal(block('E("a->b", p)\nV("x y")\nV("z z")'), edit)
