"""State and stateful nodes (spec/dsl.md, section 7)."""

from typing import Annotated

from pydantic import BaseModel, computed_field

from designer import BaseModelExtra, Define, E, V


class Till(BaseModel):
    sales: Annotated[list[int], list.append] = []
    tags: Annotated[set[str], set.add] = set()
    float_: int = 100
    _clerk: str = "nobody"

    @computed_field
    def takings(self) -> int:
        return sum(self.sales)

    def refund(self, amount):
        self.sales.append(-amount)

    def balance(self):
        return self.float_ + sum(self.sales)

    @property
    def clerk(self):
        return self._clerk

    @clerk.setter
    def clerk(self, name):
        self._clerk = name.title()


def test_default_state_takes_any_key_under_either_spelling():
    with Define("memo") as Memo:
        E("Start->State/note(0=text)")
        E("Start->state/pair(left=a, right=b)")
        V("End", inputs=["Start(_)", "state/note(note)", "State/pair(r=right)", "State/preset(preset)"])
    d = Memo()
    d.state.preset = 9
    assert d.run_all({"text": "milk", "a": 1, "b": 2}) == {"note": "milk", "r": 2, "preset": 9}
    assert isinstance(d.state, BaseModelExtra)
    assert d.state.model_dump() == {"preset": 9, "note": "milk", "pair": {"left": 1, "right": 2}}


def test_annotated_setters_accumulate_across_runs_and_fields_are_replaced():
    with Define("sell", state=Till()) as Sell:
        V("Start", outputs=["State/sales(0=price)", "State/tags(0=tag)", "State/float_(0=price)", "End(_)"])
        E("State/takings->End")
    d = Sell()
    assert [d.run_all({"price": p, "tag": "tea"}) for p in (3, 4)] == [3, 7]
    assert (d.state.sales, d.state.tags, d.state.float_) == ([3, 4], {"tea"}, 4)


def test_methods_and_properties_act_as_getters_and_setters():
    with Define("refund", type="decision", state=Till()) as Refund:
        V("Start", outputs=["State/refund(0=amount)", "State/clerk(0=by)", "End(_)"])
        V("End", inputs=["State/balance(left)", "State/clerk(by)"])
    d = Refund()
    assert d.run_all({"amount": 30, "by": "ida berg"}) == {"left": 70, "by": "Ida Berg"}
    assert "_clerk" not in d.state.model_dump()


def test_instances_share_nothing_with_each_other_or_the_template():
    template = Till(sales=[1])
    with Define("sell", state=template) as Sell:
        V("Start", outputs=["State/sales", "End"])
    first, second = Sell(), Sell()
    first.run_all(2)
    assert (first.state.sales, second.state.sales, template.sales) == ([1, 2], [1], [1])


def test_reads_come_before_the_call_and_writes_before_the_conditions():
    seen = []

    def done(total):
        seen.append(d.state.total)
        return total >= 8

    with Define("double", type="decision", state=BaseModelExtra(total=1)) as Double:
        V(
            "double",
            lambda n: n * 2,
            inputs=["Start(_)", "State/total(n)"],
            outputs=["State/total", ("End", done), "double(_)"],
        )
    d = Double()
    assert d.run_all(None) == 8
    assert seen == [2, 4, 8]


def test_a_state_read_on_start_replaces_the_input_on_that_port():
    with Define("open", type="decision", state=Till()) as Open:
        V("Start", inputs=["State/balance(0=.)"], outputs=["End"])
    assert Open().run_all(input=None) == 100


def test_get_state_set_state_and_reset():
    with Define("idle", state=Till()) as Idle:
        E("Start->End")
    d = Idle()
    d.set_state("sales", 6)
    d.set_state("refund", 1)
    d.run_all("x")
    assert (d.get_state("sales"), d.get_state("balance")) == ([6, -1], 105)
    d.reset()
    assert (d.state.sales, d.finished, d.output) == ([], None, None)


def test_a_node_with_reset_is_copied_for_each_instance():
    class Odometer:
        km = 999

        def __call__(self, trip):
            self.km += trip
            return self.km

        def reset(self):
            self.km = 0

    original = Odometer()
    with Define("drive") as Drive:
        V("odometer", original, inputs=["Start"], outputs=["End"])
    car, van = Drive(), Drive()
    assert [car.run_all(5), car.run_all(7), van.run_all(1)] == [5, 12, 1]
    assert (car["odometer"].km, original.km) == (12, 999)
