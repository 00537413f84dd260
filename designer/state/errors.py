"""What can go wrong with a state. Each message names the key."""

from designer.errors import DesignerError


class StateKeyError(DesignerError, AttributeError):
    """The state has no such key, or the key cannot be written."""


class StateError(DesignerError, ValueError):
    """The state's class refused a value, or one of its getters or setters raised."""
