import pytest

from designer import Debugger
from designer.agents import WorkflowAgentBuilder
from designer.chat import ScriptedModel, tool_call
from designer.engine import NodeError
from designer.errors import UsageError
from tests.chat.server import Fails
from tests.graphs import around


def guess(number: int):
    """Guess the number."""
    return ("Right.", "WON") if 70 // number == 10 else ("Wrong.", "INIT")


def wander():
    return "Off you go.", "WNO"


async def celebrate(cheer: str):
    return cheer, "DONE"


def game(model, **options):
    builder = WorkflowAgentBuilder(model, **options)
    builder.add_state_and_transitions("WON", {celebrate})
    builder.add_state_and_transitions("INIT", {wander, guess})
    return builder.add_end_state("DONE")


def move(action, **arguments):
    return {"thought": "Hm.", "move": {"action": action, "arguments": arguments}}


def offered(request):
    moves = request["response_format"]["json_schema"]["schema"]["properties"]["move"]["anyOf"]
    return [each["properties"]["action"]["enum"][0] for each in moves]


def test_the_model_is_offered_only_the_current_states_transitions(openai_server):
    openai_server.will(move("guess", number=2), move("guess", number=7), move("celebrate", cheer="{{yay}}"))
    agent, texts = game("m").build(), []
    agent.add_system_message("Find the number.")
    while agent.current_state != "DONE":
        texts.append(agent.step())
    assert texts == ["Wrong.", "Right.", "{{yay}}"] and agent.finished
    assert [*map(offered, openai_server.requests)] == [["guess", "wander"], ["guess", "wander"], ["celebrate"]]
    *history, (_, offer) = openai_server.prompt(1)
    assert history == [("system", "Find the number."), ("assistant", 'Hm.\nguess({"number": 2})'), ("user", "Wrong.")]
    assert "- guess(number): Guess the number." in offer
    with pytest.raises(UsageError, match="end state 'DONE'"):
        agent.step()


@pytest.mark.parametrize(
    ("line", "told"),
    [
        (move("celebrate", cheer="early"), "Illegal action: 'celebrate'"),
        (move("guess", number=0), "Error: ZeroDivisionError"),
        (move("guess", number="many"), "The arguments of guess are wrong"),
    ],
)
def test_an_illegal_action_or_an_exception_goes_back_as_text_and_the_state_stays(line, told):
    agent = game(ScriptedModel([line])).build()
    assert told in agent.step() and told in agent.messages[-1]["content"] and agent.current_state == "INIT"


def test_an_unknown_next_state_is_an_error():
    with pytest.raises(NodeError, match="wander leads to 'WNO', which is no state. Did you mean 'WON'"):
        game("m").build().trigger("wander", [])


def test_trigger_makes_a_move_without_the_model_even_after_a_failed_call(openai_server):
    openai_server.will(Fails(400), move("celebrate", cheer="Hooray"))
    agent = game("m").build()
    with pytest.raises(NodeError):
        agent.step()
    assert (agent.trigger("guess", ["7"]), agent.current_state) == ("Right.", "WON")
    agent.add_message({"role": "user", "content": "Well done."})
    assert agent.step() == "Hooray"
    assert openai_server.prompt()[:2] == [("user", "Right."), ("user", "Well done.")]
    with pytest.raises(UsageError, match="args is a list"):
        agent.trigger("guess", "7")


def test_the_model_describes_transitions_from_their_source_once_if_asked():
    model = ScriptedModel(["It guesses.", "It wanders.", *[tool_call("guess", number=1)] * 2])
    agent = game(model, describe="model").build()
    agent.step(), agent.step()
    assert "70 // number" in model.requests[0]["messages"][0]["content"]
    assert "- guess(number): It guesses." in model.requests[3]["messages"][-1]["content"]


def test_a_game_that_never_ends_stops_at_the_step_limit():
    agent = game(ScriptedModel(lambda _: tool_call("guess", number=1)), max_steps=3).build()
    with pytest.raises(NodeError, match="3 times"):
        while agent.current_state != "DONE":
            agent.step()


def test_a_stored_game_goes_on_where_it_was(tmp_path):
    model = ScriptedModel([tool_call("guess", number=7), tool_call("celebrate", cheer="Hooray")])
    game(model).build(tmp_path / "runs.db", "game").step()
    agent = game(model).build(tmp_path / "runs.db", "game")
    assert (agent.current_state, agent.step(), agent.current_state) == ("WON", "Hooray", "DONE")


def test_it_nests_with_its_messages_and_stops_at_a_breakpoint_on_a_state(calls):
    model = ScriptedModel([tool_call("guess", number=7), tool_call("celebrate", cheer="Hooray")])
    agent = game(model).build()
    agent.add_system_message("Rules.")
    debugger = Debugger(around(agent, calls), "Begin.")
    debugger.break_at("inner.WON")
    debugger.run()
    assert [each["content"] for each in debugger.state_at(path="inner").messages[:2]] == ["Rules.", "Begin."]
    debugger.run()
    assert debugger.output == "Hooray"


def test_states_may_have_any_name():
    builder = WorkflowAgentBuilder(ScriptedModel([tool_call("on"), tool_call("off")]))
    builder.add_state_and_transitions("Start", {"on": lambda: ("on", "two words")})
    builder.add_state_and_transitions("two words", {"off": lambda: ("off", "End")})
    agent = builder.add_end_state("End").build()
    assert [agent.step(), agent.step(), agent.finished] == ["on", "off", True]
