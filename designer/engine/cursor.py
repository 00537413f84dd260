"""Where one turn has got to, at every depth, and how control moves on from a node that has finished.

Control is a token. A flow node sends one down every edge and waits for all its senders; a decision node sends one down
one edge and starts on any arrival. No node is called here: that is the machine's work.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from heapq import heapify, heappush
from itertools import chain, product
from typing import Any

from designer.engine.asking import Inquiry
from designer.engine.errors import PortError, RouteError
from designer.engine.instance import Instance, Turn
from designer.engine.plan import EdgePlan
from designer.engine.tasks import Frame, Task
from designer.errors import UsageError, choices, listing
from designer.graph.ports import PathError, Ports, unwrap
from designer.runs.address import Address
from designer.runs.trace import Route
from designer.state.access import is_computed, write_key
from designer.state.context import Context
from designer.state.errors import StateError, StateKeyError
from designer.values.walking import one_shot_iterators


class Journal:
    """What the cursor did since history last asked."""

    def __init__(self) -> None:
        self.tasks: dict[Task, None] = {}
        self.routes: list[Route] = []
        self.contexts: list[tuple[Frame, Context]] = []


class Cursor:
    def __init__(self, root: Instance, journal: Journal | None = None) -> None:
        self.frame = Frame(root)
        self.journal = journal
        self.ready: list[tuple[tuple[int, ...], Task]] = []
        self.unrouted: deque[Task] = deque()
        self.leaving: deque[Task] = deque()
        """Nested nodes whose graph has ended, and which have still to write state and be traced."""
        self.waiting: dict[Task, None] = {}
        """The tasks that have asked a question, while the rest of the turn goes on."""
        self._waiting_by_name: dict[str, Task] = {}
        self.inner_turns: dict[Instance, Turn] = {}
        """Kept back until the turn ends, so that a failed run leaves every level as it was."""
        self.known_routes: dict[tuple[Address, str], str] = {}
        """Choices to repeat, once each, without asking the conditions again."""
        self.used_up: list[object] = []
        """Generators and the like, from which a call that was undone may have taken items."""
        self.on_ready: Callable[[Task], None] | None = None
        self.on_finish: Callable[[Task], None] | None = None
        """Hears of a task whose call or nested graph has given its output."""
        self.around_condition: Callable[[Address], AbstractContextManager[object]] | None = None
        """Goes around each condition. The address is that of the call whose output it tests."""
        self.is_over = False
        self._promotions = 0

    def begin(self, ports: Ports) -> None:
        """Give a turn's input to Start, or to the break that the last turn stopped at."""
        frame = self.frame
        while True:
            task = Task(frame, frame.plan.nodes[frame.instance.turn.start or frame.plan.graph.start])
            task.given = ports
            callee = frame.instance.callees[task.node.name]
            if not (frame.instance.turn.start and callee.is_nested and callee.func.turn.start):
                self.add(task)
                return
            task.stage, task.opened_with = "open", ports
            frame.tasks[task.node.name] = task
            self.touch(task)
            frame = task.inner = Frame(callee.func, task)

    def add(self, task: Task) -> None:
        task.frame.tasks[task.node.name] = task
        heappush(self.ready, (task.rank, task))
        if self.journal is not None:
            self.journal.tasks[task] = None
        if self.on_ready is not None:
            self.on_ready(task)

    def touch(self, task: Task) -> None:
        if self.journal is not None:
            self.journal.tasks[task] = None

    def put_back(self, task: Task) -> None:
        task.stage, task.trace, task.output = "ready", None, None
        heappush(self.ready, (task.rank, task))

    @property
    def is_waiting(self) -> bool:
        """Whether nothing more can happen until a question is answered."""
        if not self.waiting or self.ready or self.unrouted or self.leaving:
            return False
        # The machine may be holding a ready task back.
        return not any(task.stage in ("ready", "running", "finished") for task in self.walk())

    def wait(self, task: Task, inquiry: Inquiry) -> None:
        task.stage, task.trace, task.inquiry = "waiting", None, inquiry
        self.waiting[task] = None
        self.touch(task)

    def waiting_task(self, name: str) -> Task | None:
        if self._waiting_by_name.get(name) not in self.waiting:
            self._waiting_by_name = {task.name: task for task in self.waiting}
        return self._waiting_by_name.get(name)

    def wake(self, task: Task) -> None:
        del self.waiting[task]
        self.put_back(task)
        self.touch(task)

    def note_used_up(self, task: Task, ports: Ports) -> None:
        """After a call that is undone. An iterator in the state is one that calls take from by design."""
        self.used_up += one_shot_iterators(ports[port] for port in ports if port not in task.node.facts.state_ports)

    def refuse_used_up(self, task: Task, ports: Ports) -> None:
        used_up = set(map(id, self.used_up))
        for port in ports if used_up else ():
            for each in one_shot_iterators([ports[port]]):
                if id(each) in used_up:
                    fault = f"{task.name!r} would get a {type(each).__name__} on port {port!r} that was already used"
                    way_out = "Run the node that made it again, or have that node give a list."
                    raise task.error(PortError, f"{fault}, and its items cannot be given back. {way_out}")

    def promote(self, task: Task) -> None:
        """Make a ready task the next to run, and all that it opens too."""
        if self.ready[0][1] is not task:
            self._promotions += 1
            task.rank = (-self._promotions,)
            self.ready[:] = [(each.rank, each) for _, each in self.ready]
            heapify(self.ready)

    def add_inputs(self, inputs: Ports) -> None:
        """Give the next node extra ports, which win over its edges and state reads."""
        if self.is_over or self.leaving or not self.ready:
            raise UsageError(
                "No node is about to be called, so none can take inputs=. A break's answer goes to start()."
            )
        task = self.ready[0][1]
        task.extra = (task.extra or {}) | dict(inputs)
        self.touch(task)

    def peek(self) -> Task | None:
        """The task that the next step concerns, as far as is known without asking a condition."""
        if self.is_over:
            return None
        waiting = self.unrouted or self.leaving
        return waiting[0] if waiting else self.ready[0][1] if self.ready else None

    def walk(self, frame: Frame | None = None) -> Iterator[Task]:
        """Every task, each before those inside it."""
        for task in list((frame or self.frame).tasks.values()):
            for each in (task, *(task.items or ())):
                yield each
                if each.inner is not None:
                    yield from self.walk(each.inner)

    def inside(self, task: Task) -> list[Task]:
        """The tasks of a batch or nested graph that is under way."""
        return [each for each in self.walk(task.frame) if task in each.ancestors()]

    def drop_inside(self, task: Task) -> None:
        """Give up a batch or nested graph. Its next visit begins at its Start."""
        inside = self.inside(task)
        for each in (task, *inside):
            if each.inner is not None and not each.node.in_flow:
                self.inner_turns[each.inner.instance] = Turn()
        for each in inside:
            each.stage = "gone"
            self.waiting.pop(each, None)
            self.touch(each)
        self.ready[:] = sorted(entry for entry in self.ready if entry[1].stage != "gone")
        for queue in (self.unrouted, self.leaving):
            for each in [each for each in queue if each.stage == "gone"]:
                queue.remove(each)
        task.inner = task.items = task.reads = None
        self.touch(task)

    def clear(self) -> None:
        self._remove_all(self.frame)
        for pending in (self.inner_turns, self.waiting, self.ready, self.unrouted, self.leaving):
            pending.clear()
        self.is_over = True

    def forget_reads(self, instance: Instance, keys: Collection[str] | None = None) -> None:
        """After the state was edited: a ready node that had read an affected key reads again."""
        for _, task in self.ready:
            read = task.reads or () if task.frame.instance is instance else ()
            if any(keys is None or key in keys or is_computed(instance.state, key) for key in read):
                task.reads = None
                self.touch(task)

    def context(self, task: Task) -> Context:
        context = Context(task.frame.instance, self.frame.instance, visit=task.visit)
        if self.journal is not None:
            self.journal.contexts.append((task.frame, context))
        return context

    def open_batch(self, task: Task, ports: Ports) -> None:
        for port in task.node.for_each:
            if port not in ports:
                known = choices(port, ports, "Its input")
                raise task.error(PortError, f"{task.name!r} has for_each on {port!r}, which nothing feeds.{known}")
            if not isinstance(ports[port], Iterable):
                kind = type(ports[port]).__name__
                raise task.error(PortError, f"{task.name!r} has for_each on {port!r}, which got a {kind}, not items.")
        task.opened_with = ports | {port: list(ports[port]) for port in task.node.for_each}
        self.make_items(task)
        self.touch(task)
        asks_for_each = task.node.is_break and task.given is None  # Otherwise its input is an answer already.
        for item in task.items or ():
            if asks_for_each:
                listed = {port: value for port, value in item.ports().items() if port in task.node.for_each}
                self.wait(item, Inquiry(unwrap(listed), is_break=True))
                continue
            heappush(self.ready, (item.rank, item))
            if self.on_ready is not None:
                self.on_ready(item)
        if not task.items:
            self._close_batch(task)

    def make_items(self, task: Task) -> None:
        ports, listed = task.opened_with or {}, task.node.for_each
        task.stage, task.items = "open", []
        for index, share in enumerate(product(*(product([port], ports[port]) for port in listed))):
            item = Task(task.frame, task.node)
            item.batch, item.index, item.rank = task, index, (*task.rank, index)
            item.given = ports | dict(share)
            task.items.append(item)
        task.items_left = len(task.items)

    def enter(self, task: Task, ports: Ports) -> None:
        inner: Instance = task.frame.instance.callees[task.node.name].func
        if task.node.in_flow:
            inner = inner.twin()
        try:
            inner.supply_state(None)
        except StateError as error:
            raise task.state_error(error) from None
        task.stage, task.opened_with = "open", ports
        task.inner = Frame(inner, task)
        self.touch(task)
        first = Task(task.inner, task.inner.plan.nodes[task.inner.plan.graph.start])
        first.given = ports
        self.add(first)

    def write_state(self, task: Task, start: int = 0) -> None:
        """Make the task's writes in order. If a condition fails, `task.unwritten` says where to go on."""
        write = write_key if task.attempt is None else task.attempt.write
        for at, (key, deliver, test) in enumerate(task.node.writes[start:], start):
            task.unwritten = at
            if test is not None and not task.passes(test, self):
                continue
            value = task.output
            try:
                if deliver is not None:
                    ports: Ports = {}
                    deliver(value, ports)
                    value = unwrap(ports)
                write(task.frame.instance.state, key, value)
            except PathError as error:
                raise task.error(PortError, f"Where {task.name!r} writes State/{key}, {error}") from None
            except (StateError, StateKeyError) as error:
                raise task.state_error(error) from error.__cause__
        task.unwritten = None

    def finish(self, task: Task) -> None:
        task.stage = "finished"
        if task.inner is not None:
            self._remove_all(task.inner)
            if not task.node.in_flow:
                self.inner_turns[task.inner.instance] = Turn(None, task.output, True)
            task.inner = None
        if task.node.is_end and task.frame.parent is None and task.unwritten is None:
            self._end_turn({task.frame.instance: Turn(None, task.output, True)})
            return
        self.unrouted.append(task)
        if self.journal is not None:
            self.journal.tasks[task] = None

    def settle(self) -> None:
        """Move control on from each finished task. One whose condition fails stays first in line."""
        unrouted = self.unrouted
        while unrouted:
            task = unrouted[0]
            node = task.node
            if task.unwritten is not None:
                self.write_state(task, task.unwritten)
                self.finish(unrouted.popleft())
            elif task.batch is not None:
                self._count_item(unrouted.popleft(), task.batch)
            elif node.forks:
                self._fork(unrouted.popleft())
            elif not node.is_end:
                link = self._choose(task) if node.has_choice else node.outgoing[0]
                self._follow(unrouted.popleft(), link)
            elif task.frame.parent is not None:
                task.frame.parent.output = unrouted.popleft().output
                self.leaving.append(task.frame.parent)
            else:
                self.finish(unrouted.popleft())

    def ready_to_join(self, frame: Frame, link: EdgePlan) -> None:
        """Count one sender of a flow node as done."""
        target = link.target
        done = frame.senders_done.pop(target.name, 0) + 1
        if done < len(target.incoming):
            frame.senders_done[target.name] = done
            return
        task = Task(frame, target)
        if target.is_break and not target.for_each:
            outputs = {name: frame.tasks[name].output for name in target.incoming}
            self._wait_at_break(task, outputs[link.source] if len(outputs) == 1 else outputs)
            return
        if target.reads:
            # A read that fails now is tried again at the call, which is where the failure belongs.
            with suppress(StateError, StateKeyError):
                task.read_state()
        self.add(task)

    def _count_item(self, item: Task, batch: Task) -> None:
        item.stage = "done"
        batch.items_left -= 1
        if not batch.items_left:
            self._close_batch(batch)

    def _close_batch(self, batch: Task) -> None:
        results: Iterable[Any] = [item.output for item in batch.items or ()]
        if batch.node.declared.filter:
            results = filter(None, results)
        batch.output = list(chain.from_iterable(results) if batch.node.declared.flat else results)
        if self.journal is not None:
            for item in batch.items or ():
                item.stage = "gone"
                self.touch(item)
        batch.items = None
        self.finish(batch)

    def _fork(self, task: Task) -> None:
        task.stage = "done"
        self.touch(task)
        if task.node.name in task.frame.visits:
            task.frame.visits[task.node.name] += 1
        for link in task.node.outgoing:
            self.ready_to_join(task.frame, link)
            if self.journal is not None:
                self.journal.routes.append(Route(task.frame.scope, link.source, link.target.name, ""))

    def _choose(self, task: Task) -> EdgePlan:
        node = task.node
        if task.caught is not None:
            return task.caught
        if self.known_routes and (known := self.known_routes.pop((task.frame.scope, node.name), None)):
            for link in node.outgoing:
                if link.target.name == known:
                    return link
        if node.either_or is not None:
            link, test, otherwise = node.either_or
            return link if task.passes(test, self) else otherwise
        held = []
        for link, test in node.conditional:
            if task.passes(test, self):
                if task.frame.plan.graph.first_match:
                    return link
                held.append(link)
        if len(held) == 1:
            return held[0]
        if not held and node.default is not None:
            return node.default
        if held:
            fault = f"Several conditions after {task.name!r} are true: to {listing(e.target.name for e in held)}."
            raise task.error(RouteError, f"{fault} Make them exclusive, or use Define(first_match=True).")
        fault = f"No condition after {task.name!r} is true: {', '.join(test.label for _, test in node.conditional)}."
        raise task.error(RouteError, f"{fault} Add an edge without a condition to take the rest.")

    def _follow(self, task: Task, link: EdgePlan) -> None:
        frame, node = task.frame, task.node
        if node.name in frame.visits:
            frame.visits[node.name] += 1
        # The entry of a decision region stays, to show that the flow around it has already started it.
        if node.joins and not node.releases:
            task.stage = "done"
        else:
            task.stage = "gone"
            del frame.tasks[node.name]
        if node.releases:
            self._release(frame, node.releases)
        if self.journal is not None:
            self.journal.tasks[task] = None
            self.journal.routes.append(Route(frame.scope, *link.route[1:]) if frame.scope else link.route)
        following = Task(frame, link.target, link, task.output)
        if not link.target.is_break:
            self.add(following)
        elif not any(each.node.name in each.frame.plan.names_in_flows for each in (following, *following.ancestors())):
            self._stop_at(frame, link.target.name, task.output)
        elif link.target.for_each:
            self.add(following)
        else:
            self._wait_at_break(following, task.output)

    def _wait_at_break(self, task: Task, question: object) -> None:
        task.frame.tasks[task.node.name] = task
        self.wait(task, Inquiry(question, is_break=True))

    def _release(self, frame: Frame, names: Iterable[str]) -> None:
        for name in names:
            if (kept := frame.tasks.pop(name, None)) is not None:
                kept.stage = "gone"
                self.touch(kept)

    def _stop_at(self, frame: Frame, name: str, output: object) -> None:
        turns = {frame.instance: Turn(name, output, False)}
        while frame.parent is not None:
            name, frame = frame.parent.node.name, frame.parent.frame
            turns[frame.instance] = Turn(name, output, False)
        self._end_turn(turns)

    def _end_turn(self, turns: dict[Instance, Turn]) -> None:
        for instance, turn in (self.inner_turns | turns).items():
            instance.turn = turn
        self.clear()

    def _remove_all(self, frame: Frame) -> None:
        if self.journal is not None:
            for task in list(self.walk(frame)):
                task.stage = "gone"
                self.touch(task)
        frame.tasks.clear()
