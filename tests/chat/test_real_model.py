"""A small real model behind llama.cpp. It proves the plumbing, so nothing here depends on its answers being right."""

import asyncio
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal
from urllib.request import urlopen

import pytest
from huggingface_hub import hf_hub_download
from pydantic import BaseModel

from designer import Debugger
from designer.agents import WorkflowAgentBuilder
from designer.chat import Chat, ReplyError
from designer.chat.model import Model
from designer.chat.tools import Tool
from tests.graphs import single
from tests.programs import program

HERE = Path(__file__).with_name("local_model")
MODEL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("llama")]


def converted_model():
    path = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "designer-tests", "smol.gguf")
    if not path.exists():
        weights = path.with_suffix("")
        for name in MODEL_FILES:
            hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name, local_dir=weights)
        draft = path.with_suffix(f".{os.getpid()}")
        subprocess.run([sys.executable, HERE / "to_gguf.py", weights, draft], check=True)
        draft.replace(path)
    return path


def is_ready(address):
    try:
        return urlopen(f"{address}/health", timeout=5).status == 200
    except OSError:
        return False


@pytest.fixture(scope="module")
def smol(tmp_path_factory):
    """The options that reach the model."""
    command = [
        program("llama-server"),
        "-m",
        converted_model(),
        "--alias",
        "smol",
        "--host",
        "127.0.0.1",
        "--port",
        "0",
    ]
    command += ["-c", "4096", "-np", "1", "-t", "1", "--offline", "--no-webui"]
    command += ["--jinja", "--chat-template-file", HERE / "smol_tools.jinja"]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        while not ((found := re.search(r"http://127\.0\.0\.1:[1-9]\d*", log.read_text())) and is_ready(found[0])):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        yield {"model": "smol", "base_url": f"{found[0]}/v1", "temperature": 0}
    finally:
        process.kill()
        process.wait()


either_api = pytest.mark.parametrize("api", ["completions", "responses"])


@either_api
def test_chat(smol, api):
    chat = Chat(messages="What is the capital of {{country}}?", max_tokens=12, allow_truncated=True, api=api, **smol)
    reply = asyncio.run(chat(country="France"))
    assert reply["content"].strip() and reply["meta"]["input_tokens"] > 10 and 0 < reply["meta"]["output_tokens"] <= 12


@either_api
def test_a_reply_that_runs_into_its_limit_is_an_error(smol, api):
    with pytest.raises(ReplyError, match="truncated"):
        asyncio.run(Chat(messages="Tell me about the sea.", max_tokens=2, api=api, **smol)())


@either_api
def test_streaming(smol, api):
    d = single(Chat(max_tokens=12, allow_truncated=True, api=api, **smol))()
    d.start("Tell me about the sea.")
    chunks = [event.chunk for event in d.stream() if event.kind == "chunk"]
    assert len(chunks) > 1 and "".join(chunks) == d.output["content"] and d.output["meta"]["output_tokens"] > 1


def test_structured_output_and_choices(smol):
    class Review(BaseModel):
        mood: Literal["happy", "angry"]
        would_return: bool

    chat = Chat(messages="Review: I loved this hotel. Describe it as JSON.", max_tokens=200, **smol)
    assert type(asyncio.run(chat(output_schema=Review))["content"]) is Review
    assert asyncio.run(chat(choices=["good", "bad"]))["content"] in ("good", "bad")


def test_a_state_machine_agent(smol):
    made = []

    def turn_key(direction: Literal["left", "right"]):
        """Unlock the door."""
        made.append(direction)
        return "The lock clicks.", "UNLOCKED"

    def push():
        """Push the door open."""
        return "The door opens.", "DONE"

    def pull():
        """Pull the door open."""
        return "The door opens.", "DONE"

    builder = WorkflowAgentBuilder(max_steps=4, max_tokens=600, **smol)
    builder.add_state_and_transitions("INIT", {turn_key})
    builder.add_state_and_transitions("UNLOCKED", {push, pull})
    agent = builder.add_end_state("DONE").build()
    agent.add_system_message("You are at a locked door. Open it.")
    assert [agent.step(), agent.step()] == ["The lock clicks.", "The door opens."]
    assert agent.current_state == "DONE" and made[0] in ("left", "right")


@pytest.mark.parametrize("stream", [False, True])
def test_a_node_that_calls_the_sdk_itself_is_seen_and_fixed_for_free(smol, stream):
    from openai import OpenAI

    client = OpenAI(base_url=smol["base_url"], api_key="none")

    def ask(prompt):
        options = {"model": "smol", "messages": [{"role": "user", "content": prompt}], "max_tokens": 8}
        if not stream:
            return client.chat.completions.create(**options).choices[0].message.content
        chunks = client.chat.completions.create(**options, stream=True, stream_options={"include_usage": True})
        return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)

    debugger = Debugger(single(lambda prompt: ask(prompt).no_such_field), "Tell me about the sea.")
    debugger.run()
    [paid] = debugger.timeline[-1].model_calls
    debugger.reload(single(ask))
    debugger.retry(reuse=True)
    [reused] = debugger.traces[-1].model_calls
    assert paid["content"].strip() and paid["input_tokens"] > 10 and 0 < paid["output_tokens"] <= 8
    assert (reused["source"], debugger.traces[-1].output) == ("reused", paid["content"])


@either_api
def test_a_tool_call_and_its_result_make_the_round_trip(smol, api):
    def turn_key(direction: Literal["left", "right"]):
        """Unlock the door."""
        return "The lock clicks."

    model = Model(smol["model"], {"base_url": smol["base_url"], "temperature": 0, "api": api, "allow_truncated": True})
    said = [("user", "Hi."), ("assistant", "Hello."), ("user", "Turn the key left.")]
    asked = [{"role": role, "content": text} for role, text in said]
    offer = {"tools": [Tool("turn_key", turn_key).definition], "max_tokens": 60}
    first = asyncio.run(model.ask(asked, tool_choice="required", **offer))
    result = {"role": "tool", "tool_call_id": first.tool_calls[0]["id"], "content": turn_key("left")}
    second = asyncio.run(model.ask([*asked, first.as_message(), result], **offer | {"max_tokens": 2}))
    assert first.tool_calls[0]["name"] == "turn_key" and second.input_tokens > first.input_tokens
