"""What the export dialog asks of the kernel."""

import pytest

GRAPH = """
seen = []

def shout(text):
    seen.append(text)
    return text.upper()

with Define("voice") as Voice:
    V("shout", shout, inputs=["Start"], outputs=["End"])
"""


@pytest.fixture
def page(kernel, tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "voice.ipynb"))
    kernel.run("graph", GRAPH)
    kernel.run("trial", "shout('trial')")
    return kernel.show("show", "Designer(Voice)")


def test_a_choice_changes_the_file_and_goes_to_the_cell_until_it_is_forgotten(page):
    [trial] = (first := page.Export(format="py"))["statements"]
    page.ChooseStatement(id=trial["id"], keep=not trial["is_kept"])
    assert ("shout('trial')" in page.Export(format="py")["text"]) is not trial["is_kept"]
    assert page.state["cells"][0]["notes"] == {"Voice": {"export": {trial["id"]: not trial["is_kept"]}}}
    page.ChooseStatement(id=trial["id"], keep=None)
    assert page.Export(format="py")["text"] == first["text"]


def test_a_file_is_replaced_only_as_the_user_last_heard_of_it(page, tmp_path):
    file, path = page.Export(format="py"), tmp_path / "voice.py"
    saving = {"file": file["id"], "filename": file["filename"]}
    assert page.SaveExport(**saving) == page.SaveExport(**saving) == {"path": str(path), "in_the_way": None}

    path.write_text("mine")
    agreed = page.SaveExport(**saving)["in_the_way"]
    path.write_text("mine, and newer")
    again = page.SaveExport(**saving, replace=agreed)["in_the_way"]
    assert path.read_text() == "mine, and newer"
    assert page.SaveExport(**saving, replace=again)["in_the_way"] is None and path.read_text() == file["text"]


def test_the_notebook_is_not_replaced_under_another_of_its_names(page, tmp_path):
    notebook = tmp_path / "voice.ipynb"
    notebook.write_text("mine")
    notebook.with_name("Voice.ipynb").hardlink_to(notebook)  # As on a disk that ignores case.
    with pytest.raises(page.Refused, match="the code that you are working on"):
        page.SaveExport(file=page.Export(format="ipynb")["id"], filename="Voice.ipynb")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("voice.ipynb", "the code that you are working on"),
        ("../voice.py", "no folder"),
        (" ", "not a file's name"),
        ("..", "not a regular file"),
        ("x" * 300, "too long"),
    ],
)
def test_a_name_that_cannot_be_saved_under_is_refused(page, name, reason):
    with pytest.raises(page.Refused, match=reason):
        page.SaveExport(file=page.Export(format="ipynb")["id"], filename=name)
