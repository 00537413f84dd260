"""What the two processes say to each other."""

from dataclasses import dataclass, field
from typing import Any

from designer.export.recorded import Expected, Move


@dataclass(frozen=True)
class Job:
    text: str
    path: str
    """Where the module would be saved. Nothing is written there."""
    graph: str
    """An expression for the schema, in the module."""
    moves: list[Move]
    expected: list[Expected]
    modules: list[str]
    classes: dict[str, str]
    """The module of each class that `moves` and `expected` name."""
    model_calls: list[dict[str, Any]]
    typed: dict[str, list[str]]
    steps: list[str]
    is_parallel: bool


@dataclass(frozen=True, repr=False)
class Checked:
    """What `check` found. It is true if the module repeated the run, and called no model on import.

    `differences` says how the "path", the "output" and the "state" differ. `calls_on_import` lists the statements that
    call a model on import, `error` is what stopped the module, and `notes` say what could not be checked.
    """

    differences: dict[str, list[str]] = field(default_factory=dict)
    """For each of "path", "output" and "state" that was compared, how it differs. An empty list means the same."""
    calls_on_import: list[str] = field(default_factory=list)
    error: str | None = None
    """What kept the module from running to the end."""
    notes: list[str] = field(default_factory=list)
    """What the check could not cover."""

    def __bool__(self) -> bool:
        return not (self.error or self.calls_on_import or any(self.differences.values()))

    @property
    def findings(self) -> list[tuple[bool, str]]:
        """Sentences for the user, each with whether it is good news."""
        found = [(False, self.error)] if self.error else []
        for part, differences in self.differences.items():
            found += [(False, each) for each in differences] or [(True, f"The {part} is the same.")]
        found += [(False, each) for each in self.calls_on_import]
        return found if self.error or self.calls_on_import else [*found, (True, "No model is called on import.")]

    def __repr__(self) -> str:
        return "\n".join([*(text for _, text in self.findings), *self.notes])
