"""Keep out of a store what an edge takes from an excluded field or a private attribute, or writes to one.

Wherever it travels, the store gets a `Withheld` in its place, which says where it is kept. Resuming reads it there.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import is_
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from designer.engine.cursor import Cursor
from designer.engine.instance import Instance
from designer.engine.plan import NodePlan, WritePlan
from designer.engine.recording.slots import instances
from designer.engine.tasks import Frame, Task
from designer.graph.mapping import SELF, SPREAD, PathStep, Port, Term, ValuePath
from designer.graph.ports import PathError, Ports, compile_path, unwrap
from designer.runs import stored
from designer.runs.address import ROOT, Address, NodePath
from designer.runs.stored import Slot, Withheld
from designer.store import Version
from designer.values.frozen import Frozen, FrozenPart, same_piece
from designer.values.shapes import hidden_names, model_tables
from designer.values.tracker import Tracker
from designer.values.walking import PLAIN

SHORTEST_SECRET = 8
"""A shorter text could equal another by chance, so it is withheld only from the node that reads it."""
_SHORTEST_ANSWER = 4
"""What a person types for an excluded field may be a PIN."""
_MOST_SETTINGS = 32
"""A larger dict is data. It is withheld as a whole, and what a node picks from it is that node's output."""
_DEEPEST = 4
_CARRIERS = (dict, list, tuple)
"""Edges build these. A model that a node builds is its own work, and has its own excluded fields."""

NOT_IN_STATE = "<not in the state>"
"""With a node's name, the key of a secret that came from that node, and that resuming cannot read again."""

Steps = tuple[str | int, ...]


class Secrets:
    def __init__(self) -> None:
        self._tracker = Tracker()
        self._texts: dict[str | bytes, FrozenPart] = {}
        self._places: dict[str | bytes, Withheld] = {}
        self._objects: dict[Withheld, tuple[Frozen, FrozenPart]] = {}
        self._reads: dict[NodePath, dict[str, FrozenPart]] = {}
        self._ports: dict[NodePath, dict[Port, FrozenPart]] = {}
        self._clean: WeakKeyDictionary[Frozen, None] = WeakKeyDictionary()
        self.are_known = False

    def note_all(self, root: Instance, cursor: Cursor | None) -> None:
        """Learn of all that any edge moves. A run that is taken up half-way may already be carrying it."""
        graphs = [(scope.path, instance) for scope, instance in instances(root, cursor) if instance.state is not None]
        nodes = [(path, instance, node) for path, instance in graphs for node in instance.schema.plan.nodes.values()]
        names: set[object] = set()
        for path, instance, node in nodes:
            if node.reads:
                self._note(instance.state, (*path, node.name), node, None)
            names.update(write.key for write in hidden_writes(instance, node))
            for _, term in node.output_parts:
                names.update([term.port] if term.port == SPREAD else [], (step.key for step in term.path))
        for path, instance in graphs if names else ():
            for steps, secret in _hidden_within(instance.state, ()):
                if steps[-1] in names or (SPREAD in names and not str(steps[-1]).startswith("_")):
                    self._learn_all(Withheld(path, steps), secret)
        for task in cursor.walk() if cursor else ():
            self.note(task)
            if task.via is not None and task.via.on_error is None:
                self._note_output(task.frame, task.frame.plan.nodes[task.via.source], task.value)

    def note(self, task: Task) -> None:
        """Learn of the secrets that a task reads, that its edges take from its output, and that it writes."""
        node, state = task.node, task.frame.instance.state
        if node.reads:
            self._note(state, task.path, node, task.reads)
        if task.caught is not None:
            return
        # A dict has no hidden fields of its own.
        if node.output_parts and task.output is not None and (node.reaches_deep or type(task.output) is not dict):
            self._note_output(task.frame, node, task.output, is_batch=bool(node.for_each) and task.batch is None)
        if node.writes and hidden_names(state.__class__):
            self._note_writes(task)

    def _note_output(self, frame: Frame, node: NodePlan, output: Any, *, is_batch: bool = False) -> None:
        for target, term in node.output_parts:
            for result in output if is_batch and target is not None else [output]:
                for port, _, secret in _taken(result, term):
                    place = self._known_place(secret) or _place_in(frame, node, secret, _parts(frame.instance.state))
                    self._learn_all(place, secret)
                    if target is not None:
                        self._withhold_port((*frame.scope.path, target), port, place)

    def _note_writes(self, task: Task) -> None:
        """A turn's input is saved before its node runs, so what is to be written of it must be known by then."""
        instance, is_done = task.frame.instance, task.output is not None
        is_input = task.given is not None and takes_turn_input(instance, task.frame.scope, task.node)
        for key, deliver, test in hidden_writes(instance, task.node) if is_done or is_input else ():
            ports: Ports = {0: task.output} if is_done else task.given or {}
            if deliver is not None:
                value, ports = unwrap(ports), {}
                with suppress(PathError):
                    deliver(value, ports)
            for secret in ports.values():
                place = _place_in(task.frame, task.node, secret, [key] if is_done else [])
                if test is None or not is_done or place.key[0] != NOT_IN_STATE:
                    self._learn_all(place, secret, _SHORTEST_ANSWER if is_input else SHORTEST_SECRET)

    def _known_place(self, secret: object) -> Withheld | None:
        return self._places.get(secret) if isinstance(secret, str | bytes) else None

    def _withhold_port(self, path: NodePath, port: Port, place: Withheld) -> None:
        self._ports.setdefault(path, {})[port] = self._tracker.freeze(place)
        self.are_known = True

    def _note(self, state: BaseModel, path: NodePath, node: NodePlan, reads: dict[str, object] | None) -> None:
        hidden = hidden_names(state.__class__)
        for key, deliver in node.reads:
            value = (reads or vars(state)).get(key)
            if value is None:  # It may be an extra key or a private attribute.
                value = (state.__pydantic_extra__ or {}).get(key, (state.__pydantic_private__ or {}).get(key))
            if key in hidden:
                ports = Ports()
                with suppress(PathError):
                    deliver(value, ports)
                mark = self._tracker.freeze(Withheld(path[:-1], (key,)))
                self._reads.setdefault(path, {})[key] = mark
                self._ports.setdefault(path, {}).update(dict.fromkeys(ports, mark))
                self.are_known = True
            if key in hidden or hasattr(type(value), "__pydantic_fields__"):
                for steps, secret in _secrets_in(value, (key,), key in hidden):
                    self._learn(Withheld(path[:-1], steps), secret)
            for source, term in node.read_parts:
                for port, steps, secret in _taken(value, term, is_hidden=key in hidden) if source == key else ():
                    place = Withheld(path[:-1], (key, *steps))
                    self._learn_all(place, secret)
                    if key not in hidden:
                        self._withhold_port(path, port, place)

    def withheld_from(self, version: Version) -> Version:
        """The version as a store may have it."""
        entries = {
            slot: self.slot(Slot(slot), entry) if type(entry) is Frozen else entry
            for slot, entry in version.entries.items()
        }
        parts = version.named_entries.copy()
        if "input" in parts:
            parts["input"] = _replaced(parts["input"], self._ports.get(stored.path_of(version), {}))
        for name in parts.keys() & {"input", "output"}:
            if name == "input" and parts[name].shape == "dict":  # Its ports stay, even if together they are a secret.
                ports = {port: part.piece for port, part in parts[name].by_key().items()}
                clean = {port: new for port, part in ports.items() if (new := self._without(part)) is not part}
                parts[name] = _replaced(parts[name], clean)
            else:
                parts[name] = Frozen.of(self._without(parts[name].piece))
        place = version.number, version.parent, version.branch
        return Version(*place, version.cause, version.time, entries, version.meta, parts)

    def slot(self, slot: Slot, frozen: Frozen) -> Frozen:
        """What a node writes to an ordinary state key is stored, whatever it is."""
        if slot.kind == "task" and (keys := self._reads.get(slot.address.path)):
            record = frozen.by_key()
            frozen = _replaced(frozen, {"reads": _replaced(record["reads"], keys)} if "reads" in record else {})
        if slot.kind not in ("task", "turn"):
            return frozen
        clean = self._without(frozen)
        # These are the engine's own words and names, which a setting may happen to equal.
        if slot.kind == "turn" and clean.shape == "tuple":
            return Frozen("tuple", tuple, [frozen.parts()[0], *clean.parts()[1:]])
        names = {key: part.piece for key, part in frozen.by_key().items()}
        return _replaced(clean, {key: names[key] for key in names.keys() & {"stage", "via"}})

    def _learn_all(self, place: Withheld, secret: object, shortest: int = SHORTEST_SECRET) -> None:
        for steps, part in _secrets_in(secret, (), is_hidden=True):
            self._learn(place._replace(key=(*place.key, *steps)), part, shortest)

    def _learn(self, place: Withheld, secret: object, shortest: int = SHORTEST_SECRET) -> None:
        if isinstance(secret, str | bytes):
            earlier = self._places.get(secret)
            if len(secret) < shortest or (earlier and (earlier.key[0] != NOT_IN_STATE or place.key[0] == NOT_IN_STATE)):
                return
            self._places[secret] = place
            self._texts[secret] = self._tracker.freeze(place)
        else:
            known = self._objects.get(place, (None,))[0]
            frozen = self._tracker.freeze(secret, known)
            if frozen is known or frozen.shape == "scalar" or (frozen.cls in _CARRIERS and not frozen.count):
                return
            self._objects[place] = frozen, self._tracker.freeze(place)
        self.are_known = True
        self._clean.clear()

    def _without(self, piece: FrozenPart, *, has_links: bool = False) -> FrozenPart:
        """Links count the containers before them, so none may be taken from among those."""
        if type(piece) is not Frozen:
            return self._texts.get(piece, piece) if type(piece) in (str, bytes) else piece
        if piece.shape == "text":
            return self._texts.get(piece.scalar, piece)
        if piece in self._clean:
            return piece
        for secret, mark in reversed(self._objects.values()):
            if same_piece(piece, secret) and not (has_links and piece.length):
                return mark
        if piece.cls not in _CARRIERS or piece.shape in ("live", "pickled"):
            return piece
        # Of a long list that was clean a step ago, only the new items need a look.
        is_continued = piece.base is not None and piece.base in self._clean
        new = [part for _, _, items in piece.splices for part in items] if is_continued else piece.parts()
        has_links = has_links or piece.shape == "graph"
        cleaned = {id(part): clean for part in new if (clean := self._without(part, has_links=has_links)) is not part}
        if not cleaned:
            self._clean[piece] = None
            return piece
        parts = [cleaned.get(id(part), part) for part in piece.parts()]
        if piece.shape == "dict":  # A name that equals a setting is no secret.
            parts[::2] = piece.parts()[::2]
        return Frozen(piece.shape, piece.cls, parts, piece.detail)


def takes_turn_input(instance: Instance, scope: Address, node: NodePlan) -> bool:
    return node.is_break or (scope == ROOT and node.name == instance.schema.plan.graph.start)


def hidden_writes(instance: Instance, node: NodePlan) -> list[WritePlan]:
    return [write for write in node.writes if write.key in hidden_names(instance.state_class)]


def part_at(value: object, steps: Steps) -> object:
    """None if there is no such part."""
    for step in steps:
        value = _parts(value).get(step) if isinstance(value, BaseModel) else _child(value, step)
    return value


def with_secrets(value: Any, read: Callable[[Withheld], object], seen: set[int]) -> Any:
    """A value that was just thawed, with `read(withheld)` for each `Withheld` in it. It is changed in place."""
    outermost = [value]
    # A stack of our own, since a value may be deeper than Python's.
    walks = [_put_secrets_into(outermost, read, seen)]
    while walks:
        if (inner := next(walks[-1], None)) is None:
            walks.pop()
        else:
            walks.append(_put_secrets_into(inner, read, seen))
    return outermost[0]


def _put_secrets_into(container: Any, read: Callable[[Withheld], object], seen: set[int]) -> Iterator[Any]:
    """Yields each list or dict inside, which is to be dealt with before this goes on."""
    for key, item in list(container.items() if type(container) is dict else enumerate(container)):
        if type(item) is Withheld:
            container[key] = read(item)
        elif type(item) is tuple:
            yield (items := list(item))
            if not all(map(is_, items, item)):
                container[key] = tuple(items)
        elif type(item) in _CARRIERS and id(item) not in seen:
            seen.add(id(item))
            yield item


def _parts(value: object) -> Mapping[Any, object]:
    if isinstance(value, BaseModel):
        fields, _, extras, private = model_tables(value)
        return {**fields, **(extras or {}), **(private or {})}
    return value if type(value) is dict else {}


def _child(value: object, key: str | int) -> Any:
    """What an edge's path finds under this key, or None."""
    try:
        return compile_path((PathStep(key),))(value)
    except Exception:  # It may be the user's own property. The step that needs the value reports that.
        return None


def _taken(value: object, term: Term, *, is_hidden: bool = False) -> Iterator[tuple[Port, Steps, object]]:
    """The secrets that one term of an edge takes out of a value, each with its port and the way to it."""
    path = (*term.path, PathStep(SPREAD)) if term.port == SPREAD else term.path
    for steps, secret in _along(path, value, (), is_hidden):
        yield steps[-1] if term.port == SPREAD and steps else term.port, steps, secret


def _along(path: ValuePath, value: Any, steps: Steps, is_hidden: bool) -> Iterator[tuple[Steps, object]]:
    if not path or value is None:
        if is_hidden and value is not None:
            yield steps, value
        return
    (key, each), rest, hidden = path[0], path[1:], hidden_names(value.__class__)
    if each:
        items = value if key == SELF else _child(value, key)
        steps = steps if key == SELF else (*steps, key)
        # Going through an iterator would use it up.
        for index, item in enumerate(items if isinstance(items, Collection) else ()):
            yield from _along(rest, item, (*steps, index), is_hidden or key in hidden)
    elif key == SELF or (key == SPREAD and rest and rest[0].key != SPREAD):
        yield from _along(rest, value, steps, is_hidden)
    elif key == SPREAD:
        for name, part in _parts(value).items() if hidden else ():
            if name in hidden and not name.startswith("_"):
                yield (*steps, name), part
    elif rest or is_hidden or key in hidden:
        yield from _along(rest, _child(value, key), (*steps, key), is_hidden or key in hidden)


def _place_in(frame: Frame, node: NodePlan, secret: object, keys: Iterable[str]) -> Withheld:
    """Where, under these keys of the frame's state, resuming can read again a secret that came from a node."""
    state = frame.instance.state
    values, hidden = _parts(state), hidden_names(state.__class__)
    kept = (each for key in keys for each in _hidden_within(values.get(key), (key,), is_hidden=key in hidden))
    steps = next((steps for steps, value in kept if value is secret), (NOT_IN_STATE, node.name))
    return Withheld(frame.scope.path, steps)


def _hidden_within(value: Any, steps: Steps, *, is_hidden: bool = False) -> Iterator[tuple[Steps, object]]:
    """All that is in an excluded field or a private attribute. It goes through lists too, which is slow."""
    if is_hidden:
        yield steps, value
    if len(steps) <= _DEEPEST:
        hidden = hidden_names(value.__class__)
        for key, part in enumerate(value) if isinstance(value, list | tuple) else _parts(value).items():
            if type(key) in (str, int) and (is_hidden or key in hidden or _may_hold_models(part)):
                yield from _hidden_within(part, (*steps, key), is_hidden=is_hidden or key in hidden)


def _may_hold_models(value: object) -> bool:
    return not PLAIN.issuperset(map(type, value.values())) if type(value) is dict else type(value) not in PLAIN


def _secrets_in(value: Any, steps: Steps, is_hidden: bool) -> Iterator[tuple[Steps, object]]:
    if is_hidden:
        yield steps, value
    parts, hidden = _parts(value), hidden_names(value.__class__)
    if len(steps) < _DEEPEST and (isinstance(value, BaseModel) or len(parts) <= _MOST_SETTINGS):
        for name, part in parts.items():
            if type(name) is str and (is_hidden or name in hidden or isinstance(part, BaseModel)):
                yield from _secrets_in(part, (*steps, name), is_hidden or name in hidden)


def _replaced(record: Frozen, new: Mapping[Any, FrozenPart]) -> Frozen:
    """The record of a dict, with other values under some keys."""
    if not new or record.shape != "dict":
        return record
    parts = list(record.parts())
    parts[1::2] = [new.get(key, part) for key, part in zip(parts[::2], parts[1::2], strict=True)]
    return Frozen("dict", dict, parts)
