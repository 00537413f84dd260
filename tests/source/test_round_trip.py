"""Seeded properties of random edits to random programs. SOURCE_SEEDS=5000 searches further."""

import os
from random import Random

import pytest

from designer.source import AddBranch, AddModelNode, Disconnect, EditError, Paste, RemoveNode, RenameNode, parse
from tests.source.generated import AgentProgram, Program, any_edit, comments_in, links_in, new_link, new_node

SEEDS = range(int(os.environ.get("SOURCE_SEEDS", 60)))
ENDS = ("Start", "End")


def structure(graph, value):
    """Everything about a graph, in order. Each generated function is known by its result."""

    def result(func):
        return None if func is None else value(func)(None)

    nodes = [
        (n.name, result(n.func), n.is_break, n.for_each, n.filter, n.flat, n.declared) for n in graph.nodes.values()
    ]
    edges = [(e.source, e.target, e.kind, e.mapping, result(e.cond)) for e in graph.edges]
    bindings = [(b.node, b.key, b.access, b.mapping, result(b.cond)) for b in graph.bindings]
    return graph.name, graph.kind, graph.first_match, nodes, edges, bindings


def assert_runs_as_parsed(source):
    namespace = {}
    exec(source.text.encode(), namespace)
    parsed = structure(source.graph, lambda code: eval(f"({code.text})", namespace))
    assert parsed == structure(namespace["Graph"].graph, lambda func: func), source.text


def attempt(source, edit):
    """The edited source, or None if the edit was refused for a reason that a user could act on."""
    try:
        return source.apply(edit)
    except EditError as error:
        is_ours = "would break" in str(error) or "would come out wrong" in str(error)
        assert not is_ours or "the order of" in str(error), f"{edit!r}\n{error}\n{source.text}"
        return None


def test_random_edits_run_as_parsed_and_leave_the_rest_of_the_text_alone():
    applied = 0
    for seed in SEEDS:
        random = Random(seed)
        program = Program(random)
        source = parse(program.text)
        assert source.text == program.text
        assert_runs_as_parsed(source)
        for _ in range(8):
            edit = any_edit(random, source)
            if (edited := attempt(source, edit)) is None:
                continue
            context = f"seed {seed}: {edit!r}\n{source.text}\n{edited.text}"
            assert_runs_as_parsed(edited)
            assert edited.text.startswith(program.before) and edited.text.endswith(program.after), context
            assert comments_in(edited.text) == comments_in(program.text), context
            applied, source = applied + 1, edited
    assert applied > len(SEEDS) * 5


def test_nodes_removed_together_leave_the_graph_and_the_comments_that_removing_each_leaves():
    compared = 0
    for seed in SEEDS:
        random = Random(seed)
        together = each = parse(Program(random).text)
        declared = [name for name, node in each.nodes.items() if node.declared]
        removals = [RemoveNode(name=name) for name in random.sample(declared, min(len(declared), 3))]
        for removal in removals:
            each = each.apply(removal)
        together = together.apply(*removals)
        assert structure(together.graph, lambda code: str) == structure(each.graph, lambda code: str), seed
        assert comments_in(together.text) == comments_in(each.text), seed
        compared += len(removals) > 1
    assert compared > len(SEEDS) / 3


def test_a_graph_pasted_into_another_keeps_its_nodes_links_and_the_order_of_its_bindings():
    pasted = 0
    for seed in SEEDS:
        random = Random(seed)
        original, home = (parse(Program(random).text) for _ in range(2))
        home = home.apply(*(RenameNode(name=name, to=f"old_{name}") for name in home.nodes if name not in ENDS))
        names = [name for name in original.nodes if name not in ENDS]
        if names and (edited := attempt(home, Paste(text=original.copy(names)))):
            assert_runs_as_parsed(edited)
            assert part_of(edited, names) == part_of(original, names), seed
            pasted += 1
    assert pasted > len(SEEDS) / 2


def part_of(source, names):
    graph = source.graph
    edges = {
        (e.source, e.target, e.kind, e.mapping, str(e.cond)) for e in graph.edges if {e.source, e.target} <= {*names}
    }
    bindings = [[(b.key, b.mapping) for b in side[name]] for name in names for side in (graph.reads, graph.writes)]
    return [str(graph.nodes[name].func) for name in names], edges, bindings


def test_an_edit_to_one_node_leaves_the_statements_of_others_byte_for_byte():
    for seed in SEEDS:
        random = Random(seed)
        source = parse(Program(random).text)
        for name in [name for name in source.nodes if name not in ("Start", "End")][:2]:
            touching = [e for e in source.edges if name in (e.source, e.target)]
            touching += [name, *(each for each in source.bindings if each.node == name)]
            spans = [span for item in touching for span in source.origin(item).spans]
            others = [span for item in (*source.nodes, *source.edges) for span in source.origin(item).spans]
            apart = [(a, b) for a, b in others if all(b <= start or end <= a for start, end in spans)]
            for edit in (RemoveNode(name=name), RenameNode(name=name, to="other")):
                text, at = source.apply(edit).text, 0
                for start, end in sorted(set(apart)):
                    assert source.text[start:end] in text[at:], f"seed {seed}: {edit!r}"
                    at = text.index(source.text[start:end], at)


@pytest.mark.parametrize("new", [new_node, new_link])
def test_adding_then_removing_restores_the_bytes(new):
    restored = 0
    for seed in SEEDS:
        random = Random(seed)
        source = parse(Program(random).text)
        for _ in range(3):
            edit = new(random, source)
            if (added := attempt(source, edit)) is None:
                continue
            if new is new_node:
                undo = RemoveNode(name=edit.name)
            else:
                undo = Disconnect(**[x for x in links_in(added) if x not in links_in(source)].pop())
            assert parse(added.text).apply(undo).text == source.text, f"seed {seed}: {edit!r}\n{added.text}"
            restored += 1
    assert restored > len(SEEDS)


def test_renaming_and_back_restores_the_bytes():
    for seed in SEEDS:
        program = Program(Random(seed))
        if program.untidy > 0.3:  # These split names across string pieces, and a new name is written in one.
            continue
        source = parse(program.text)
        for name in program.names:
            renamed = source.apply(RenameNode(name=name, to="другое"))
            assert name not in renamed.nodes
            assert parse(renamed.text).apply(RenameNode(name="другое", to=name)).text == program.text, seed


def test_random_edits_to_an_agent_build_the_agent_that_was_meant_and_keep_every_comment():
    for seed in SEEDS:
        program = AgentProgram(Random(seed))
        source = parse(program.text)
        for _ in range(6):
            edit, before, namespace = program.change(), source.text, {}
            source = source.apply(edit)
            context = f"seed {seed}: {edit!r}\n{before}\n{source.text}"
            exec(source.text, namespace)
            agent, call = namespace["Graph"].graph.nodes["clerk"].func, source.chat(**program.where)
            assert {name: tool.func.__name__ for name, tool in agent._role.tools.items()} == program.tools, context
            assert set(agent._role.approvals.rules) == program.approved, context
            assert {tool.name for tool in call.tools if call.needs_approval(tool)} == program.approved, context
            assert (agent._role.model.name, agent._role.system_prompt or "") == (program.model, program.prompt), context
            assert source.text.startswith(program.before) and source.text.endswith("after the graph"), context
            assert comments_in(source.text) == comments_in(program.text), context


def test_branches_added_to_any_program_are_each_taken_for_their_own_choice_and_only_added_once():
    choices = ["draft", 'it\'s "so"', "State", 7, ""]
    for seed in SEEDS:
        random = Random(seed)
        program, namespace = Program(random), {}
        branches = [AddBranch(source="pick", choice=each) for each in random.sample(choices, 3)]
        source = parse(program.text).apply(AddModelNode(name="pick", options={"choices": repr(choices)}), *branches)
        assert source.apply(*branches).text == source.text, seed
        assert comments_in(source.text) == comments_in(program.text), seed
        exec(source.text.encode(), namespace)
        edges = namespace["Graph"].graph.outgoing["pick"]
        taken = [[edge.target for edge in edges if edge.cond({"content": each.choice})] for each in branches]
        assert sorted(taken) == sorted([edge.target] for edge in edges), f"seed {seed}\n{source.text}"
