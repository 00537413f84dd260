"""What the editor knows about the things a graph can use: callables for its nodes, and classes for its state."""

from typing import Literal

from pydantic import BaseModel


class ParameterInfo(BaseModel):
    name: str
    annotation: str = ""
    required: bool = True
    by_position: bool = True
    by_keyword: bool = True


class OutputField(BaseModel):
    """A path into what a callable returns, written as in a port mapping."""

    path: str
    annotation: str = ""


class CallableInfo(BaseModel):
    """`parameters` is None where the signature cannot be known, and leaves out those that receive the `Context`."""

    name: str
    kind: Literal["function", "callable", "class", "graph"]
    signature: str = ""
    doc: str = ""
    parameters: list[ParameterInfo] | None = None
    more_by_position: bool = False
    more_by_name: bool = False
    returns: str = ""
    fields: list[OutputField] = []
    imported: bool = False


class StateMember(BaseModel):
    name: str
    role: Literal["field", "method", "property"]
    inherited: bool = False
    setter: str = ""
    annotation: str = ""
    fields: list[OutputField] = []


class StateInfo(BaseModel):
    name: str
    members: list[StateMember] = []


class Catalog(BaseModel):
    callables: list[CallableInfo] = []
    states: list[StateInfo] = []
    taken: list[str] = []
    """Every name in use, which a new function or class must avoid."""
