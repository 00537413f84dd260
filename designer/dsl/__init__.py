"""The language: Define, V, E, Scope and Condition, and two ready-made node functions."""

from designer.dsl.condition import Condition
from designer.dsl.define import Define, E, Scope, V, deferred_checks
from designer.dsl.shaping import JsonRenderer, StructureJson

__all__ = ["Condition", "Define", "E", "JsonRenderer", "Scope", "StructureJson", "V", "deferred_checks"]
