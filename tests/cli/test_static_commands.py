import codecs
import json
from pathlib import Path

import pytest

SOUND = """\
from designer import Define, V
open("ran", "w").close()

def café(x):
    return x

with Define("g") as G:
    V("café", café, inputs=["Start"], outputs=["End"])
"""


def test_check_and_export_never_run_the_file(designer):
    Path("a.py").write_text(SOUND)
    assert designer("check", "a.py").stdout == "a.py:7: 'g' has 3 nodes and 2 edges: ok\n"
    for form in ("py", "ipynb", "json", "svg", "mermaid", "dot"):
        assert "café" in designer("export", "a.py", "--to", form).stdout
    assert not Path("ran").exists()


def test_check_reports_every_graph_by_file_line_and_cell(designer, notebook, example):
    file = notebook(
        ("markdown", "# Title"),
        "%pip install x\nfrom designer import Define, E, V\ndef f(x):\n    return helpr(x)",
        ("raw", "not python ("),
        "",
        '%%designer\nwith Define("g") as G:\n    V("a", f, inputs=["Start"], outputs=["End"])\n    E("a->b")',
        'with Define("g") as G:\n    E("Start=>End")',
        "x = (",
    )
    result = designer("check", file, example)
    assert result.exit_code == 1
    places = {line.partition("): ")[0]: line for line in reversed(result.stdout.splitlines())}
    assert "'helpr' is not defined" in places["n.ipynb:4 (cell 2"]
    assert "'b'" in places["n.ipynb:4 (cell 5"]
    assert "Start=>End" in places["n.ipynb:2 (cell 6"]
    assert "not valid Python" in places["n.ipynb:1 (cell 7"]
    assert result.stdout.endswith("'support' has 6 nodes and 7 edges: ok\n")


def test_a_graph_made_by_a_loop_passes_and_its_picture_says_what_is_missing(designer):
    Path("a.py").write_text('from designer import *\nwith Define("g") as G:\n  for e in ["Start->End"]:\n    E(e)')
    assert designer("check", "a.py").exit_code == 0
    assert "what loops or helpers add is missing" in designer("export", "a.py", "--to", "dot").stderr


SAVED_AS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_however_a_file_was_saved_it_gives_the_same_result(designer, save):
    Path("a.py").write_text(SOUND)
    expected = designer("export", "a.py", "--to", "json").stdout
    texts = {"b.py": SOUND, "b.json": expected, "b.ipynb": designer("export", "a.py", "--to", "ipynb").stdout}
    for name, text in texts.items():
        Path(name).write_bytes(save(text))
        assert designer("export", name, "--to", "json").stdout == expected
    assert designer("export", "b.py", "--to", "py").stdout == designer("export", "a.py", "--to", "py").stdout


def test_a_coding_line_and_a_version_3_notebook_are_read(designer):
    Path("a.py").write_bytes(f"# coding: cp1252\n{SOUND}".encode("cp1252"))
    module = designer("export", "a.py", "--to", "py").stdout
    assert "def café" in module and "coding" not in module
    Path("old.ipynb").write_text(json.dumps({"worksheets": [{"cells": [{"cell_type": "code", "input": [SOUND]}]}]}))
    assert designer("export", "old.ipynb", "--to", "py").stdout == module


BAD_FILES = {
    "empty": ("a.py", b"", "has no graph"),
    "syntax": ("a.py", b"x = 1\ndef (", "a.py:2: This is not valid Python"),
    "encoding": ("a.py", SOUND.encode("cp1252"), "a.py:4: this is not utf-8"),
    "binary": ("a.py", b"a\0b\0", "not text"),
    "too long": ("a.py", b"#" * 2_000_001, "2,000,000 characters"),
    "too deep": ("a.py", b"x = " + b"[" * 5000, "not valid Python"),
    "empty notebook": ("a.ipynb", b"", "is empty"),
    "cut short": ("a.ipynb", b'{"cells": [', "not valid JSON"),
    "other json": ("a.ipynb", b"[1]", "not a Jupyter notebook"),
    "no source": ("a.ipynb", b'{"cells": [{"cell_type": "code", "source": null}]}', "not a Jupyter notebook"),
    "deep json": ("a.json", b"[" * 200_000, "nested too deeply"),
    "missing": ("gone/a.py", None, "No such file"),
}


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_file_that_cannot_be_used_gets_its_cause(designer, name, content, cause):
    if content is not None:
        Path(name).write_bytes(content)
    for result in (designer("check", name), designer("export", name, "--to", "svg")):
        assert result.exit_code == 1
        assert cause in result.output


def test_among_several_graphs_one_is_chosen_by_name(designer):
    Path("a.py").write_text(SOUND + 'with Define("other") as Other:\n    V("Start", outputs=["End"])')
    assert "several graphs: 'G', 'Other'" in designer("export", "a.py", "--to", "dot").stderr
    assert "Did you mean 'Other'?" in designer("export", "a.py", "--to", "dot", "--graph", "Othr").stderr
    assert designer("export", "a.py", "--to", "dot", "--graph", "G").stdout.startswith('digraph "g"')


def test_export_replaces_a_file_only_when_forced(designer, example):
    Path("out.mmd").write_text("mine")
    refused = designer("export", example, "-o", "out.mmd")
    assert (refused.exit_code, Path("out.mmd").read_text()) == (1, "mine")
    assert "--force" in refused.stderr
    designer("export", example, "-o", "out.mmd", "--force", "--no-state", "--direction", "tb")
    assert Path("out.mmd").read_text().startswith("flowchart TB")
    assert "topic" not in Path("out.mmd").read_text()


@pytest.mark.parametrize("command", ["demo", "check", "run", "export", "runs"])
def test_each_command_is_listed_and_has_help(designer, command):
    assert command in designer("--help").stdout
    assert f" {command} [OPTIONS]" in designer(command, "--help").stdout
