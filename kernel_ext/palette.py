"""Tell the user's names from IPython's, so that Add node offers only theirs."""

from IPython.core.interactiveshell import InteractiveShell


def ipython_names(shell: InteractiveShell) -> set[str]:
    """`exit`, `open`, `get_ipython` and the like, unless the user has since given the name to something else."""
    namespace = shell.user_ns
    return {name for name, value in list(shell.user_ns_hidden.items()) if namespace.get(name) is value}
