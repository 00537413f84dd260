"""An annotation that is a string checks a value as the annotation itself would, for a port and for a tool."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

import pytest
from pydantic import Field

from designer import Debugger, DesignerError
from designer.tools import Tool
from tests.graphs import single

if TYPE_CHECKING:
    from decimal import Decimal

Positive = Annotated[int, Field(gt=0)]


def order(count: Positive):
    return count


def order_at(count: Positive, price: Decimal | None = None):
    """Only a type checker knows `Decimal`."""
    return count


def order_quoted(count: "Positive"):  # noqa: UP037
    return count


def order_with_prose(count: Positive, note: "any text at all" = ""):  # noqa: F722
    return count


class Orderer:
    def __call__(self, count: Positive):
        return count


@pytest.fixture(
    params=[
        order,
        order_at,
        order_quoted,
        order_with_prose,
        partial(order_at, price=None),
        Orderer(),
        Orderer().__call__,
    ]
)
def func(request):
    return request.param


def test_an_edited_input_is_checked(func):
    debugger = Debugger(single(func), 1)
    debugger.step()
    with pytest.raises(DesignerError, match="greater than 0"):
        debugger.edit_input(0, -1)
    debugger.edit_input(0, "3")
    debugger.run()
    assert debugger.output == 3


def test_a_tool_tells_the_model_of_the_constraint(func):
    for given in (func, single(func)):
        wanted, *_ = Tool("order", given).parameters["properties"].values()
        assert (wanted["type"], wanted["exclusiveMinimum"]) == ("integer", 0)
