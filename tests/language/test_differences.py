"""Where we differ on purpose (spec/dsl.md, section 13). The number in a name is the row of that table.

Every case here fails on stringdale 0.5.0.
"""

import asyncio
import json
import operator
from typing import Annotated, Any

import pytest
from pydantic import BaseModel, ConfigDict, Field

from designer import Define, E, Scope, V


class Log(BaseModel):
    model_config = ConfigDict(extra="allow")
    seen: Annotated[list, list.append] = []


class Tally:
    def reset(self):
        self.total = 0

    async def __call__(self, n):
        self.total += n
        await asyncio.sleep(0.01)
        return self.total


async def after(n):
    """Return n after n hundredths of a second."""
    await asyncio.sleep(n / 100)
    return n


def single(func, kind="flow", **options):
    with Define("single", type=kind) as Single:
        V("work", func, inputs=["Start"], outputs=["End"], **options)
    return Single


def two_turns(state):
    with Define("two turns", type="decision", state=state) as TwoTurns:
        V("Start", outputs=["State/seen"])
        V("wait", is_break=True, inputs=["Start"], outputs=["State/seen", "End"])
    return TwoTurns


def test_01_state_may_be_a_class_and_run_takes_a_dict():
    given = ["earlier"]
    d = two_turns(Log)()
    for _ in d.run("now", state={"seen": given, "mood": "calm"}):
        pass
    assert (d.state.seen, d.state.mood, given) == (["earlier", "now"], "calm", ["earlier"])


def test_01_run_adopts_a_model_with_required_fields_without_copying_it():
    class Handle:
        def __deepcopy__(self, memo):
            raise TypeError("a live connection cannot be copied")

    class Account(Log):
        handle: Any
        owner: int

    account = Account(handle=Handle(), owner=3)
    d = two_turns(Account)()
    d.run_all(input=None, state=account)
    d.run_all("hello")
    assert d.state is account
    assert account.seen == [None, "hello"]


def test_01_state_given_on_resume_adds_keys_and_keeps_the_rest():
    d = two_turns(Log)()
    d.run_all("a", state={"level": 3})
    d.run_all("b", state={"level": 9, "seen": ["x"], "mood": "calm"})
    assert d.state.model_dump() == {"seen": ["a", "b"], "level": 3, "mood": "calm"}


def test_02_resume_keeps_falsy_values_and_does_not_double_lists():
    d = two_turns(Log)()
    start = Log(seen=["old"], credit=0)
    d.run_all("a", state=start)
    d.run_all("b", state=start)
    d.run_all("c", state={"credit": 50})
    assert (d.state.seen, d.state.credit) == (["old", "a", "b", "c"], 0)


def test_03_batch_results_keep_the_order_of_the_items():
    with Define("chain") as Chain:
        V("slow", after, inputs=["Start"], for_each=[0])
        V("both", lambda n: [n, -n], inputs=["slow"], for_each=[0], flat=True, outputs=["End"])
    assert Chain().run_all([6, 1, 3]) == [6, -6, 1, -1, 3, -3]


def test_03_ports_keep_the_order_in_which_edges_were_declared():
    with Define("race") as Race:
        V("slow", after, inputs=["Start(0=a)"], outputs=["End(first)"])
        V("fast", after, inputs=["Start(0=b)"], outputs=["End(second)"])
    assert list(Race().run_all({"a": 5, "b": 0})) == ["first", "second"]


def test_04_an_empty_batch_gives_an_empty_list():
    d = single(abs, for_each=[0])()
    assert d.run_all([-1]) == [1]
    assert (d.run_all([]), d.finished) == ([], True)


def test_04_a_batch_filtered_to_nothing_gives_an_empty_list():
    assert single(abs, for_each=[0], filter=True)().run_all([0, 0]) == []


@pytest.mark.parametrize("dropped, expected", [(1, [30, 60]), (6, [10, 30])])
def test_05_a_filtered_batch_feeds_another_batch(dropped, expected):
    async def keep(n):
        return await after(n) if n != dropped else await after(n) * 0

    with Define("chain") as Chain:
        V("keep", keep, inputs=["Start"], for_each=[0], filter=True)
        V("tens", lambda n: n * 10, inputs=["keep"], for_each=[0], outputs=["End"])
    assert Chain().run_all([1, 3, 6]) == expected


def test_05_a_plain_port_of_a_batch_node_gets_the_complete_list():
    with Define("share") as Share:
        V("slow", after, inputs=["Start"], for_each=[0])
        V("share", lambda n, of: f"{n}/{sum(of)}", inputs=["Start(n)", "slow(of)"], for_each=["n"], outputs=["End"])
    assert Share().run_all([1, 4]) == ["1/5", "4/5"]


def test_06_none_travels_through_a_flow():
    with Define("quiet") as Quiet:
        V("nothing", lambda x: None, inputs=["Start"], outputs=["End(got)"])
    d = Quiet()
    assert (d.run_all(1), d.finished) == ({"got": None}, True)


def test_07_dict_keys_beat_dict_methods():
    with Define("cart") as Cart:
        E("Start->End(a=items, b=keys, c=values.0)")
    assert Cart().run_all({"items": 1, "keys": 2, "values": [3]}) == {"a": 1, "b": 2, "c": 3}


def test_08_a_dict_whose_only_key_is_zero_stays_a_dict():
    with Define("votes", type="decision") as Votes:
        V("count", lambda x: {0: x}, inputs=["Start"], outputs=["End", "State/votes"])
    assert Votes().run_all("nay") == {0: "nay"}


def test_09_names_may_use_any_letters_or_only_digits():
    with Define("names") as Names:
        V("größe", len)
        V("2", lambda n: n * 2)
        E("Start->größe(0=名前)")
        E("größe->2")
        E("2->End")
    assert Names().run_all({"名前": "abc"}) == 6


def test_10_a_failure_cancels_the_other_branches():
    late = []

    async def fail(x):
        await asyncio.sleep(0.01)
        raise KeyError("gone")

    async def slow(x):
        late.append(await after(10))

    with Define("pair") as Pair:
        V("fail", fail, inputs=["Start"], outputs=["End(a)"])
        V("slow", slow, inputs=["Start"], outputs=["End(b)"])

    async def main():
        with pytest.raises(ValueError, match="fail"):
            async for _ in Pair().arun(0):
                pass
        await after(25)

    asyncio.run(main())
    assert late == []


def test_10_the_original_exception_is_the_cause():
    with pytest.raises(ValueError, match="work") as caught:
        single(lambda n: 1 / n)().run_all(0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_11_an_instance_can_run_again_after_a_failed_or_abandoned_run():
    d = single(lambda n: 10 // n, "decision")()
    with pytest.raises(ValueError, match="work"):
        d.run_all(0)
    assert d.run_all(5) == 2
    for _ in d.run(1):
        break
    assert d.run_all(2) == 5


def test_12_no_true_condition_and_no_default_names_the_node():
    with Define("gate", type="decision") as Gate:
        V("turnstile", inputs=["Start"], outputs=[("End", lambda n: n > 0)])
    assert Gate().run_all(1) == 1
    with pytest.raises(ValueError, match="turnstile"):
        Gate().run_all(0)


def test_13_one_string_may_be_both_an_input_and_an_output():
    with Define("bump", type="decision", state=Log(count=1)) as Bump:
        V("bump", lambda n: n + 1, inputs=["Start(_)", "State/count"], outputs=["State/count", "End"])
    d = Bump()
    assert [d.run_all(None), d.run_all(None)] == [2, 3]


def test_14_leaving_a_scope_returns_to_the_enclosing_one():
    with Define("three deep", type="decision") as Deep:
        E("Start->fork")
        with Scope("flow"):
            E("fork->pick")
            with Scope("decision"):
                V("flip", operator.neg, inputs=[("pick", lambda n: n < 0)], outputs=["picked"])
                E("pick->picked")
            V("side", inputs=["fork"])
            V("join", inputs=["picked(size)", "side(raw)"])
        E("join->End")
    assert Deep().run_all(-4) == {"size": 4, "raw": -4}


def scoped_tally():
    with Define("scoped") as Scoped:
        V("Start", outputs=["pick", "End(n)"])
        with Scope("decision"):
            V("tally", Tally(), inputs=[("pick", lambda n: n > 0)], outputs=["picked"])
            E("pick->picked")
        E("picked->End(total)")
    return Scoped()


def test_15_a_stateful_node_in_a_scope_remembers():
    d = scoped_tally()
    assert [d.run_all(n)["total"] for n in (1, 2, 3)] == [1, 3, 6]


def test_15_scope_nodes_are_traced_as_the_diagrams_own():
    d = scoped_tally()
    traces = list(d.run(1, trace_nested=False))
    assert [t.name for t in traces] == ["Start", "pick", "tally", "picked", "End"]
    assert {t.run_uid for t in traces} == {d.run_uid}


def test_16_a_cycle_of_flow_edges_is_refused():
    with pytest.raises(ValueError, match="hen|egg"):
        with Define("d"):
            E("Start->hen")
            E("hen->egg")
            E("egg->hen(again)")
            E("egg->End")


def test_16_a_flow_scope_with_two_exits_is_refused():
    with pytest.raises(ValueError, match="fork|north|south"):
        with Define("d", type="decision"):
            E("Start->fork")
            with Scope("flow"):
                V("fork", outputs=["north", "south"])
            E("north->End")
            E("south->End")


def test_16_a_dead_end_is_named():
    with pytest.raises(ValueError, match="siding"):
        with Define("d"):
            V("Start", outputs=["siding", "End"])


def test_16_a_nested_break_in_a_flow_scope_is_refused():
    Inner = two_turns(Log())
    with pytest.raises(ValueError, match="assembly"):
        with Define("assembly", type="decision"):
            E("Start->fork")
            with Scope("flow"):
                V("gate", Inner, inputs=["fork"])
                V("join", inputs=["gate(a)", "fork(b)"])
            E("join->End")


def test_17_constraints_are_not_mistaken_for_setters():
    class Meter(BaseModel):
        level: int = Field(0, ge=0)
        seen: Annotated[list, list.append] = Field(default_factory=list, max_length=9)

    with Define("meter", state=Meter()) as D:
        V("Start", outputs=["State/level", "State/seen", "End"])
    d = D()
    d.run_all(4)
    assert (d.state.level, d.state.seen) == (4, [4])


def test_17_a_setter_may_return_the_new_value():
    class Sum(BaseModel):
        total: Annotated[int, operator.add] = 10

    with Define("sum", state=Sum()) as D:
        V("Start", outputs=["State/total", "End"])
    d = D()
    d.run_all(4)
    assert d.state.total == 14


def test_18_state_keys_may_be_named_like_pydantic_methods():
    with Define("keys") as Keys:
        V("Start", outputs=["State/schema", "State/json", "End(_)"])
        V("End", inputs=["State/schema(a)", "State/json(b)"])
    assert Keys().run_all("v1") == {"a": "v1", "b": "v1"}


def test_18_a_state_key_may_be_named_like_a_node():
    with Define("same name") as Same:
        V("size", len, inputs=["Start"], outputs=["State/size"])
        V("End", inputs=["size(direct)", "State/size(stored)"])
    assert Same().run_all("abc") == {"direct": 3, "stored": 3}


def test_19_two_state_edges_on_one_key_both_count():
    with Define("twice", state=Log()) as Twice:
        V("Start", outputs=["State/seen(0=q)", "State/seen(0=a)", "End(_)"])
        V("End", inputs=["State/seen(q=0)", "State/seen(a=1)"])
    assert Twice().run_all({"q": "why", "a": "because"}) == {"q": "why", "a": "because"}


def test_19_a_condition_on_a_state_write_is_honoured():
    with Define("big only", type="decision", state=Log()) as BigOnly:
        V("Start", outputs=[("State/seen", lambda n: n > 9), "End"])
    d = BigOnly()
    d.run_all(3)
    d.run_all(30)
    assert d.state.seen == [30]


def test_20_state_reads_are_checked_by_port_not_by_key():
    with Define("ports", type="decision", state=Log(q="old")) as Ports:
        V("End", lambda *a, q: [a, q], inputs=["Start(1, q)", "State/q"])
    assert Ports().run_all("new") == [("old", "new"), "new"]


def test_20_a_state_read_beats_an_edge_on_the_same_port_in_a_flow_too():
    with Define("clash", state=Log(pinned="state")) as Clash:
        V("End", inputs=["Start", "State/pinned"])
    assert Clash().run_all("edge") == "state"


def test_21_a_diagram_containing_a_flow_can_be_restored():
    Size = single(len)
    with Define("mixed", type="decision") as Mixed:
        V("size", Size, inputs=["Start"], outputs=["State/length"])
        V("wait", is_break=True, inputs=["size", "State/length(size)"], outputs=["End"])
    old, new = Mixed(), Mixed()
    old.run_all("four")
    new.load_state(json.loads(json.dumps(old.dump_state())))
    assert new.run_all({"ok": True}) == {"ok": True, "size": 4}


def test_22_parallel_runs_of_a_nested_diagram_do_not_share_nodes():
    assert sorted(single(single(Tally()), for_each=[0])().run_all([1, 10, 100])) == [1, 10, 100]


def test_23_a_paused_inner_diagram_writes_nothing_to_outer_state():
    Inner = two_turns(Log())
    with Define("outer", type="decision", state=Log()) as Outer:
        V("sub", Inner, inputs=["Start"], outputs=["State/seen", "End"])
    d = Outer()
    d.run_all("question")
    d.run_all("answer")
    assert d.state.seen == ["answer"]


@pytest.mark.filterwarnings("ignore:coroutine")
def test_24_awaitable_results_are_awaited():
    assert single(lambda n: after(n))().run_all(1) == 1


def test_25_an_override_must_name_a_node():
    with pytest.raises(ValueError, match="wrok"):
        single(abs)(wrok=len)


def test_25_filter_needs_for_each():
    with pytest.raises(ValueError, match="work"):
        single(list, filter=True)


def test_26_several_edges_may_discard_or_spread():
    with Define("gather") as Gather:
        V("a", inputs=["Start"], outputs=["End(_)"])
        V("b", inputs=["Start"], outputs=["End(_)"])
        V("c", inputs=["Start"], outputs=["End(**=left, **=right)"])
    assert Gather().run_all({"left": {"x": 1}, "right": {"y": 2}}) == {"x": 1, "y": 2}


def test_27_pprint_layout(capsys):
    for trace in single(abs)().run(-3):
        trace.pprint(skip_passthrough=True)
    assert capsys.readouterr().out == "Node work:\n{'input': {0: -3}, 'output': 3}\n" + "=" * 80 + "\n"


def test_27_pprint_takes_any_value(capsys):
    for trace in single(lambda text: [[], {"o": object()}])().run("smørbrød"):
        trace.pprint()
    assert "smørbrød" in capsys.readouterr().out


def test_29_asyncio_is_left_unpatched():
    assert single(after)().run_all(0) == 0
    assert asyncio.run.__module__ == "asyncio.runners"


def test_29_arun_all_returns_the_output():
    assert asyncio.run(single(after)().arun_all(1)) == 1


def test_30_a_factory_may_be_called_inside_a_define_block():
    with Define("outer") as Outer:
        V("sub", single(abs), inputs=["Start"], outputs=["End"])
    assert Outer().run_all(-2) == 2


# Kept last: on stringdale the first Define below breaks every later one in the process.
def test_30_a_rejected_define_leaves_no_trace():
    with pytest.raises(ValueError, match="spiral"):
        with Define("d", type="spiral"):
            pass
    assert single(abs)().run_all(-1) == 1
