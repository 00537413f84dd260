"""The short way to record a node's update gives what the tracker would."""

import pytest

from designer.targets.langgraph.records import freeze_update
from designer.values.frozen import same
from designer.values.tracker import LONG_TEXT, Tracker


@pytest.mark.parametrize(
    "update",
    [
        None,
        {},
        {"n": 1, "ok": True, "x": -0.0, "none": None, "log": ["a", 2], "empty": []},
        {"log": ["a"], "rows": [{"n": 1}]},
        {"text": "a" * LONG_TEXT},
        {"log": ["a" * LONG_TEXT]},
        {("a", 1): [1]},
        {"log": list(range(100))},
    ],
)
def test_an_update_is_recorded_as_any_value_is(update):
    assert same(freeze_update(update, Tracker()), Tracker().freeze(update))
