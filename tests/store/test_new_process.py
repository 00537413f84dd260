import nbformat
from nbclient import NotebookClient

DEFINITIONS = """
import enum
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlmodel import Field, SQLModel

from designer import Define, V

class Mood(enum.Enum):
    CALM = 1

@dataclass
class Point:
    x: tuple

class Note(BaseModel):
    about: Any

class Person(SQLModel, table=True):
    id: int = Field(primary_key=True)
    name: str

class State(BaseModel):
    anything: Any = None

VALUES = [
    (1, [2]), {3}, {4: "four"}, datetime(2026, 7, 1, tzinfo=ZoneInfo("Europe/Oslo")), Decimal("1.10"), UUID(int=5),
    Path("a/b"), b"\\xff", Mood.CALM, float("nan"), 2**200, defaultdict(list, a=[1]), deque([1], 3),
    Note(about=Note(about=Point((1, 2)))),
]

with Define("keep", type="decision", state=State) as Keep:
    V("make", lambda _: [*VALUES, Person(id=1, name="Ada")], inputs=["Start"], outputs=["State/anything", "End"])
"""
CHECK = """
*values, person = Keep.resume("runs.db", "run").state.anything
assert repr(values) == repr(VALUES) and [*map(type, values)] == [*map(type, VALUES)]
assert type(person) is Person and (person.id, person.name) == (1, "Ada")
print(len(values))
"""


def in_a_new_kernel(folder, *cells):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute().cells[-1].outputs


def test_values_of_a_notebooks_own_classes_come_back_in_a_new_kernel(tmp_path):
    in_a_new_kernel(tmp_path, DEFINITIONS, 'Keep.create("runs.db", "run").run_all(None)')
    assert in_a_new_kernel(tmp_path, DEFINITIONS, CHECK)[0].text == "14\n"
