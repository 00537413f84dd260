"""Which stored rows `run_many` counts as done. Each graph is made from a text, as a notebook's cell makes it."""

import os
import subprocess
import sys

import pytest

from designer import ChangedCodeWarning
from designer.runs.view import RunView
from designer.store import MemoryStore

pytestmark = pytest.mark.filterwarnings("error::designer.ChangedCodeWarning")

CELL = """
import enum, jinja2, uuid
from functools import partial
from string import Template
from pydantic import BaseModel, Field
from designer import Condition, Define, V
from designer.agents import Agent
from designer.chat import Chat, ScriptedModel

PROMPT = "Be brief, please."
LIMIT = 100
EXAMPLES = [{"n": n} for n in range(1000)]
FORM = Template("$text")
seen, cache = [], {}
model = ScriptedModel(lambda messages: "fine")

class Ticket(BaseModel):
    tags: set[str]

class Wording(enum.Enum):
    OPENING = "Say hello first."

class Config(BaseModel):
    closing: str = "Say goodbye last."

MIDDLE = jinja2.Template("Help with {{ topic }}.")

class Desk(BaseModel):
    tone: str = "kind"
    lang: str = "en"
    session: str = Field(default_factory=lambda: uuid.uuid4().hex)
    api_key: str = Field("", exclude=True)

class Tally:
    def __init__(self, word):
        self.word, self.count = word, 0
    def __call__(self, text):
        self.count += 1
        return text + self.word

def tidy(text):
    return text.strip()

def begin(ticket):
    calls.append("begin")
    seen.append(FORM.substitute(text=EXAMPLES[0]))
    seen.append([Wording.OPENING.value, MIDDLE.render(topic="tea"), Config().closing])
    cache[len(cache)] = ticket
    return tidy(PROMPT)[:LIMIT] if "a" in {"a", "b", "c", "d"} else ""

def signing(name):
    return lambda text: text + name

def pad(text, width):
    return text.ljust(width)

with Define("desk", type="decision", state=Desk) as Graph:
    V("begin", begin, inputs=["Start"], outputs=["ask"])
    V("ask", Chat(model, "Answer: {{q}}", temperature=0.2, api_key="one"), outputs=["agent(0=content)"])
    V("agent", Agent(model, [tidy], "Be kind."), outputs=["sign"])
    V("sign", signing("Ada"), outputs=["pad"], retries=1)
    V("pad", partial(pad, width=3), outputs=["tally"])
    V("tally", Tally("!"), outputs=[("End", Condition(lambda text: text != "")), "unused"])
    V("unused", lambda text: text * 2, outputs=["End"])

inputs = [Ticket(tags={"red", "green", "blue", "grey"})]
"""


class Notebook:
    def __init__(self):
        self.store, self.calls = MemoryStore(), []

    def run_cell(self, old="", new=""):
        assert old in CELL
        self.names = {"__name__": "__main__", "calls": self.calls}
        exec(CELL.replace(old, new), self.names)

    def runs_anew(self, **options):
        before = len(self.calls)
        self.rows = self.names["Graph"].run_many(self.names["inputs"], store=self.store, progress=False, **options)
        assert [row.error for row in self.rows.failed] == []
        return len(self.calls) > before


@pytest.fixture
def notebook():
    notebook = Notebook()
    notebook.run_cell()
    assert notebook.runs_anew()
    return notebook


def test_rows_are_done_after_their_functions_have_counted_and_cached_and_after_the_cell_is_run_again(notebook):
    assert not notebook.runs_anew()
    notebook.run_cell("\nPROMPT", "\n\n# A comment.\nPROMPT")
    assert not notebook.runs_anew()


def test_rows_are_done_in_a_new_process(tmp_path):
    script = f"calls = []\n{CELL}\nassert not Graph.run_many(inputs, store='rows.db').failed\nprint(calls)"
    command = [sys.executable, "-W", "error::UserWarning", "-c", script]
    printed = [
        subprocess.check_output(command, cwd=tmp_path, text=True, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert printed == ["['begin']\n", "[]\n"]


@pytest.mark.parametrize(("old", "new"), [('"one"', '"two"'), ("retries=1", "retries=3"), ("text * 2", "text * 3")])
def test_another_key_policy_or_node_that_the_row_never_met_changes_nothing(notebook, old, new):
    notebook.run_cell(old, new)
    assert not notebook.runs_anew()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Answer: ", "Reply: "),
        ("0.2", "0"),
        ("Be kind.", "Be curt."),
        ("Be brief", "Be long"),
        ("Say hello", "Say nothing"),
        ("Say goodbye", "Say thanks"),
        ("Help with", "Talk of"),
        ('"Ada"', '"Bob"'),
        ("width=3", "width=9"),
        ('Tally("!")', 'Tally("?")'),
        ('"kind"', '"curt"'),
        ('outputs=["pad"]', 'outputs=["pad(text)"]'),
    ],
)
def test_another_prompt_or_setting_makes_other_rows_and_the_first_ones_stay_done(notebook, old, new):
    notebook.run_cell(old, new)
    assert notebook.runs_anew()
    notebook.run_cell()
    assert not notebook.runs_anew()


@pytest.mark.parametrize("stamp", ["str(uuid.uuid4())", "__import__('time').time() + 0.5"])
def test_a_clients_own_session_id_does_not_make_its_rows_be_paid_for_again(notebook, stamp):
    stamped = ("self.word, self.count = word, 0", f"self.word, self.count, self.session = word, 0, {stamp}")
    notebook.store = MemoryStore()
    notebook.run_cell(*stamped)
    assert notebook.runs_anew()
    notebook.run_cell(*stamped)
    with pytest.warns(ChangedCodeWarning, match="tally"):
        assert not notebook.runs_anew()


def test_another_state_makes_other_rows_and_another_excluded_value_does_not(notebook):
    assert notebook.runs_anew(state={"lang": "fr", "api_key": "one"}) and notebook.rows[0].state.lang == "fr"
    assert notebook.runs_anew(state={"lang": "de"})
    assert not notebook.runs_anew(state={"api_key": "two", "lang": "fr"})


def test_other_overrides_make_other_rows(notebook):
    def repeating(times):
        return lambda text: text * times

    for make in lambda: lambda text: "fr", lambda: lambda text: "de", lambda: repeating(2), lambda: repeating(3):
        assert notebook.runs_anew(overrides={"pad": make()})
        assert not notebook.runs_anew(overrides={"pad": make()})


@pytest.mark.parametrize(
    ("old", "new", "node"),
    [
        ("text + name", "name + text", "sign"),
        ("text.strip()", "text.lstrip()", "begin"),
        ("LIMIT = 100", "LIMIT = 5", "begin"),
        ("range(1000)", "range(999)", "begin"),
        ("$text", "$text?", "begin"),
        ("text + self.word", "self.word + text", "tally"),
        ('text != ""', "len(text) > 0", "tally"),
    ],
)
def test_changed_code_keeps_the_rows_and_warns_each_time_until_they_are_redone(notebook, old, new, node):
    notebook.run_cell(old, new)
    for _ in range(2):
        with pytest.warns(ChangedCodeWarning, match=f"'{node}'.* has changed since 1 of them ran.*redo=True") as said:
            assert not notebook.runs_anew()
        assert said[0].filename == __file__
    assert notebook.runs_anew(redo=True)
    assert not notebook.runs_anew(redo=True) and not notebook.runs_anew()
    assert len(RunView.open(notebook.store, notebook.rows[0].run_id, "desk").branches) == 2


def test_a_row_that_goes_on_once_its_failed_node_is_mended_is_not_old():
    notebook = Notebook()
    notebook.run_cell("text.ljust(", "text.ljst(")
    assert notebook.names["Graph"].run_many(notebook.names["inputs"], store=notebook.store, progress=False).failed
    notebook.run_cell()
    assert not notebook.runs_anew() and not notebook.runs_anew()


def test_a_row_that_no_longer_fits_its_classes_fails_by_name_and_can_be_redone(notebook):
    notebook.run_cell("    lang:", "    total: int = 0\n    lang:")
    notebook.runs_anew(redo=True)
    notebook.run_cell("    lang:", "    total: list = []\n    lang:")
    notebook.names["Graph"].resume(notebook.store, notebook.rows[0].run_id, "desk").set_state("total", ["a"])
    notebook.run_cell("    lang:", "    total: int = 0\n    lang:")
    (row,) = notebook.names["Graph"].run_many(notebook.names["inputs"], store=notebook.store, progress=False)
    assert "Desk.total is now int" in str(row.error) and "redo=True" in str(row.error)
    assert notebook.runs_anew(redo=True)


COUNTING = """
from designer import Define, V
CONFIG = {"prompt": "Answer briefly", "calls": 0, "last": "No reply yet", "log": "Not called", "note": "No note"}

def answer(ticket):
    reply = f"{CONFIG['prompt']} {CONFIG['last']} {CONFIG.get('note')}"
    CONFIG["calls"] += 1
    CONFIG["last"] = CONFIG[ticket] = reply
    CONFIG["log"] += " and again"
    CONFIG.update(note=reply)
    return reply

with Define("counting") as Counting:
    V("answer", answer, inputs=["Start"], outputs=["End"])
"""


@pytest.mark.filterwarnings("error")
def test_a_changed_prompt_is_noticed_in_a_dict_that_its_function_also_writes_to():
    store, names = MemoryStore(), {"__name__": "__main__"}
    exec(COUNTING, names)
    for _ in range(2):
        names["Counting"].run_many(["kettle"], store=store)
    names["CONFIG"]["prompt"] = "Answer at length"
    with pytest.warns(ChangedCodeWarning, match="'answer'"):
        names["Counting"].run_many(["kettle"], store=store)
    assert names["CONFIG"]["calls"] == 1
