"""The demo, as its reader works through it."""

import pytest

FIX = "float(price)", 'float(price.replace(",", ""))'


def test_the_planted_bug_is_found_in_a_local_and_fixed_with_no_model_call_repeated(read):
    reader = read("find_the_bug")
    assert len(reader.kernel.names["Shop"].graph.nodes) == 19
    assert reader.press("run") == ("failed", "add_up")
    assert reader.debugger.frames[-1].locals["price"] == "1,249.00"

    reader.rewrite(*FIX)
    reader.press("retry")
    assert reader.debugger.traces[-1].model_calls[0]["source"] == "reused"
    assert reader.press("run") == ("waiting", "approve")
    assert reader.answer("yes") == ("finished", None)
    assert reader.debugger.output == "Sorry for the trouble. We have refunded $1,273.00. Kind regards, the shop"

    asked = reader.run(reader.cell_with("for request in")).splitlines()
    assert [task.split()[0] for task in asked] == ["Is", "Pick", "List", "Tell", "Is", "Tell", "Is"]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Where is my parcel?", "A colleague will write"),
        ("How do I clean it?", "Descale the machine monthly."),
        ("Is it blue?", "A colleague will write"),
        ("You won the lottery", "Ignored as spam."),
    ],
)
def test_the_other_messages_take_the_other_branches(read, message, reply):
    assert reply in read("find_the_bug").kernel.names["Shop"]().run_all(message)
