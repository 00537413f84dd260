"""Small texts for the tests, and two ways of checking an edit on them."""

from textwrap import dedent, indent

import pytest

from designer.source import EditError, parse


def block(body, options='type="decision"'):
    return f'with Define("G", {options}) as G:\n' + indent(dedent(body).strip("\n"), "    ") + "\n"


def flow(body):
    return block(body, 'type="flow"')


def edited(text, *edits):
    return parse(text).apply(*edits).text


def assert_both_ways(before, edit, after, undo):
    assert edited(before, edit) == after
    assert edited(after, undo) == before


def refusal(text, *edits):
    source = parse(text) if isinstance(text, str) else text
    with pytest.raises(EditError) as caught:
        source.apply(*edits)
    return str(caught.value)


def run(text):
    namespace = {}
    exec("from designer import Define, V, E, Scope", namespace)
    exec(text, namespace)
    return namespace
