"""Build a run again from its slots, perhaps in another process or on an edited graph. No node is called."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from heapq import heappush
from typing import Any

from pydantic import BaseModel

from designer.engine.asking import Inquiry
from designer.engine.cursor import Cursor, Journal
from designer.engine.instance import Instance, Turn, saves_itself
from designer.engine.recording.hidden import complete_models, finish_models, kept_as_saved
from designer.engine.recording.secrets import NOT_IN_STATE, hidden_writes, part_at, takes_turn_input, with_secrets
from designer.engine.recording.unsaved import still_needed
from designer.engine.tasks import Frame, Task
from designer.errors import choices, listing
from designer.graph.ports import Ports
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.errors import ResumeError
from designer.runs.stored import Slot, TaskRecord, Withheld
from designer.state.access import is_computed, read_key
from designer.state.errors import StateError
from designer.state.model import accepts, assign, copy_containers, put, stored_values, validate
from designer.store import Unsaved
from designer.values.classes import Classes, name_of
from designer.values.fitting import Fit, aliases, by_present_name, is_empty, layout_text, parse_layout
from designer.values.frozen import same
from designer.values.shapes import hidden_names
from designer.values.tracker import Tracker

Supplied = BaseModel | Mapping[str, Any] | None


def restore(
    root: Instance, values: Mapping[Slot, object], journal: Journal | None, supplied: Supplied, fit: Fit
) -> Cursor | None:
    """Put `root` in the saved condition and return its cursor, if it was mid-turn. On an error nothing changes.

    `fit` has what thawing the values found, and gains the rest.
    """
    scratch = root.twin()
    supplied, for_nested = _split(supplied, scratch)
    saved = _Saved(values, fit, for_nested)
    saved.check_graph(scratch)
    saved.load_instances(scratch, ROOT, supplied)
    saved.drop_withheld_input()
    saved.check_unsaved(scratch)
    saved.read_secrets(scratch)
    cursor = Cursor(scratch, journal) if saved.tasks else None
    if cursor is not None:
        saved.load_frame(cursor, cursor.frame)
        cursor.frame.instance = root
    saved.check_left_behind()
    finish_models(fit, values.values())
    if (refusal := fit.refusal()) is None:
        fit.warn()
    elif fit.on_misfit != "look":
        raise ResumeError(refusal)
    root.take_over(scratch)
    return cursor


def restore_state(instance: Instance, values: Mapping[Slot, object]) -> BaseModel | None:
    """The state that one scope's slots describe, without validation. Fields that were not recorded are absent."""
    parts = next(iter(_by_scope(values).values()), {})
    if "model" not in parts:
        return None
    cls = _state_class(instance, parts, None)
    return _constructed(cls, parts | {"state": by_present_name(cls, parts.get("state", {}))})


def _split(supplied: Supplied, root: Instance) -> tuple[Supplied, dict[NodePath, dict[str, object]]]:
    """Set apart the keys such as "login.token", which are for the state of a nested graph."""
    if not isinstance(supplied, Mapping):
        return supplied, {}
    own, for_nested = dict(supplied), defaultdict[NodePath, dict[str, object]](dict)
    for dotted in supplied:
        *path, key = str(dotted).split(".")
        if path and isinstance(root.function_at(tuple(path)), Instance):
            for_nested[tuple(path)][key] = own.pop(dotted)
    return own, for_nested


def _how_to_supply(graph: NodePath, key: str) -> str:
    if key.startswith("_"):
        return "Set it on the state object that the graph is defined with."
    return f"Supply it: resume(..., state={{{'.'.join((*graph, key))!r}: ...}})."


def _by_scope(values: Mapping[Slot, Any]) -> dict[Address, dict[Any, Any]]:
    scopes: dict[Address, dict[Any, Any]] = defaultdict(dict)
    for slot, value in values.items():
        if slot.name is not None:
            scopes[slot.address].setdefault(slot.kind, {})[slot.name] = value
        elif slot.kind != "task":
            scopes[slot.address][slot.kind] = value
    return scopes


class _Saved:
    def __init__(self, values: Mapping[Slot, Any], fit: Fit, for_nested: dict[NodePath, dict[str, object]]) -> None:
        self.fit = fit
        self.for_nested = for_nested
        self.loaded: dict[Address, Instance] = {}
        self.scopes = _by_scope(values)
        self.tasks: dict[Address, dict[tuple[str, int | None], TaskRecord]] = defaultdict(dict)
        for slot, value in values.items():
            if slot.kind == "task":
                address = slot.address
                self.tasks[address.scope][address.node, address.item] = value

    def check_graph(self, root: Instance) -> None:
        then, now = self.scopes[ROOT].get("layout", [root.schema.name])[0], root.schema.name
        if then != now:
            self.fit.is_altered = True
            remedy = f"Resume it with {then!r}, or give {now!r} another run_id or partition."
            self.fit.misfit(f"It is a run of the graph {then!r}, not of {now!r}.", remedy)

    def check_left_behind(self) -> None:
        """Say which nodes had a memory or a state of their own that nothing has taken up."""
        for scope, parts in self.scopes.items():
            instance = self.loaded.get(scope)
            if instance is None:
                left = [scope] if parts.get("state") else []
            else:
                memories = {name: saved for name, saved in parts.get("node", {}).items() if not is_empty(saved)}
                left = [scope.inner(name) for name in memories if not saves_itself(instance.function_at((name,)))]
            for address in left:
                self.fit.is_altered = True
                self.fit.note(f"No node takes up what {str(address)!r} had saved, so the run goes on without it.")

    def drop_withheld_input(self) -> None:
        """An input that had yet to reach its excluded field is kept nowhere, so the run waits for it again."""
        for scope, instance in self.loaded.items():
            for (name, _), record in self.tasks.get(scope, {}).items():
                node = instance.schema.plan.nodes.get(name)
                if node is None or "given" not in record or not takes_turn_input(instance, scope, node):
                    continue
                found: list[Withheld] = []
                with_secrets(copy_containers(record["given"]), found.append, set())
                if found and (writes := hidden_writes(instance, node)):
                    self.fit.note(f"Its input was for {writes[0].key!r}, which no store keeps. Give that input again.")
                    if "inquiry" in record:
                        record["stage"], record["given"] = "waiting", {}
                        continue
                    self.tasks.clear()
                    return

    def check_unsaved(self, root: Instance) -> None:
        """Refuse to go on if a node or a condition would get a value that had no stored form."""
        for scope, records in self.tasks.items():
            instance = root.function_at(scope.path)
            nodes = instance.schema.plan.nodes if isinstance(instance, Instance) else {}
            finished = {name for (name, index), record in records.items() if index is None and "output" in record}
            for (name, index), record in records.items():
                if name not in nodes:
                    continue
                for whose, lost in still_needed(nodes[name], record, finished, is_item=index is not None):
                    fault = f"It needs {whose}, which held a value of type {lost.type_name} with no stored form."
                    remedy = "Register that type, and go on from a version before that step: resume(..., version=...)."
                    self.fit.lacks(f"{fault} {remedy}")
                # So that the run can still be looked at.
                for part in ("given", "reads", "extra", "items"):
                    if isinstance(record.get(part), Unsaved):
                        record[part] = {}

    def read_secrets(self, root: Instance) -> None:
        """Read again what was withheld from the store."""

        def now(place: Withheld) -> object:
            if (given := part_at(self.for_nested.get(place.graph), place.key)) is not None:
                return given
            owner = root.function_at(place.graph)
            return part_at(owner.state, place.key) if isinstance(owner, Instance) else None

        def read(place: Withheld, *, is_needed: bool = True) -> object:
            value = now(place)
            if not is_empty(value):
                return value
            if is_needed and place.key[0] == NOT_IN_STATE:
                remedy = "Go on from a version before that step: resume(..., version=...)."
                self.fit.misfit(f"It was carrying a secret from {place.key[1]!r}, which no store keeps.", remedy)
            elif is_needed:
                fault = f"It had read {'.'.join(map(str, place.key))!r}, which no store keeps."
                self.fit.misfit(fault, _how_to_supply(place.graph, str(place.key[0])))
            return value if is_needed else place

        for instance in self.loaded.values():
            output = with_secrets(instance.turn.output, partial(read, is_needed=False), set())
            instance.turn = instance.turn._replace(output=output)
        for records in self.tasks.values():
            for record in records.values():
                with_secrets(record.get("reads"), now, set())  # Just as if its node read the state now.
                with_secrets(record, read, set())

    def load_instances(self, outermost: Instance, at: Address, supplied: Supplied = None) -> None:
        for scope, instance in outermost.lasting(at):
            parts = self.scopes.get(scope, {})
            self.loaded[scope] = instance
            given = supplied if scope == ROOT else self.for_nested.get(scope.path)
            if "model" in parts:
                instance.state = _state(instance, parts, given, self.fit)
                self._note_unsupplied(instance.state, scope, parts, given)
            elif given is not None:
                instance.state = given
            instance.questions_closed = parts.get("closed", {})
            if "turn" in parts:
                *turn, instance.has_run = parts["turn"]
                instance.turn = Turn(*turn)
                self._check_break(instance, scope)
            for name in instance.own_nodes:
                func = instance.callees[name].func
                if instance.callees[name].is_nested:
                    continue
                if name in parts.get("node", ()) and saves_itself(func):
                    func.load_state(parts["node"][name])
                for attribute, value in parts.get("vars", {}).get(name, {}).items():
                    object.__setattr__(func, attribute, value)

    def _note_unsupplied(self, state: BaseModel, scope: Address, parts: dict[str, Any], given: Supplied) -> None:
        """Name the excluded fields that had been set, and are now back at their defaults."""
        cls, values = type(state), stored_values(state)
        known = {*parts.get("state", ()), *(given.model_fields_set if isinstance(given, BaseModel) else given or ())}
        for key in sorted(hidden_names(cls).intersection(parts["model"][1:], values) - known):
            value, default = values[key], cls.model_fields[key].default
            if is_empty(value) or value is default:
                change = f"{cls.__name__}.{key} is excluded, so it was not stored."
                self.fit.note(f"{change} {_how_to_supply(scope.path, key)}")

    def _check_break(self, instance: Instance, scope: Address) -> None:
        name = instance.turn.start
        if name is None:
            return
        _require_node(instance, scope, name)
        waits_inside = self.scopes.get(scope.inner(name), {}).get("turn", (None,))[0]
        if waits_inside is not None and not instance.callees[name].is_nested:
            path = str(scope.inner(name).inner(waits_inside))
            raise ResumeError(f"The run waits at {path!r}, but {name!r} is no longer a nested graph.", path)

    def load_frame(self, cursor: Cursor, frame: Frame) -> None:
        records = {name: record for (name, index), record in self.tasks[frame.scope].items() if index is None}
        for record in records.values():
            for name, count in record.get("visits", {}).items():
                frame.visits[name] = max(count, frame.visits.get(name, 0))
        # Finished nodes come first, since the others may take their input from them.
        for name, record in sorted(records.items(), key=lambda entry: "output" not in entry[1]):
            if record["stage"] == "done" and name not in frame.plan.nodes:
                continue
            _require_node(frame.instance, frame.scope, name)
            task = Task(frame, frame.plan.nodes[name])
            if "output" in record:
                frame.tasks[name] = task
                self._finished(cursor, task, record)
            elif self._arrives(cursor, task, record):
                frame.tasks[name] = task
                self._unfinished(cursor, task, record)
        for task in list(frame.tasks.values()):
            for link in task.node.outgoing if task.stage == "done" and task.node.forks else ():
                if link.target.name not in frame.tasks:
                    cursor.ready_to_join(frame, link)

    def _finished(self, cursor: Cursor, task: Task, record: TaskRecord) -> None:
        task.stage, task.output, task.unwritten = record["stage"], record["output"], record.get("unwritten")
        if "caught" in record and task.stage == "finished":
            task.caught = next((each for each in task.node.error_edges if each.target.name == record["caught"]), None)
            if task.caught is None:
                raise _error_edge_gone(task.frame, task.node.name, record["caught"])
        if task.stage == "finished":
            cursor.unrouted.append(task)

    def _arrives(self, cursor: Cursor, task: Task, record: TaskRecord) -> bool:
        """Join the task to what fed it. False if, in this graph, control has not reached it after all."""
        frame, node, source = task.frame, task.node, record.get("via")
        link = node.incoming.get(source or "")
        was_error_edge, is_error_edge = "via_error" in record, bool(link and link.on_error)
        if "given" in record:
            task.given = record["given"]
        elif source is None:
            senders = [frame.tasks.get(name) for name in node.incoming]
            if not node.joins:
                raise ResumeError(f"The run is at {task.name!r}, which flow edges no longer lead to.", task.name)
            return all(sender is not None and sender.stage == "done" for sender in senders)
        elif was_error_edge and not is_error_edge:
            raise _error_edge_gone(frame, source, node.name)
        elif link is not None and not node.joins and was_error_edge == is_error_edge:
            task.via, task.value = link, record["value"]
        elif source in frame.plan.nodes and record["stage"] in ("ready", "waiting"):
            # The edge is gone, so its source chooses again.
            sender = frame.tasks[source] = Task(frame, frame.plan.nodes[source])
            self._finished(cursor, sender, {"stage": "finished", "output": record["value"]})
            return False
        else:
            task.given = {0: record["value"]}
        return True

    def _unfinished(self, cursor: Cursor, task: Task, record: TaskRecord) -> None:
        task.extra, task.given = record.get("extra"), record.get("given", task.given)
        if "inquiry" in record:
            inquiry = task.inquiry = Inquiry.restored(record["inquiry"])
            if record["stage"] == "waiting" and (task.node.is_break or not inquiry.is_break):
                task.stage, cursor.waiting[task] = "waiting", None
                return
        if "reads" in record:
            task.reads = _reads(task, record["reads"])
        is_open, is_batch = record["stage"] == "open", bool(task.node.for_each) and task.batch is None
        callee = task.frame.instance.callees[task.node.name]
        if is_open and is_batch and set(record.get("items", ())) == set(task.node.for_each):
            task.opened_with = _with_items(task.ports(), record["items"])
            cursor.make_items(task)
            for item in task.items or ():
                saved = self.tasks[task.frame.scope].get((task.node.name, item.index), {"stage": "ready"})
                (self._finished if "output" in saved else self._unfinished)(cursor, item, saved)
        elif is_open and not is_batch and callee.is_nested and task.address in self.tasks:
            inner = callee.func
            if task.node.in_flow:
                inner = inner.twin()
                self.load_instances(inner, task.address)
            task.stage, task.opened_with = "open", task.ports(task.reads or {})
            task.inner = Frame(inner, task)
            self.load_frame(cursor, task.inner)
        else:
            heappush(cursor.ready, (task.rank, task))


def _require_node(instance: Instance, scope: Address, name: str) -> None:
    if name not in instance.callees:
        path = str(scope.inner(name))
        known = choices(name, instance.callees, repr(instance.schema.name))
        raise ResumeError(f"The run is at {path!r}, but the graph has no such node.{known}", path)


def _error_edge_gone(frame: Frame, source: str, target: str) -> ResumeError:
    path = str(frame.scope.inner(source))
    return ResumeError(f"{path!r} has failed, and the run is on its error edge to {target!r}, which is gone.", path)


def _with_items(ports: Ports, saved: Ports) -> Ports:
    """A batch may fill in its items in place, so where the input still has them, they are taken from there."""
    freeze = Tracker().freeze
    given = {port: list(ports[port]) for port in saved if isinstance(ports.get(port), Collection)}
    return ports | saved | {port: items for port, items in given.items() if same(freeze(items), freeze(saved[port]))}


def _reads(task: Task, detached: dict[str, object]) -> dict[str, object] | None:
    state = task.frame.instance.state
    stored = stored_values(state)
    again = [key for key in task.node.read_keys if key not in detached]
    if any(key not in stored or is_computed(state, key) for key in again):
        return None
    return {key: detached[key] if key in detached else read_key(state, key) for key in task.node.read_keys}


def _state_class(instance: Instance, parts: dict[str, Any], supplied: Supplied) -> type[BaseModel]:
    """The graph's own state class, unless the run had adopted a model of an unrelated class or a subclass."""
    if isinstance(supplied, BaseModel):
        return type(supplied)
    declared, name = instance.schema.state_class, parts["model"][0]
    found = parts.get("class") or Classes([declared]).find(name)
    if name == name_of(declared) or not (isinstance(found, type) and issubclass(found, BaseModel)):
        return declared
    return found if instance.schema.built.state is None or issubclass(found, declared) else declared


def _state(instance: Instance, parts: dict[str, Any], supplied: Supplied, fit: Fit) -> BaseModel:
    cls = _state_class(instance, parts, supplied)
    saved = _fitted(cls, parts, fit)
    offered = stored_values(supplied) if isinstance(supplied, BaseModel) else dict(supplied or {})
    template = {} if instance.state is None else stored_values(instance.state)
    handles = {key: template[key] for key, field in cls.model_fields.items() if field.exclude and key in template}
    added = {key: value for key, value in (handles | offered).items() if key not in saved}
    lacking = [key for key, field in cls.model_fields.items() if field.is_required() and key not in saved | added]
    if lacking:
        hint = f"Give it a default, or supply it: resume(..., state={{{lacking[0]!r}: ...}})."
        fit.lacks(f"{cls.__name__} requires {listing(lacking)}, which the run did not save. {hint}")

    state = _constructed(cls, parts | {"state": saved | added}, revalidate="class" not in parts)
    complete_models(fit, saved, offered, template)
    if not lacking and (new := {key: value for key, value in added.items() if key in offered}):
        with kept_as_saved(cls, saved):
            assign(state, new)
    donor = supplied if isinstance(supplied, BaseModel) else None
    if donor is None and "class" not in parts and isinstance(instance.schema.built.state, cls):
        donor = instance.state
    if donor is not None and state.__pydantic_private__ is not None:
        state.__pydantic_private__.update(donor.__pydantic_private__ or {})
    return state


def _fitted(cls: type[BaseModel], parts: dict[str, Any], fit: Fit) -> dict[str, Any]:
    saved: dict[str, Any] = parts.get("state", {})
    _, text = parts.get("layout", (None, None))
    if text == layout_text(cls) and all(accepts(cls, key) for key in saved):
        return saved
    if text is not None:
        then = {**{key: None for key in saved if not accepts(cls, key)}, **parse_layout(text)}
    elif all(accepts(cls, key) and key not in aliases(cls) for key in saved):
        return saved
    else:  # The first release stored no layout.
        then = dict.fromkeys(saved)
    return fit.fields(cls, saved, then, parts["model"][1:])


def _constructed(cls: type[BaseModel], parts: dict[str, Any], *, revalidate: bool = False) -> BaseModel:
    """Values go in exactly as saved. `revalidate` lets validators set the private attributes that no store keeps."""
    values = {key: value for key, value in parts.get("state", {}).items() if accepts(cls, key)}
    state = None
    revalidate = revalidate and bool(cls.__private_attributes__)
    with kept_as_saved(cls, values) if revalidate or cls.__pydantic_post_init__ else nullcontext():
        if revalidate:
            # Writes are not validated, so a run can hold values that its class would refuse.
            with suppress(StateError):
                state = validate(cls, values)
        if state is None:
            state = cls.model_construct(None, **{key: values[key] for key in values if key in cls.model_fields})
    if state.__pydantic_extra__:
        state.__pydantic_extra__.clear()
    for key, value in values.items():
        put(state, key, value)
    were_set = by_present_name(cls, dict.fromkeys(parts["model"][1:]))
    object.__setattr__(state, "__pydantic_fields_set__", were_set.keys() & values.keys())
    if state.__pydantic_private__ is not None:
        state.__pydantic_private__.update(parts.get("private", {}))
    return state
