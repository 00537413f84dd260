"""A run with a loop, a batch, a nested graph and a break, and values of many types. Other processes import it."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel

from designer import Define, V

ROUNDS = 6


class Line(BaseModel):
    round: int
    squares: tuple[int, ...]


class Books(BaseModel):
    lines: Annotated[list[Line], list.append] = []
    extra: Any = {1: {Decimal("1.10")}, "at": datetime(2026, 1, 2, tzinfo=UTC), "raw": b"\0\xff" * 3000}


def plan(lines):
    return list(range(len(lines), len(lines) + 3))


def book(squares, lines):
    return Line(round=len(lines), squares=tuple(squares))


with Define("squares") as Squares:
    V("square", lambda n: n * n, inputs=["Start(0=numbers)"], for_each=[0], outputs=["End"])

with Define("books", type="decision", state=Books) as Bookkeeper:
    V("plan", plan, inputs=["Start(_)", "State/lines"], outputs=["squares(numbers)"])
    V("squares", Squares, outputs=["book"])
    V(
        "book",
        book,
        inputs=["State/lines(lines)"],
        outputs=["State/lines", ("sign", lambda line: line.round == ROUNDS - 1), "plan(_)"],
    )
    V("sign", is_break=True, outputs=["End(by)"])
    V("End", inputs=["State/lines(lines)"])

LINES = [Line(round=n, squares=(n**2, (n + 1) ** 2, (n + 2) ** 2)) for n in range(ROUNDS)]
