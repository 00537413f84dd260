"""The manual's own service, on two uvicorn workers. Each has a port, so that a test can choose between them."""

import json
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.request import ProxyHandler, Request, build_opener

import httpx
import pytest

from designer.store import SQLiteStore
from tests.test_docs import ROOT, samples_of

# The recipe's node never fails or lingers, so other graphs stand in for it in the conversations that need to.
AWKWARD = """
import threading

def awkward(item, ctx: Context):
    ctx.emit(item)
    if item == "linger":
        threading.Event().wait()
    return 1 / len(item)

with Define("shop", type="decision", state=Basket) as Awkward:
    V("add", awkward, inputs=["Start"], outputs=["End"])

def send(answer, ctx: Context):
    ctx.emit(f"sent on {answer}")
    if answer == "linger":
        threading.Event().wait()

with Define("shop", type="decision", state=Basket) as Approval:
    V("draft", lambda text: Basket(items=[text]), inputs=["Start"], outputs=["send"])
    V("send", send, is_break=True, outputs=["End"])

creators = {"awkward": Awkward.create, "approval": Approval.create}
create = Shop.create
Shop.create = lambda store, run_id, **rest: creators.get(run_id.partition("-")[0], create)(store, run_id, **rest)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


@pytest.fixture(scope="module")
def workers(folder):
    (folder / "service.py").write_text(samples_of(ROOT / "docs/service.md")[0] + AWKWARD)
    with ExitStack() as stack:
        urls, log = [], stack.enter_context((folder / "log").open("a"))
        for _ in range(2):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
            options = ["--app-dir", str(ROOT), "--fd", str(listener.fileno()), "--log-level", "warning"]
            command = [sys.executable, "-m", "uvicorn", "service:app", *options]
            worker = stack.enter_context(
                subprocess.Popen(command, cwd=folder, pass_fds=[listener.fileno()], stderr=log)
            )
            stack.callback(worker.kill)
            urls.append(f"http://127.0.0.1:{listener.getsockname()[1]}/chats/")
        yield urls
    # A fault after a response has ended shows nowhere else. One test makes a node divide by zero.
    faults = re.findall(r"^[\w.]*(?:Error|Warning|Exception)\b.*", (folder / "log").read_text(), re.MULTILINE)
    assert [each for each in faults if "ZeroDivisionError" not in each] == []


def post(url, **message):
    return httpx.post(url, json=message, timeout=60, trust_env=False, verify=False)


def lines_of(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def chunks_of(lines):
    return [line["chunk"] for line in lines if line["kind"] == "chunk"]


def test_200_conversations_at_once_are_neither_crossed_nor_lost(workers, folder):
    all_wait, opener = threading.Barrier(200, timeout=120), build_opener(ProxyHandler({}))

    def say(worker, number, **message):
        url, headers = f"{workers[worker % 2]}c{number}", {"Content-Type": "application/json"}
        with opener.open(Request(url, json.dumps(message).encode(), headers), timeout=120) as response:
            lines = list(map(json.loads, response))
        assert {line["run_id"] for line in lines[:-1]} == {f"c{number}"}
        return lines

    def converse(number):
        all_wait.wait()
        (question,) = say(number, number, value=f"mugs{number}")[-1]["questions"]
        assert question["value"] == f"How many mugs{number}?"
        lines = say(number + 1, number, value=number, question=question["id"])
        assert chunks_of(lines) == lines[-2]["output"] == [f"{number} mugs{number}"]
        assert lines[-1] == {"kind": "end", "questions": []}

    with ThreadPoolExecutor(200) as clients:
        list(clients.map(converse, range(200)))
    with SQLiteStore(folder / "chats.db") as store:
        statuses = {run.run_id: run.status for run in store.runs()}
    assert [statuses[f"c{number}"] for number in range(200)] == ["finished"] * 200


def test_a_wrong_or_repeated_answer_is_refused_and_changes_nothing(workers):
    one, other = (url + "twice" for url in workers)
    assert post(one).status_code == 400
    assert lines_of(post(one, value="mugs"))[-1]["questions"] == [{"id": "add:1", "value": "How many mugs?"}]
    refusal = post(other, value="three", question="add:1")
    assert refusal.status_code == 400 and "does not fit int" in refusal.text
    assert chunks_of(lines_of(post(other, value=3, question="add:1"))) == ["3 mugs"]
    lines_of(post(one, value="cups"))
    assert post(one, value=3, question="add:1").status_code == 400
    assert chunks_of(lines_of(post(other, value=1, question="add:2"))) == ["3 mugs", "1 cups"]


def first_taken(url, **message):
    tries = (post(url, **message) for _ in range(20))
    return lines_of(next(each for each in tries if each.status_code != 409))


def test_only_a_message_with_the_id_of_a_question_answers_it(workers):
    one, other = (url + "approval-missed" for url in workers)
    (missed,) = lines_of(post(one, value="mugs"))[-1]["questions"]
    assert missed["value"] == {"items": ["mugs"]} and lines_of(post(other))[-1]["questions"] == [missed]
    lines = lines_of(post(other, value="yes"))
    (question,) = lines[-1]["questions"]
    assert not chunks_of(lines) and question["value"] == {"items": ["yes"]}
    assert post(one, value="yes", question=missed["id"]).status_code == 400

    answer = {"value": "linger", "question": question["id"]}
    with httpx.stream("POST", one, json=answer, timeout=60, trust_env=False, verify=False) as response:
        assert next(line for line in response.iter_lines() if "sent on linger" in line)
    lines = first_taken(other, value="ok")
    assert not chunks_of(lines) and lines[-1]["questions"][0]["value"] == {"items": ["ok"]}


def test_a_running_conversation_is_busy_until_its_client_hangs_up(workers):
    one, other = (url + "awkward-left" for url in workers)
    with httpx.stream("POST", one, json={"value": "linger"}, timeout=60, trust_env=False, verify=False) as response:
        lines = response.iter_lines()
        assert next(line for line in map(json.loads, lines) if line["kind"] == "chunk")["chunk"] == "linger"
        assert post(other, value="too soon").status_code == 409
    assert chunks_of(first_taken(other, value="next")) == ["next"]


def test_a_failed_turn_breaks_its_response_and_the_next_message_is_taken(workers):
    one, other = (url + "awkward-failed" for url in workers)
    with pytest.raises(httpx.TransportError):
        post(one, value="")
    assert chunks_of(lines_of(post(other, value="next"))) == ["next"]
