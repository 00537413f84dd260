"""What can go wrong on the way out of a notebook."""

from designer.errors import DesignerError


class InputError(DesignerError, ValueError):
    """A file or text cannot be read as what it should be."""


class ExportError(DesignerError, ValueError):
    """A graph or run cannot be exported, or the result cannot be written."""
