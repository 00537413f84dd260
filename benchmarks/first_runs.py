"""For each engine, its import and the smallest program that counts to 3. A first run pays for what an import put off.

The modules in `engines/` cannot serve for this, since they also import stores and asyncio.
"""

from typing import NamedTuple


class FirstRun(NamedTuple):
    imports: str
    program: str
    """It leaves its count in `result`."""
    is_peer: bool = True

    @property
    def script(self) -> str:
        """It prints the seconds to the end of the import, and to the end of the run."""
        return f"""
from time import perf_counter as now
start = now()
{self.imports}
imported = now()
{self.program}
assert result == 3
print(imported - start, now() - start)
"""


_COUNTER = """
with Define("counter", type="decision") as Counter:
    V("add", lambda n: n + 1, inputs=["Start"], outputs=[("End", lambda n: n >= 3), "add"])
result = Counter().run_all(0, progress_bars=False)
"""
_MODEL = """
class Count(BaseModel):
    n: int
result = Count(n=3).n
"""
_BURR = """
@action(reads=["n"], writes=["n"])
def add(state):
    return state.update(n=state["n"] + 1)
@action(reads=[], writes=[])
def end(state):
    return state
builder = ApplicationBuilder().with_actions(add=add, end=end).with_entrypoint("add").with_state(n=0)
builder = builder.with_transitions(("add", "end", when(n=3)), ("add", "add", default))
result = builder.build().run(halt_after=["end"])[2]["n"]
"""
_LANGGRAPH = """
graph = StateGraph(dict).add_node("add", lambda state: {"n": state["n"] + 1}).add_edge(START, "add")
graph.add_conditional_edges("add", lambda state: END if state["n"] >= 3 else "add")
result = graph.compile().invoke({"n": 0})["n"]
"""

FIRST_RUNS = {
    "designer": FirstRun("from designer import Define, V", _COUNTER, is_peer=False),
    "pydantic, with one model": FirstRun("from pydantic import BaseModel", _MODEL, is_peer=False),
    "Burr": FirstRun("from burr.core import ApplicationBuilder, action, default, when", _BURR),
    "LangGraph": FirstRun("from langgraph.graph import END, START, StateGraph", _LANGGRAPH),
    "stringdale": FirstRun("from stringdale import Define, V", _COUNTER),
}
