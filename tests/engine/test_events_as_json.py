import json
from dataclasses import dataclass
from datetime import date

import numpy
import pandas
import pytest
from pydantic import BaseModel, Field

from designer import Context
from tests.chat.server import KEY
from tests.graphs import single

RING = [1]
RING.append(RING)


class Account(BaseModel):
    photo: object
    password: str = Field("hunter2", exclude=True)


@dataclass
class Pair:
    left: object
    right: object


class Shown:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def events_for(value):
    def work(_, ctx: Context):
        ctx.emit(value)
        return value

    run = single(work).create(run_id="r")
    run.start(0)
    lines = [event.to_json() for event in run.stream() if event.node == "work"]
    assert not any("\n" in line for line in lines)
    return [json.loads(line.encode(), parse_constant=refuse) for line in lines]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("é\n<b>", "é\n<b>"),
        (None, None),
        ((date(2026, 1, 2), {3}), ["2026-01-02", [3]]),
        ([float("nan"), float("-inf")], ["NaN", "-Infinity"]),
        (Account(photo=1), {"photo": 1}),
        (Account(photo=b"\xff"), {"photo": "b'\\xff'"}),
        (Pair(b"\xff", 2), {"left": "b'\\xff'", "right": 2}),
        ({"\ud800": "\ud800", 1: 2}, {"\\ud800": "\\ud800", "1": 2}),
        (RING, [1, "..."]),
        (numpy.array([[1.5, numpy.nan]]), [[1.5, "NaN"]]),
        (pandas.DataFrame({"a": [1, 2]}), [{"a": 1}, {"a": 2}]),
        (Shown(f"Client({KEY})"), "Client(…)"),
        ([Shown(None), 1], ["<Shown>", 1]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_every_event_is_one_line_of_strict_json(value, written):
    common = {"node": "work", "run_id": "r"}
    assert events_for(value) == [
        {"kind": "started", **common},
        {"kind": "chunk", **common, "chunk": written},
        {"kind": "finished", **common, "output": written},
    ]


def test_a_generator_keeps_its_items_for_the_next_node():
    items = (each for each in "ab")
    assert "generator" in events_for({"in": Account(photo=[items])})[-1]["output"]["in"]["photo"][0]
    assert list(items) == ["a", "b"]


def test_a_value_that_is_too_deep_is_cut():
    deep = []
    for _ in range(2000):
        deep = [deep]
    assert '"..."' in json.dumps(events_for(deep)[-1])
