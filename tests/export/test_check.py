"""Check runs an exported module in another process, and compares it with a run."""

import io
import subprocess
import sys
from dataclasses import replace
from time import monotonic, sleep

import psutil
import pytest

from designer import Debugger
from designer.export import ExportError, check, to_module, to_notebook, to_pytest
from designer.export.checking.comparing import path_differences, value_differences
from designer.export.masking import keys_in
from tests.chat.server import Says

CELL = """
from pydantic import BaseModel
from designer import Context
from designer.chat import Chat

class Ticket(BaseModel):
    text: str

class Desk(BaseModel):
    ticket: Ticket | None = None
    fee: int = 0

sort = Chat("m", "Sort: {{text}}")

def note(ticket, ctx: Context):
    ctx.state.ticket, ctx.state.fee = ticket, 5
    return ticket.text

def refund(kind, ctx: Context):
    return kind, ctx.ask("How much?", type=int)

with Define("desk", type="decision", state=Desk) as Support:
    V("note", note, inputs=["Start"], outputs=["sort(text=.)"])
    V("sort", sort, outputs=[("refund(0=content)", lambda reply: reply["content"] == "refund"), "End(0=content)"])
    V("refund", refund, outputs=["End"])
"""

STALLING = """
import os, subprocess, sys, time
from pathlib import Path

def stall(text):
    if os.getpid() != HOME:
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path("pids.tmp").write_text(f"{os.getpid()} {helper.pid}")
        Path("pids.tmp").rename("pids")
        time.sleep(600)

with Define("stalling") as Stalling:
    V("stall", stall, inputs=["Start"], outputs=["End"])
"""


def until(condition):
    deadline = monotonic() + 120
    while not condition():
        assert monotonic() < deadline
        sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def debugger(kernel, openai_server):
    openai_server.will("refund")
    kernel.run("graph", CELL)
    debugger = Debugger(kernel.names["Support"], kernel.names["Ticket"](text="It broke"))
    debugger.run()
    debugger.answer(30)
    return debugger


def edited(debugger, *changes):
    module = to_module(debugger.schema)
    for old, new in changes:
        assert old in module.text
        module = replace(module, text=module.text.replace(old, new))
    return module


def test_a_faithful_module_repeats_the_run_with_no_request(debugger, openai_server):
    checked = check(debugger)
    assert checked and checked.differences == {"path": [], "output": [], "state": []}
    assert len(openai_server.requests) == 1


def test_each_difference_and_each_model_call_on_import_is_reported(debugger, openai_server):
    trial = 'import asyncio\nasyncio.run(sort(text="try"))\nwith Define'
    checked = check(
        debugger, edited(debugger, ("with Define", trial), ("ticket, 5", "ticket, 6"), ("return kind", "return 1"))
    )
    assert not checked and len(openai_server.requests) == 1
    assert checked.differences == {
        "path": [],
        "output": ["There is a difference in the output.\nIn the run: ('refund', 30)\nIn the module: (1, 30)"],
        "state": ["There is a difference in the state's 'fee'.\nIn the run: 5\nIn the module: 6"],
    }
    [call] = checked.calls_on_import
    assert "calls the model 'm' on import: asyncio.run(sort(" in call


def test_another_prompt_is_named_and_nothing_unseen_is_called_the_same(debugger):
    checked = check(debugger, edited(debugger, ("Sort:", "Grade:")))
    assert "was 'Sort: It broke', now 'Grade: It broke'" in checked.error
    assert checked.differences == {
        "path": ["The path differs at step 3: the run went to 'sort', and the module stopped."]
    }


def test_a_process_that_dies_is_reported_with_what_it_printed(debugger):
    checked = check(
        debugger, edited(debugger, ("with Define", "import os\nprint('Goodbye')\nos._exit(3)\nwith Define"))
    )
    assert checked.error == "The process ended early, with status 3.\nGoodbye"
    with pytest.raises(ExportError, match="Pass what to_module gives"):
        check(debugger, to_notebook(debugger.schema))


def test_a_module_prints_any_character_and_reads_nothing_whatever_the_code_page(debugger, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    talking = "import os, sys\nprint('✓', repr(sys.stdin.read()))\nos._exit(3)\nwith Define"
    assert check(debugger, edited(debugger, ("with Define", talking))).error.endswith("status 3.\n✓ ''")


def test_parallel_steps_are_compared_in_any_order_and_long_values_where_they_part():
    assert path_differences(["a", "b"], ["b", "a"], in_any_order=True) == []
    assert path_differences(["a", "a"], ["a"], in_any_order=True) == ["The path differs: the module did not run 'a'."]
    [text] = value_differences("the output", "x" * 900 + "yes", "x" * 900 + "no")
    assert "xyes" in text and "xno" in text and len(text) < 250


def test_an_agent_on_its_own_exports_a_module_and_a_test_and_passes_the_check(kernel, openai_server, tmp_path):
    openai_server.will(Says(calls=[("double", {"number": 4})]), "Eight")
    kernel.run(
        "tool",
        'from designer.agents import Agent\n\ndef double(number: int):\n    """Double."""\n    return 2 * number',
    )
    kernel.run("agent", "helper = Agent('m', [double])")
    page = kernel.show("show", "editor = Designer(helper, 'Twice four?')\neditor")
    kernel.names["editor"].debugger.run()
    module, test = page.Export(format="py"), page.Export(format="test")
    for file in module, test:
        page.SaveExport(file=file["id"], filename=file["filename"])
    page.CheckExport(file=module["id"])
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", test["filename"]]
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True).stdout
    until(lambda: page.topics["ExportCheck"]["findings"])
    assert [each["is_good"] for each in page.topics["ExportCheck"]["findings"]] == [True] * 4
    assert len(openai_server.requests) == 2


@pytest.mark.parametrize("ending", ["cancel", "close"])
def test_the_editor_answers_during_a_check_and_ending_it_leaves_no_process(ending, kernel, tmp_path):
    kernel.run("graph", STALLING.replace("HOME", str(psutil.Process().pid)))
    page = kernel.show("show", "editor = Designer(Stalling, 'go')\neditor")
    kernel.names["editor"].debugger.run()
    page.CheckExport(file=page.Export(format="py")["id"])
    until((tmp_path / "pids").exists)
    assert page.state and page.topics["ExportCheck"]["is_running"]
    page.EndCheck() if ending == "cancel" else kernel.names["editor"].close()
    until(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))


def test_a_check_does_not_outlive_a_kernel_that_is_killed(tmp_path):
    graph = "from designer import Define, V\n" + STALLING.replace("HOME", "int(os.environ['HOME_PID'])")
    (tmp_path / "graph.py").write_text(graph)
    program = (
        "import os, designer.export, graph; os.environ['HOME_PID'] = str(os.getpid())\n"
        "debugger = designer.Debugger(graph.Stalling, 'go'); debugger.run(); designer.export.check(debugger)"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            until((tmp_path / "pids").exists)
        finally:
            process.kill()
    until(lambda: all(map(is_gone, (tmp_path / "pids").read_text().split())))


def test_what_was_typed_for_input_is_replayed_by_check_and_test(kernel, openai_server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    openai_server.will("other")
    kernel.run("graph", CELL.replace("return ticket.text", 'return input("Who? ") + input("Who? ") + input()'))
    debugger = Debugger(kernel.names["Support"], kernel.names["Ticket"](text="It broke"))
    debugger.run()
    for typed in ("Ann", "Bo", ""):
        debugger.answer(typed)
    checked = check(debugger, edited(debugger, ("+ input()", '+ input() + input("Why?")')))
    assert "no further answer to input('Why?')" in checked.error
    to_module(debugger.schema).save()
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", to_pytest(debugger).save()]
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True).stdout


def test_a_key_in_the_run_is_not_in_its_test_which_passes_all_the_same(kernel, openai_server, tmp_path):
    key = "sk-live-9d8c7b6a5f4e3d2c1b0a"
    openai_server.will("other")
    kernel.run("graph", CELL)
    debugger = Debugger(kernel.names["Support"], kernel.names["Ticket"](text=f"Is {key} valid?"))
    debugger.run()
    test = to_pytest(debugger)
    to_module(debugger.schema).save()
    assert key not in test.text and "key" in test.warnings[-1]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", test.save()]
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("code", "keys"),
    [
        (r'"Use this:\nsk-live-9d8c7b6a5f4e3d2c"', ["sk-live-9d8c7b6a5f4e3d2c"]),
        ('{"password": "correct-horse"}', ["correct-horse"]),
        ('diagram.get_state("api_key") == "opensesame"', ["opensesame"]),
        ('"It is my-own-odd-secret."', ["my-own-odd-secret"]),
        ('{"id": "0a1b2c3d4e5f60718293a4b5c6d7e8f9", "max_tokens": 9}', []),
    ],
)
def test_a_key_is_known_by_its_looks_its_name_or_its_variable(code, keys):
    assert keys_in(code, {"SEARCH_TOKEN": "my-own-odd-secret"}) == keys
