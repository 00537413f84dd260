import asyncio
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import nbformat
import pytest
from nbclient import NotebookClient

from designer import Context, Define, V
from designer.engine import NodeError
from designer.errors import UsageError
from tests.graphs import Log, names


def fan(work):
    with Define("fan", state=Log) as Fan:
        V("total", lambda numbers: sum(numbers), inputs=["Start"], outputs=["End(total)", "State/log"])
        V("work", work, inputs=["Start(key)"], for_each=["key"], outputs=["End(items)", "State/log"])
    return Fan


def story(schema, input, **options):
    d = schema.create(**options)
    return [(trace.name, trace.input_, trace.output) for trace in d.run(input)], d.output, d.state.log


@pytest.fixture(scope="module", params=["threads", "processes"])
def executor(request):
    spawning = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(4) if request.param == "threads" else ProcessPoolExecutor(2, spawning) as pool:
        yield pool


def test_an_executor_gives_the_traces_the_output_and_the_state_of_a_local_run(executor):
    schema = fan(lambda key: key * 2)
    assert story(schema, [3, 1, 1, 2], executor=executor) == story(schema, [3, 1, 1, 2])


def test_an_executor_gives_the_error_of_a_local_run(executor):
    schema, messages = fan(lambda key: 1 / key), []
    for chosen in (None, executor):
        with pytest.raises(NodeError) as caught:
            schema.create(executor=chosen).run_all([1, 0, 2, 0])
        assert type(caught.value.__cause__) is ZeroDivisionError
        messages.append(str(caught.value))
    assert messages[0] == messages[1] and "work[1]" in messages[0]


def test_blocking_calls_overlap_on_threads_and_are_traced_in_item_order():
    turns = [threading.Event() for _ in range(4)]
    turns[3].set()

    def last_finishes_first(key):
        assert turns[key].wait(30)
        turns[key - 1].set()
        return key

    with ThreadPoolExecutor(5) as pool:
        traces, _, log = story(fan(last_finishes_first), [0, 1, 2, 3], executor=pool)
    assert [name for name, *_ in traces] == ["Start", "total", "work[0]", "work[1]", "work[2]", "work[3]", "End"]
    assert log == [6, 0, 1, 2, 3]


def test_items_that_finished_behind_a_failed_one_are_not_run_again(calls):
    others_done = threading.Event()

    def work(key):
        assert key or others_done.wait(30)
        return calls.of(key)(key)

    async def release(_):
        # The one free thread takes jobs in order, so this comes back after the other two items have.
        await asyncio.wrap_future(pool.submit(int))
        others_done.set()

    with Define("held") as Held:
        V("work", work, inputs=["Start(key)"], for_each=["key"], outputs=["End"])
        V("release", release, inputs=["Start"], outputs=["End(_)"])
    calls.broken.add(0)
    with ThreadPoolExecutor(2) as pool:
        d = Held.create(executor=pool)
        with pytest.raises(NodeError):
            d.run_all([0, 1, 2])
        calls.broken.clear()
        assert names(d.iterate())[0] == "work[0]"
    assert d.output == [0, 1, 2] and calls == {0: 2, 1: 1, 2: 1}


def test_a_node_that_takes_context_still_reaches_the_live_state(executor):
    def work(key, ctx: Context):
        ctx.set("tries", key)

    d = fan(work).create(executor=executor)
    d.run_all([7])
    assert d.state.tries == 7


def test_something_that_is_no_executor_is_refused():
    with pytest.raises(UsageError, match="concurrent.futures.Executor"):
        fan(print).create(executor=4)


DASK_CELLS = [
    """
import asyncio, os, signal, threading
from pathlib import Path
from distributed import Client, LocalCluster
from pydantic import BaseModel
from designer import Define, V
from designer.engine import NodeError

cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
client = Client(cluster)
RATE = 2

class Price(BaseModel):
    net: int
    def gross(self):
        return self.net * RATE

def batch(func):
    with Define("batch") as Batch:
        V("work", func, inputs=["Start(key)"], for_each=["key"], outputs=["End"])
    return Batch

def failure(func, executor):
    try:
        batch(func).create(executor=executor).run_all([1, 2])
    except NodeError as error:
        return error
""",
    """
async def price(key):
    await asyncio.sleep(0)
    return Price(net=key)

def story(executor):
    return [(t.name, t.input_, t.output) for t in batch(price).create(executor=executor).run([3, 1, 2])]

assert story(client.get_executor(pure=False)) == story(client) == story(None)
made = batch(price).create(executor=client).run_all([5])[0]
RATE = 3
assert type(made) is Price and made.gross() == 15, "the class kept the worker's globals"
""",
    """
calls = batch(lambda key: (os.getpid(), os.urandom(8))).create(executor=client.get_executor()).run_all([0] * 6)
assert len(set(calls)) == 6, "identical calls were merged"
assert os.getpid() not in {pid for pid, _ in calls}
""",
    """
class Declined(Exception):
    pass

def decline(key):
    raise Declined(f"no {key}")

local, remote = failure(decline, None), failure(decline, client)
assert str(local) == str(remote) and type(remote.__cause__) is Declined
assert "in decline" in remote.__cause__.__notes__[0]

lock = threading.Lock()
assert "Node 'work[0]' failed: its function or input cannot be sent" in str(failure(lambda key: lock, client))
assert "Node 'work[0]' failed: its result cannot be sent back" in str(failure(lambda key: threading.Lock(), client))
""",
    """
mark = Path("killed").resolve()

def dies_once(key):
    if key == 5 and not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return key * key

assert batch(dies_once).create(executor=client).run_all(list(range(12))) == [n * n for n in range(12)]
assert mark.exists()
""",
    """
with Define("row", type="decision") as Row:
    V("invert", lambda n: (os.getpid(), 1 / n), inputs=["Start"], outputs=["End"])
rows = Row.run_many([1, 0, 4], executor=client, progress=False)
assert [row.status for row in rows] == ["finished", "failed", "finished"]
assert rows[2].output[1] == 0.25 and rows[2].output[0] != os.getpid()
client.close()
cluster.close()
""",
]


def test_a_kernels_functions_and_classes_run_on_a_dask_cluster_that_loses_a_worker(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, DASK_CELLS)])
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    assert (tmp_path / "killed").exists()
