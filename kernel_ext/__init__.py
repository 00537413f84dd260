"""Everything that knows IPython."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Add ``%%designer``, ``%designer`` and ``%designer_write``."""
    from kernel_ext.magics import install

    install(shell)
