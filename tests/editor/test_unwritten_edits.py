"""Hosts whose page cannot write to a cell."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from designer.source import RenameNode, UpdateNode
from tests.editor.harness import Kernel

FUNCTIONS = "def double(x):\n    return x * 2\n\ndef negate(x):\n    return -x"
GRAPH = """\
with Define("maths", type="decision") as Maths:
    V("first", double)
    E("Start->first")
    E("first->End")
result = Maths().run_all(3)"""
EDITED = GRAPH.replace("double", "negate")
NEGATE = UpdateNode(name="first", func="negate")
IN_VS_CODE = "vscode-notebook-cell:/agents/maths.ipynb#W1sZmlsZQ%3D%3D"


@pytest.fixture
def open_editor(page_of):
    def open_editor(kernel, id=IN_VS_CODE, text=GRAPH):
        kernel.run("functions", f"from designer import Define, Designer, E, V\n{FUNCTIONS}")
        kernel.run(id, text)
        page = page_of(kernel.run("editor", "Designer(Maths)"))
        page.CannotWriteCells()
        return page

    return open_editor


@pytest.fixture
def page(kernel, open_editor):
    page = open_editor(kernel)
    page.edit(NEGATE)
    return page


def restarted():
    InteractiveShell.clear_instance()
    kernel = Kernel(InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}})))
    kernel.run("load", "%load_ext designer")
    return kernel


def unwritten(page):
    return [cell["text"] for cell in page.state["cells"] if cell["replaces"] is not None]


def drafts(tmp_path):
    return list((tmp_path / "ipython" / "designer").rglob("*.json"))


def test_running_a_stale_cell_runs_its_edits_and_writes_them(kernel, page, tmp_path):
    assert unwritten(page) == [EDITED] and page.state["written_by_running"] and drafts(tmp_path)
    kernel.run(IN_VS_CODE)
    assert (kernel.names["result"], kernel.next_input) == (-3, EDITED)
    assert not (unwritten(page) or page.state["overtaken"] or drafts(tmp_path))

    kernel.next_input = None
    kernel.run(IN_VS_CODE, GRAPH)  # The cell's own Undo.
    assert (kernel.names["result"], kernel.next_input, page.state["text"]) == (6, None, GRAPH)


def test_a_stale_cell_that_fails_is_written_too(kernel, page):
    with pytest.raises(ZeroDivisionError):
        kernel.run(IN_VS_CODE, f"{GRAPH}\n1 / 0")
    assert kernel.next_input == f"{EDITED}\n1 / 0"


def test_typing_in_the_stale_cell_is_kept_beside_the_edits(kernel, page):
    kernel.run(IN_VS_CODE, GRAPH.replace("(3)", "(5)"))
    assert (kernel.names["result"], kernel.next_input) == (-5, EDITED.replace("(3)", "(5)"))


def test_typing_in_the_same_words_wins_and_the_edits_are_offered(kernel, page, tmp_path):
    kernel.run(IN_VS_CODE, GRAPH.replace("double", "str"))
    assert (kernel.names["result"], kernel.next_input) == ("3", None)
    [edits] = page.state["left_over"]
    assert edits["text"] == EDITED and drafts(tmp_path)

    page.SettleLeftOver(id=edits["id"], put_back=False)
    assert not (page.state["left_over"] or unwritten(page) or drafts(tmp_path))


def test_running_the_editors_cell_again_shows_the_edits_of_a_nested_graph(kernel, page, page_of):
    outer = 'with Define("outer", type="decision") as Outer:\n    V("a", Maths)\n    E("Start->a")\n    E("a->End")'
    kernel.run("outer", outer)
    assert unwritten(page_of(kernel.run("editor", "Designer(Outer)"))) == [EDITED]
    assert kernel.next_input is None


@pytest.mark.parametrize("id", [None, "a cell of some other host"])
def test_where_the_write_may_be_ignored_the_edits_run_and_stay_on_show(kernel, open_editor, id, capsys):
    page = open_editor(kernel, id)
    page.edit(NEGATE)
    for _ in range(2):
        kernel.run(id, GRAPH)
        assert kernel.names["result"] == -3 and EDITED in capsys.readouterr().err
        assert unwritten(page) == [EDITED] and not page.state["written_by_running"]

    kernel.run(id, EDITED)
    assert not unwritten(page) and not capsys.readouterr().err


@pytest.mark.parametrize("id", [None, IN_VS_CODE])
def test_edits_never_go_into_another_graphs_cell(kernel, open_editor, id):
    open_editor(kernel, id).edit(NEGATE)
    kernel.run(id, GRAPH.replace("as Maths", "as Other"))
    assert kernel.next_input is None and kernel.run("use", "Other().run_all(3)") == 6


def test_a_cell_that_was_cut_and_pasted_takes_its_edits_along(kernel, page, page_of):
    kernel.run(IN_VS_CODE.replace("W1", "X7"), GRAPH)
    assert (kernel.names["result"], kernel.next_input) == (-3, EDITED)
    assert not unwritten(page) and page_of(kernel.run("editor")).state["text"] == EDITED


def test_a_twin_of_the_cell_does_not_take_its_edits(kernel, open_editor):
    twin = IN_VS_CODE.replace("W1", "W0")
    kernel.run("functions", FUNCTIONS)
    kernel.run(twin, GRAPH)
    page = open_editor(kernel)
    page.edit(NEGATE)
    kernel.run(twin)
    assert kernel.next_input is None and unwritten(page) == [EDITED]


@pytest.mark.parametrize("slip", [f"{GRAPH}\nprint(", GRAPH.replace('    E("first', '  E("first'), "another = 'cell'"])
def test_edits_outlast_a_run_of_their_cell_that_cannot_take_them(kernel, page, open_editor, slip):
    kernel.shell.run_cell(slip, store_history=True, cell_id=IN_VS_CODE)
    kernel.run(IN_VS_CODE, GRAPH)
    assert [each["text"] for each in page.state["left_over"]] == [EDITED] and not page.state["overtaken"]
    assert [each["text"] for each in open_editor(restarted()).state["left_over"]] == [EDITED]


def test_a_formatter_does_not_part_a_cell_from_its_edits(kernel, page):
    kernel.run(IN_VS_CODE, GRAPH.replace('"', "'"))
    assert kernel.next_input == EDITED.replace('"', "'")


def test_edits_that_another_notebook_discarded_are_kept_again(kernel, page, tmp_path):
    drafts(tmp_path)[0].unlink()
    kernel.run("other", "pass")
    assert len(drafts(tmp_path)) == 1


def test_an_older_copy_that_was_pasted_in_does_not_undo_later_edits(kernel, page):
    page.edit(RenameNode(name="first", to="only"))
    kernel.run(IN_VS_CODE, EDITED)
    assert kernel.next_input == EDITED.replace("first", "only")


def test_the_blank_magic_leaves_nothing_to_write(kernel, page_of):
    page = page_of(kernel.run(IN_VS_CODE, "%designer"))
    assert kernel.next_input == page.state["text"] and not unwritten(page)


@pytest.mark.parametrize("typed", ["", "# Typed before the restart.\n"])
def test_a_later_kernel_offers_the_edits_that_were_never_written(page, open_editor, typed, tmp_path):
    drafts(tmp_path)[0].with_name("damaged.json").write_bytes(b'{"base": \xff')
    kernel = restarted()
    page = open_editor(kernel, text=typed + GRAPH)
    [edits] = page.state["left_over"]
    assert kernel.names["result"] == 6

    page.SettleLeftOver(id=edits["id"], put_back=True)
    kernel.run(IN_VS_CODE)
    assert kernel.next_input == typed + EDITED and not page.state["left_over"]
    assert [each.name for each in drafts(tmp_path)] == ["damaged.json"]


def test_edits_that_were_pasted_in_before_a_restart_are_not_offered(page, open_editor, tmp_path):
    assert not open_editor(restarted(), text=EDITED).state["left_over"]
    assert not drafts(tmp_path)


def test_an_edit_is_made_even_if_it_cannot_be_kept_on_disk(kernel, open_editor, tmp_path, caplog):
    (tmp_path / "ipython" / "designer").write_text("in the way")
    page = open_editor(kernel)
    page.edit(NEGATE)
    assert unwritten(page) == [EDITED] and "will not outlive this kernel" in caplog.text


def test_a_graph_with_no_source_anywhere_opens_read_only_and_runs(kernel):
    kernel.names["text"] = f"{FUNCTIONS}\n{GRAPH}"
    page = kernel.show("editor", "exec(text)\nDesigner(Maths, 3)")
    assert page.state["read_only"] and page.state["source_missing"]
    assert "first" in [node["name"] for node in page.topics["CanvasView"]["nodes"]]
    with pytest.raises(page.Refused, match="The source of Maths cannot be found, so it cannot be edited"):
        page.edit(NEGATE)
    debugger = page.widget.debugger
    debugger.run()
    assert debugger.output == 6
