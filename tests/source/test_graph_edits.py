import pytest

from designer.source import (
    AddField,
    AddFunction,
    AddNode,
    AddStateClass,
    Connect,
    NamespaceResolver,
    NewGraph,
    Paste,
    RemoveNode,
    SetValidate,
    UpdateGraph,
    parse,
)
from tests.source.texts import assert_both_ways, block, edited, flow, refusal, run

AGENT = """\
from designer import Define, V, E
from pydantic import BaseModel
from typing import Annotated


def think(question):
    raise NotImplementedError("Write the body of think.")


class Memory(BaseModel):
    steps: Annotated[list[int], list.append] = []


with Define("Agent", type="decision", state=Memory) as Agent:
    V("Start")
    V("think", think)
    V("End")
    E("Start->think")
    E("think->think", cond=lambda n: n < 3)
    E("think->End")
    E("think->State/steps")
"""


def test_an_agent_is_built_from_an_empty_text_and_runs():
    source = parse("").apply(
        NewGraph(),
        AddFunction(name="think", parameters=["question"]),
        AddNode(name="think", func="think"),
        Connect(source="Start", target="think"),
        Connect(source="think", target="think", cond="lambda n: n < 3"),
        Connect(source="think", target="End"),
        AddStateClass(name="Memory"),
        UpdateGraph(state="Memory"),
        AddField(cls="Memory", name="steps", type="list[int]", default="[]", append=True),
        Connect(source="think", target="State/steps"),
    )
    assert (source.text, source.problems) == (AGENT, [])
    agent = run(source.text)["Agent"](think=lambda n: n + 1)
    assert (agent.run_all(0), agent.state.steps) == (3, [1, 2, 3])


@pytest.mark.parametrize("start", ["%%designer\n", "%%designer", "# notes", "x = 1", '"""Doc."""\n', "\ufeff"])
def test_a_new_graph_keeps_what_must_come_first(start):
    source = parse(start).apply(NewGraph(variable="Flow", name="A flow", kind="flow"))
    assert start in source.text and (start == "x = 1" or source.text.startswith(start))
    assert (source.variable, source.graph.name, list(source.nodes)) == ("Flow", "A flow", ["Start", "End"])
    assert "undefined-name" not in [problem.code for problem in source.problems]


def test_edits_go_to_the_chosen_graph_of_several():
    text = "with Define('one') as A:\n  pass\nwith Define('two') as B:\n  pass\n"
    assert parse(text, graph="A").apply(AddNode(name="n")).text == text.replace("pass", "V('n')", 1)
    assert parse(text, graph="A").apply(NewGraph(variable="C"), AddNode(name="n")).variable == "C"


@pytest.mark.parametrize(
    ("before", "edit", "after", "undo"),
    [
        ("'G'", UpdateGraph(name="it's <b>\n"), "'it\\'s <b>\\n'", UpdateGraph(name="G")),
        ("'G', 'flow'", UpdateGraph(kind="decision"), "'G', 'decision'", UpdateGraph(kind="flow")),
        ("'G'", UpdateGraph(state="S(n=1)"), "'G', state=S(n=1)", UpdateGraph(state="")),
        ("'G'", UpdateGraph(first_match=True), "'G', first_match=True", UpdateGraph(first_match=False)),
        ("'G'", SetValidate(enabled=False), "'G', validate=False", SetValidate(enabled=True)),
    ],
)
def test_a_setting_changes_one_argument_of_define(before, edit, after, undo):
    before, after = (f"with Define({arguments}) as G:\n  E('a->b')\n" for arguments in (before, after))
    assert_both_ways(before, edit, after, undo)


def test_a_graph_with_conditions_cannot_become_a_flow():
    assert "has a condition" in refusal(block('E("a->b", p)'), UpdateGraph(kind="flow"))


def test_a_new_function_goes_above_the_graph_and_its_comment():
    before = "import x\n\n# The graph\nwith Define('G'):\n\tpass\n"
    stub = "async def ask(q, n):\n\traise NotImplementedError('Write the body of ask.')"
    after = f"import x\n\n\n{stub}\n\n\n# The graph\nwith Define('G'):\n\tpass\n"
    assert edited(before, AddFunction(name="ask", parameters=["q", "n"], is_async=True)) == after


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (AddFunction(name="f"), "already defined, on line 1"),
        (AddFunction(name="class"), "cannot name a function"),
        (AddFunction(name="g", parameters=["x): boom("]), "cannot name a parameter"),
        (AddFunction(name="g", parameters=["x", "x"]), "must all differ"),
        (AddFunction(name="Define"), "Choose a different one"),
        (NewGraph(variable="G"), "already defined"),
        (UpdateGraph(state="{}"), "pydantic class or model"),
        (Paste(text="Dear Sir,"), "no nodes in the pasted text"),
        (Paste(text="E('a=>b'); V('a')"), "is not an edge"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(edit, reason):
    assert reason in refusal("def f(): ...\n" + block("pass"), edit)


def test_a_new_function_does_not_replace_one_from_another_cell():
    source = parse(block("pass"), resolver=NamespaceResolver({"search": print}))
    assert "already defined" in refusal(source, AddFunction(name="search"))
    assert "def format(value):" in source.apply(AddFunction(name="format")).text


def test_a_text_that_does_not_parse_is_not_edited():
    assert "Line 2 is not valid Python" in refusal(block("V('a' 1)"), AddNode(name="b"))


def test_pasted_nodes_keep_their_edges_and_get_free_names():
    before = block("""
        V("a", f, inputs=["Start", "State/k(x)"], outputs=[("b(y=z)", p)])
        V("b", g, is_break=True, outputs=["End"])
    """)
    pasted = block("""
        V("a_2", f, outputs=[("b_2(y=z)", p)], inputs=["State/k(x)"])
        V("b_2", g, is_break=True)
    """)
    assert edited(before, Paste(text=parse(before).copy(["a", "b"]))) == before + pasted.partition("\n")[2]


def test_pasting_into_another_kind_of_graph_keeps_the_kind_of_edges():
    copied = parse(flow('V("a", f)\nE("a->b")')).copy(["a", "b"])
    assert edited(block("pass"), Paste(text=copied)) == block('V("a", f)\nE("a->b", type="flow")')


def test_edges_pasted_into_a_last_scope_and_after_it_keep_their_indentation():
    before = 'with Define("G", type="decision") as G:\n    with Scope("flow"):\n        E("a->b")\n'
    after = edited(before, Paste(text='E("c->a")\nE("b->d", type="flow")'))
    assert after == before + '        E("b->d")\n    E("c->a")\n'


def test_a_node_that_only_an_edge_names_can_be_removed_with_its_neighbour():
    before = block('V("a", f)\nV("kept", g)\nE("a->b")')
    assert edited(before, RemoveNode(name="a"), RemoveNode(name="b")) == block('V("kept", g)')


def test_bare_lines_can_be_pasted_and_connect_to_nodes_that_are_there():
    after = edited(block('V("a")'), Paste(text="    V('b', g)\r\n    E('a->b')\r\n"))
    assert after == block('V("a")\nV("b", g)\nE("a->b")')
