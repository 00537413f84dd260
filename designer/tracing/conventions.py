"""The names and attributes of spans, by OpenTelemetry's GenAI semantic conventions. Our own begin with "designer."."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from designer.agents import Agent
from designer.engine import DiagramSchema
from designer.runs.requests import SENT_TO
from designer.runs.trace import ModelCall
from designer.values.json_text import as_json

Attributes = dict[str, Any]

_PROVIDERS = {
    "api.anthropic.com": "anthropic",
    "api.cohere.ai": "cohere",
    "api.cohere.com": "cohere",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral_ai",
    "api.perplexity.ai": "perplexity",
    "api.x.ai": "x_ai",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    "generativelanguage.googleapis.com": "gcp.gemini",
    ".openai.azure.com": "azure.ai.openai",
}
# The first that the API's path has in it, in lower case, counts.
_OPERATIONS = {
    "chat": "chat",
    "embed": "embeddings",
    "completions": "text_completion",
    "api/generate": "text_completion",
    "generate": "generate_content",
    "images": "generate_content",
    "rerank": "rerank",
    "moderations": "moderation",
}
_OPTIONS = {
    "temperature": ("temperature", float),
    "top_p": ("top_p", float),
    "top_k": ("top_k", int),
    "frequency_penalty": ("frequency_penalty", float),
    "presence_penalty": ("presence_penalty", float),
    "seed": ("seed", int),
    "n": ("choice.count", int),
    "max_tokens": ("max_tokens", int),
    "max_completion_tokens": ("max_tokens", int),
    "max_output_tokens": ("max_tokens", int),
    "stream": ("stream", bool),
}
_TOKENS_IF_ANY = {
    "cached_tokens": "cache_read.input_tokens",
    "cache_write_tokens": "cache_write.input_tokens",
    "reasoning_tokens": "reasoning.output_tokens",
}


def of_graph(schema: DiagramSchema) -> tuple[str, Attributes]:
    kind = "agent" if isinstance(schema, Agent) else "workflow"
    operation = f"invoke_{kind}"
    return f"{operation} {schema.name}", {"gen_ai.operation.name": operation, f"gen_ai.{kind}.name": schema.name}


def of_tool(name: str, id: str) -> tuple[str, Attributes]:
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
    return f"execute_tool {name}", attributes | ({"gen_ai.tool.call.id": id} if id else {})


def of_model_call(call: ModelCall, url: str) -> tuple[str, Attributes]:
    """`url` is empty if it is not known."""
    options, api = call["options"], call["options"].get(SENT_TO, "").lower()
    operation = next((name for part, name in _OPERATIONS.items() if part in api), "chat")
    attributes: Attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.request.model": call["model"],
        "designer.model.source": call["source"],
        **_server(url if call["source"] == "live" else "", api),
    }
    for option, (name, kind) in _OPTIONS.items():
        if isinstance(options.get(option), int | float):
            attributes[f"gen_ai.request.{name}"] = kind(options[option])
    if isinstance(stop := options.get("stop") or options.get("stop_sequences"), str | list | tuple):
        attributes["gen_ai.request.stop_sequences"] = [stop] if isinstance(stop, str) else list(map(str, stop))
    if isinstance(form := options.get("response_format"), Mapping):
        attributes["gen_ai.output.type"] = "text" if form.get("type") == "text" else "json"
    if operation != "embeddings" and (call["finish_reason"] != "stop" or not call["error"]):
        attributes["gen_ai.response.finish_reasons"] = [call["finish_reason"]]
    if call["source"] == "live":  # A backend adds these up, and a stand-in has used none.
        attributes["gen_ai.usage.input_tokens"] = call["input_tokens"]
        attributes["gen_ai.usage.output_tokens"] = call["output_tokens"]
        attributes |= {f"gen_ai.usage.{name}": call.get(key) or None for key, name in _TOKENS_IF_ANY.items()}
        attributes["designer.model.cost"] = call["cost"]
    return f"{operation} {call['model']}".strip(), {key: each for key, each in attributes.items() if each is not None}


def error_type_of(call: ModelCall) -> str:
    failure = call.get("failure", {})
    if (status := failure.get("status") or 0) >= 300:
        return str(status)
    return failure.get("exception", "").partition(":")[0] or "_OTHER"


def content_of(call: ModelCall) -> Attributes:
    if not call["messages"]:
        return {}
    asked = [{"role": message.get("role"), "parts": list(_parts(message))} for message in call["messages"]]
    attributes = {"gen_ai.input.messages": as_json(asked)}
    reply = {"content": call["content"] or call["refusal"], "tool_calls": call["tool_calls"]}
    if parts := list(_parts(reply)):
        reason = "tool_call" if call["tool_calls"] else "error" if call.get("is_cut_off") else call["finish_reason"]
        attributes["gen_ai.output.messages"] = as_json([{"role": "assistant", "parts": parts, "finish_reason": reason}])
    return attributes


def _server(url: str, api: str) -> Attributes:
    """A server that is not known counts as the provider whose API it speaks, as the conventions allow."""
    address = urlsplit(url)
    host, spoken = address.hostname or "", "anthropic" if api.endswith("/messages") else "openai"
    provider = next((name for ending, name in _PROVIDERS.items() if host.endswith(ending)), spoken)
    port = address.port or (443 if address.scheme == "https" else 80)
    return {"gen_ai.provider.name": provider} | ({"server.address": host, "server.port": port} if host else {})


def _parts(message: Mapping[str, Any]) -> Iterator[dict[str, object]]:
    content = message.get("content")
    if message.get("role") == "tool":
        yield {"type": "tool_call_response", "id": message.get("tool_call_id"), "response": content}
        return
    for part in content if isinstance(content, list) else [content] if content else []:
        if not isinstance(part, Mapping):
            yield {"type": "text", "content": part}
        elif "text" in part:
            yield {"type": "text", "content": part["text"]}
        else:  # An image or a file would not fit into an attribute.
            yield {"type": part.get("type", "unknown")}
    for call in message.get("tool_calls") or ():
        function = call.get("function", call)
        arguments = function.get("arguments")
        with suppress(TypeError, ValueError, RecursionError):
            arguments = json.loads(arguments)
        yield {"type": "tool_call", "id": call.get("id"), "name": function.get("name"), "arguments": arguments}
