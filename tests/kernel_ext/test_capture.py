import asyncio
import logging
import sys
import threading

import pytest

from designer import Define, Hook, V
from kernel_ext.capture import capture_output


def notes_of(**nodes):
    """Run the nodes side by side, captured, and give each one's notes."""
    with Define("talkers") as Talkers:
        for name, func in nodes.items():
            V(name, func, inputs=["Start(_)"], outputs=[f"End({name})"])
    with capture_output():
        return {trace.name: trace.notes for trace in Talkers.create(hooks=[Hook()]).run(None)}


def test_what_a_node_prints_goes_to_its_trace_and_nowhere_else(capsys):
    def talk():
        sys.stdout.write("hello")
        sys.stderr.writelines(["oh", "no"])

    assert notes_of(talk=talk)["talk"] == [("stdout", "hello"), ("stderr", "oh"), ("stderr", "no")]
    print("after")
    assert tuple(capsys.readouterr()) == ("after\n", "")


def test_nodes_that_overlap_keep_their_lines_apart():
    def talker(word):
        async def talk():
            for _ in range(3):
                sys.stdout.write(word)
                await asyncio.sleep(0)

        return talk

    notes = notes_of(a=talker("a"), b=talker("b"))
    assert (notes["a"], notes["b"]) == ([("stdout", "a")] * 3, [("stdout", "b")] * 3)


def test_another_thread_prints_as_usual_while_a_node_runs(capsys):
    def wait_for_a_cell():
        cell = threading.Thread(target=print, args=["from a cell"])
        cell.start()
        cell.join()

    assert notes_of(node=wait_for_a_cell)["node"] == []
    assert capsys.readouterr().out == "from a cell\n"


def test_a_log_record_reaches_the_trace_and_a_log_file_but_not_the_console(capsys, tmp_path, request):
    logger = logging.getLogger("shop")
    for handler in (logging.StreamHandler(), logging.FileHandler(tmp_path / "shop.log")):
        logger.addHandler(handler)
        request.addfinalizer(lambda handler=handler: (logger.removeHandler(handler), handler.close()))

    assert notes_of(node=lambda: logger.warning("%d left", 2))["node"] == [("log", "WARNING shop: 2 left")]
    logger.warning("later")
    assert capsys.readouterr().err == "later\n"
    assert (tmp_path / "shop.log").read_text() == "2 left\nlater\n"


def test_bytes_are_still_refused_by_a_text_stream(capsys):
    with pytest.raises(ValueError, match="TypeError"):
        notes_of(node=lambda: sys.stdout.write(b"raw"))
