"""What reading and editing source can raise, and the limits past which a text is refused."""

from designer.errors import DesignerError

MOST_CHARACTERS = 2_000_000
MOST_NODES = 10_000
DEEPEST_NESTING = 32


class SourceError(DesignerError, ValueError):
    """A text or a file cannot be read or saved."""


class EditError(SourceError):
    """An edit was refused, and the text is as it was. The message gives the reason."""


class StaleFileError(SourceError):
    """A file changed on disk after it was read, so saving would overwrite that change."""
