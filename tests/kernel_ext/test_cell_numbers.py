from IPython.core.interactiveshell import InteractiveShell

from kernel_ext.host import IPythonHost


def test_code_is_traced_to_its_cell_whether_that_ran_before_or_after_the_import(kernel):
    shell = InteractiveShell(config=kernel.shell.config)
    shell.run_cell("\n%xmode Plain\ndef before(): ...\n\n", store_history=True)
    host = IPythonHost(shell)
    shell.run_cell("def after(): ...", store_history=True, cell_id="second")

    before, after = (host.cell_of(shell.user_ns[name].__code__.co_filename) for name in ("before", "after"))
    assert (before.number, after.number, after.id) == (1, 2, "second")
    assert host.cell_of(__file__) is None
