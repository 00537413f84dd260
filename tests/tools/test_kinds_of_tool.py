import asyncio
import json
from functools import partial
from typing import Annotated

import pytest
from langchain_core import tools as langchain

from designer import Context, Debugger
from designer.agents import Agent
from designer.chat import Chat, ScriptedModel, tool_call
from designer.chat.tools import tools_of
from designer.errors import UsageError
from designer.tools import Tool

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer", "minimum": 1, "default": 1}},
    "required": ["city"],
}


def calling(name, /, **arguments):
    """A model that makes one call, and then repeats what it was told."""
    return ScriptedModel(
        lambda said: said[-1]["content"] if said[-1]["role"] == "tool" else tool_call(name, **arguments)
    )


def told(tool, name, /, **arguments):
    return Agent(calling(name, **arguments), [tool])().run_all("Go")


def forecast(**arguments):
    return f"Rain in {arguments['city']}"


@langchain.tool("weather")
def langchain_forecast(city: str, days: int = 1) -> str:
    """The forecast."""
    return forecast(city=city)


@langchain.tool("weather")
async def async_langchain_forecast(city: str, days: int = 1) -> str:
    """The forecast."""
    return forecast(city=city)


def weather(city: str):
    yield forecast(city=city)


KINDS = {
    "schema": Tool("weather", forecast, "The forecast.", CITY),
    "langchain": langchain_forecast,
    "async langchain": async_langchain_forecast,
    "generator": weather,
}
each_kind = pytest.mark.parametrize("tool", KINDS.values(), ids=KINDS)


@each_kind
def test_a_tool_is_stopped_at_edited_and_rewound(tool):
    debugger = Debugger(Agent(calling("weather", city="Oslo"), [tool]), "Go")
    debugger.break_at_tool(tool, when="city == 'Oslo'")
    debugger.run()
    with pytest.raises(UsageError, match="'city' of weather refused the value"):
        debugger.edit_input("city", 7)
    debugger.edit_input("city", "Rome")
    debugger.run()
    assert "Rain in Rome" in debugger.output

    debugger.rewind(debugger.traces[1])
    debugger.run()
    assert debugger.tool_call.arguments == {"city": "Oslo"}
    debugger.run()
    assert "Rain in Oslo" in debugger.output


@each_kind
def test_a_run_that_waits_for_approval_of_a_tool_resumes_from_a_store(tool, tmp_path):
    def agent():
        return Agent(calling("weather", city="Oslo"), [tool], approve=["weather"])

    first = agent().create(tmp_path / "runs.db", run_id="one")
    assert first.run_all("Go") == {"name": "weather", "input": {"city": "Oslo"}}
    assert "Rain in Oslo" in agent().resume(tmp_path / "runs.db", "one").run_all("yes")


def test_the_model_is_shown_the_schema_and_told_how_its_arguments_miss_it():
    model = calling("weather", days=0)
    answer = Agent(model, [KINDS["schema"]])().run_all("Go")
    assert model.requests[0]["tools"][0]["function"] == {
        "name": "weather",
        "description": "The forecast.",
        "parameters": CITY,
    }
    assert "days: 0 is less than the minimum of 1" in answer and "'city' is a required property" in answer


def test_a_function_with_a_schema_gets_context_and_neither_nulls_nor_what_was_bound():
    def echo(ctx: Context, **arguments):
        return arguments | {"steps": ctx.get("steps")}

    tool = Tool("echo", partial(echo, user="me"), parameters=CITY)
    answer = told(tool, "echo", city="Oslo", days=None, user="you")
    assert json.loads(answer) == {"user": "me", "city": "Oslo", "steps": 1}


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (("get weather", forecast), "cannot be a tool's name"),
        (("weather", "forecast"), "cannot be called"),
        (("weather", forecast, CITY), "Give a JSON Schema as parameters="),
        (("weather", forecast, "", CITY["properties"]), "the JSON Schema of an object"),
        (("weather", forecast, "", {"type": "string"}), "the JSON Schema of an object"),
        (("weather", forecast, "", {"properties": {"city": {"type": "str"}}}), "not a JSON Schema: properties.city"),
    ],
)
def test_a_faulty_tool_is_refused_when_it_is_made(arguments, fault):
    with pytest.raises(UsageError, match=fault):
        Tool(*arguments)


def test_a_schema_that_refers_to_what_it_lacks_says_so():
    tool = Tool("weather", forecast, parameters={"properties": {"city": {"$ref": "city.json"}}})
    with pytest.raises(UsageError, match="refer to 'city.json', which they lack"):
        tool.check({"city": "Oslo"})


def test_tools_may_come_in_nested_lists_or_under_other_names():
    assert list(tools_of([[langchain_forecast], forecast])) == ["weather", "forecast"]
    assert list(tools_of({"a": KINDS["schema"], "b": langchain_forecast})) == ["a", "b"]
    assert KINDS["schema"].name == "weather"
    with pytest.raises(UsageError, match="the same name, 'weather'"):
        tools_of(KINDS.values())


def test_langchain_tools_of_every_make_run():
    class Doubler(langchain.BaseTool):
        name: str = "maths.double"
        description: str = "Doubles."

        def _run(self, number: int):
            return 2 * number

    @langchain.tool
    def whoami(user: Annotated[str, langchain.InjectedToolArg] = "guest"):
        """The user."""
        return user

    assert told(Doubler(), "maths_double", number=4) == "8"
    assert told(langchain.Tool("shout", str.upper, "Shouts."), "shout", __arg1="hi") == "HI"
    assert told(whoami, "whoami") == "guest"
    assert "'user' was unexpected" in told(whoami, "whoami", user="admin")


def test_a_generator_gives_all_that_it_yields_and_returns():
    def count():
        yield 1
        return 2

    async def spell():
        yield "a"
        yield "b"

    def broken():
        yield 1
        raise KeyError("gone")

    def endless():
        while True:
            yield 0

    assert told(count, "count") == "[1, 2]"
    assert told(spell, "spell") == '["a", "b"]'
    assert told(broken, "broken") == "Error: KeyError: 'gone'"
    assert "had not ended" in told(endless, "endless")


def test_a_chat_that_calls_one_function_leaves_its_generator_to_the_caller():
    reply = asyncio.run(Chat(calling("weather", city="Oslo"), "Go", tools=[weather], call_function=True)())
    assert next(reply["content"]["output"]) == "Rain in Oslo"


def test_a_chat_as_a_tool_is_not_described_by_the_manual_of_its_class():
    translate = Chat(ScriptedModel(["Hei"]), "Translate {{text}}")
    assert Tool("translate", translate).description == ""
    assert Tool("translate", translate, "Into Norwegian.").description == "Into Norwegian."
