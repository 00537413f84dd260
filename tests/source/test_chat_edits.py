import pytest

from designer.source import EditError, SetChatOption, SetPrompt, parse

ASSIGNED = """\
draft = Chat(
    'small',  # cheap
    messages=[
        {'role': 'system', 'content': '''
        Be brief.
        '''},
        {'role': 'user', 'content': '{{text}}'},
    ],
)
"""


def inline(arguments):
    return f'with Define("g") as G:\n    V("a", Chat({arguments}))  # the model\n'


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (SetChatOption(variable="draft", name="model", value="'large'"), "'small'", "'large'"),
        (SetChatOption(variable="draft", name="top_p", value="0.5"), "    ],\n", "    ],\n    top_p=0.5,\n"),
        (SetPrompt(variable="draft", index=1, content="It's {{text}}\n"), "'{{text}}'", r"'It\'s {{text}}\n'"),
        (SetPrompt(variable="draft", index=1, role="assistant"), "'user'", "'assistant'"),
        (
            SetPrompt(variable="draft", index=0, content="\n        Be brief.\n        Be kind.\n        "),
            "Be brief.\n",
            "Be brief.\n        Be kind.\n",
        ),
        (
            SetPrompt(variable="draft", index=2, content="More"),
            "    ],\n",
            "        {'role': 'user', 'content': 'More'},\n    ],\n",
        ),
        (SetPrompt(variable="draft", index=1, remove=True), "        {'role': 'user', 'content': '{{text}}'},\n", ""),
    ],
)
def test_an_edit_to_an_assigned_chat_changes_only_its_span(edit, old, new):
    assert parse(ASSIGNED).apply(edit).text == ASSIGNED.replace(old, new)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ('model="m"', SetChatOption(node="a", name="seed", value="1"), 'model="m", seed=1'),
        ('model="m", seed=1', SetChatOption(node="a", name="seed", value=""), 'model="m"'),
        ('"m"', SetPrompt(node="a", index=0, content="Hi"), '"m", messages=[{"role": "user", "content": "Hi"}]'),
        ('"m", "Hi"', SetPrompt(node="a", index=0, content='"); boom("'), r'"m", "\"); boom(\""'),
        ('"m", "Hi"', SetPrompt(node="a", index=0, role="system"), '"m", [{"role": "system", "content": "Hi"}]'),
    ],
)
def test_an_edit_to_a_chat_in_its_node(before, edit, after):
    assert parse(inline(before)).apply(edit).text == inline(after)


@pytest.mark.parametrize("content", ["'''", "a\\nb\n", "\r\n", "😀 {{x}}", ""])
def test_any_text_stays_text(content):
    source = parse(ASSIGNED).apply(SetPrompt(variable="draft", index=0, content=content))
    assert source.chat(variable="draft").messages == [("system", content), ("user", "{{text}}")]


def test_computed_messages_are_refused():
    with pytest.raises(EditError, match="computed"):
        parse(inline('"m", messages=PROMPT')).apply(SetPrompt(node="a", index=0, content="x"))
