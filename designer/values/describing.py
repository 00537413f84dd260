"""Digests of functions and of what they were set up with, the same in any process and after a cell is run again.

Settings, such as a prompt, are told apart from code. Whatever a function itself changes, such as a counter or a cache,
is neither. An object of ours says what its settings are with a method `_settings_`.
"""

import dis
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum
from functools import lru_cache, partial
from hashlib import sha256
from itertools import pairwise
from re import Pattern, fullmatch, search
from string import Template
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, get_args, get_origin
from uuid import UUID

import jinja2
from pydantic import BaseModel

from designer.keys import KEY_NAME, suspects
from designer.values.code import attributes, essence
from designer.values.fitting import is_empty
from designer.values.frozen import Frozen, FrozenPart
from designer.values.functions import bound_values, defaults_of
from designer.values.handles import is_library_class, is_library_module
from designer.values.shapes import hidden_names, shape_of, take_apart
from designer.values.tracker import Tracker

_MUTATORS = {"append", "appendleft", "extend", "insert", "add", "update", "setdefault"}
_MUTATORS |= {"pop", "popleft", "popitem", "remove", "discard", "clear"}
_DEEPEST = 40
_LONG = 100
_EPOCH_2020 = 1_577_836_800


class Description(NamedTuple):
    whole: str
    """A digest of the code and the settings."""
    settings: str
    prompts: frozenset[str] = frozenset()
    """The settings that still count as such when some function merely refers to this value."""


def digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def data_digest(value: object) -> str:
    """Of all the data in a value, whatever the order of its sets and whichever module has its classes."""
    return _piece_digest(Tracker().freeze(value).piece)


def _piece_digest(piece: FrozenPart) -> str:
    if type(piece) is not Frozen:
        return digest(_scalar_text(piece))
    if piece.shape == "text":
        return digest(piece.scalar)
    if piece.shape in ("held", "live"):
        return digest(_name(piece.detail))
    parts = piece.parts()
    if piece.shape == "model":
        private = getattr(piece.cls, "__private_attributes__", ())
        parts = [part for at, part in enumerate(parts) if parts[at - at % 2] not in private]
    digests = [*map(_piece_digest, parts)]
    detail = None if piece.shape in ("model", "dict") else piece.detail
    return digest(piece.type_name, detail, sorted(digests) if piece.shape == "set" else digests)


class Describer:
    """It remembers what it has described, so make a new one whenever something may have changed."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, Description]] = {}
        self._depth = 0

    def describe(self, value: object) -> Description:
        if shape_of(type(value)) == "scalar":
            return _plain(_scalar_text(value))
        if id(value) not in self._known:
            self._known[id(value)] = value, _plain(_name(value))  # What a cycle finds.
            if self._depth < _DEEPEST:
                self._depth += 1
                self._known[id(value)] = value, self._describe(value)
                self._depth -= 1
        return self._known[id(value)][1]

    def describe_override(self, func: object) -> Description:
        """A lambda has no name to be known by, so its code is a setting. So are the numbers in a closure."""
        described = self.describe(func)
        if type(func) is not FunctionType:
            return described
        bound = self._user_of("", _changed_names(func.__code__), [(bound_values(func), _is_scalar)])
        code = essence(func.__code__) if func.__name__ == "<lambda>" else None
        return described._replace(settings=digest(described.settings, bound.settings, code))

    def _describe(self, value: Any) -> Description:
        cls: Any = type(value)
        shape = shape_of(cls)
        if hasattr(cls, "_settings_"):
            return self._of_ours(value._settings_())
        if cls is FunctionType:
            return self._function(value)
        if cls is MethodType:
            return self._joined("method", [value.__func__, value.__self__])
        if isinstance(value, partial):
            return self._partial(value)
        if get_origin(value) is not None:
            return self._joined(_name(get_origin(value)), get_args(value))
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, BaseModel):
            described = self._mapping(_fields(value))
            return described._replace(whole=digest(described.whole, self.describe(cls).whole))
        if isinstance(value, str | Template):
            return _plain(getattr(value, "template", None) or str(value))
        if isinstance(value, jinja2.Template):  # It keeps its text only as the constants of a function.
            return self._of_ours({"template": essence(value.root_render_func.__code__)})
        if cls in (list, tuple, dict) and len(value) > _LONG:
            with suppress(TypeError, ValueError):  # A data set is far quicker to take as JSON.
                return _plain(json.dumps(value, sort_keys=True))
        if shape == "dict":
            return self._mapping(value)
        if shape in ("list", "tuple", "set"):
            return self._joined(cls.__name__, value, is_ordered=shape != "set")
        if hasattr(cls, "cache_info"):
            return self.describe(value.__wrapped__)
        if shape == "object" and not callable(value) and not _is_ours(cls):
            parts, changed = take_apart(value, shape)[0], _changed_by_methods(cls)
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return self._joined("object", [cls, {name: part for name, part in pairs if name not in changed}])
        if shape in ("object", "pickled") and (_is_ours(cls) or callable(value)) and not is_library_class(cls):
            return self._callable_object(value)
        if shape in ("held", "live"):
            return self._joined(_name(value), [getattr(value, "__self__", None)] if callable(value) else [])
        if Tracker().freeze(value).shape in ("pickled", "live"):  # Its inside is its own business.
            return _plain(_name(value))
        return _plain(data_digest(value))

    def _joined(self, kind: str, values: Iterable[object], *, is_ordered: bool = True) -> Description:
        parts = [*map(self.describe, list(values))]
        order: Callable[[list[str]], list[str]] = list if is_ordered else sorted
        whole, settings = order([part.whole for part in parts]), order([part.settings for part in parts])
        prompts = frozenset().union(*(part.prompts for part in parts))
        return Description(digest(kind, whole), digest(kind, settings), prompts)

    def _mapping(self, entries: Mapping[Any, object]) -> Description:
        pairs = [pair for pair in entries.items() if not (type(pair[0]) is str and KEY_NAME.fullmatch(pair[0]))]
        return self._joined("dict", pairs, is_ordered=False)

    def _of_ours(self, settings: Mapping[str, object]) -> Description:
        # Without those that are off, so that a later release may add some.
        given = {name: each for name, each in settings.items() if not is_empty(each) or type(each) in (int, float)}
        described = self._mapping(given)
        return described._replace(prompts=frozenset([described.settings]))

    def _function(self, func: FunctionType) -> Description:
        code, bound, module = func.__code__, bound_values(func), str(func.__globals__.get("__name__"))
        is_ours = module.startswith("designer.")
        if is_ours or is_library_module(module):
            # Perhaps a decorator's wrapper, around a function of the user's.
            wrapped = {name: each for name, each in bound.items() if callable(each)}
            return self._user_of(func.__name__, (), [(wrapped, _is_prose)], None if is_ours else essence(code))
        names = dict.fromkeys(each.argval for each in _instructions(code) if each.opname.startswith("LOAD_"))
        used = {name: func.__globals__[name] for name in _global_names(code) if name in func.__globals__}
        for owner in [each for each in (used | bound).values() if isinstance(each, ModuleType)]:
            if not is_library_module(owner.__name__):
                used |= {name: member for name, member in vars(owner).items() if name in names}
        # The defaults of a `def` are a part of its text. Those of a lambda stand for a closure.
        own = {} if func.__name__ == "<lambda>" else defaults_of(func)
        closed = {name: each for name, each in bound.items() if name not in own}
        variables, changed = [(used | own, _is_prose), (closed, _is_text)], _changed_names(code)
        described = self._user_of(func.__name__, changed, variables, essence(code))
        tables = [each for name, each in (used | bound).items() if name in changed and type(each) is dict]
        prompts = [each[key] for each in tables for key in _keys_only_read(code) if _is_prose(each.get(key))]
        return described._replace(whole=digest(described.whole, prompts)) if prompts else described

    def _partial(self, func: "partial[object]") -> Description:
        inner, code = self.describe(func.func), getattr(func.func, "__code__", None)
        names = dict(enumerate(code.co_varnames[: code.co_argcount] if code else ()))
        given = {names.get(at, str(at)): each for at, each in enumerate(func.args)} | func.keywords
        variables = [(given, _is_scalar), ({"": func.func}, _is_prose)]
        return self._user_of(inner.settings, _changed_names(code) if code else (), variables)

    def _callable_object(self, value: object) -> Description:
        cls, changed = type(value), _changed_by_methods(type(value))
        own = {name: each for name, each in attributes(value).items() if name not in changed}
        public = {name: each for name, each in own.items() if not name.startswith("_")}
        private = {name: each for name, each in own.items() if name not in public}
        if _is_ours(cls):
            return self._user_of(cls.__name__, (), [(private, _is_prose), ({"": _Settings(public)}, _is_prose)])
        return self._user_of(cls.__name__, (), [(public, _is_scalar), (private | {"": cls}, _is_prose)])

    def _class(self, cls: Any) -> Description:
        if _is_ours(cls) or is_library_module(cls.__module__):
            return _plain(cls.__name__)
        members = {name: each for base in reversed(_own_bases(cls)) for name, each in _members(base)}
        members |= {name: each.default for name, each in _model_fields(cls).items() if _is_prose(each.default)}
        members |= {each.name: each.value for each in cls if _is_prose(each.value)} if issubclass(cls, Enum) else {}
        code = self._user_of(cls.__name__, _changed_by_methods(cls), [(members, _is_prose)])
        # As the form of a model's reply, these are a part of the prompt.
        fields = [(name, each.annotation, each.description) for name, each in _model_fields(cls).items()]
        form = self.describe([cls.__doc__, fields] if fields else [*cls] if issubclass(cls, Enum) else None)
        return Description(digest(code.whole, form.whole), digest(code.settings, form.settings), code.prompts)

    def _user_of(
        self,
        name: str,
        changed: Iterable[str],
        variables: Iterable[tuple[Mapping[str, object], Callable[[object], bool]]],
        code: object = None,
    ) -> Description:
        """Something that uses variables. Each group of them comes with the test of which values are settings."""
        wholes, prompts = [], set[str]()
        for values, is_setting in variables:
            for variable in sorted(values.keys() - set(changed)):
                value = values[variable]
                if not KEY_NAME.fullmatch(variable):
                    described = self.describe(value)
                    wholes.append(described.whole)
                    prompts |= described.prompts
                    if is_setting(value) and not (_is_key(value) or _is_stamp(value)):
                        prompts.add(digest(variable * (is_setting is _is_scalar), described.settings))
        return Description(digest(name, code, wholes), digest(name, sorted(prompts)), frozenset(prompts))


class _Settings(NamedTuple):
    values: Mapping[str, object]

    def _settings_(self) -> Mapping[str, object]:
        return self.values


def _plain(text: object) -> Description:
    return Description(digest(text), digest(text))


def _name(value: object) -> str:
    is_named = isinstance(value, type | ModuleType) or (callable(value) and shape_of(type(value)) != "live")
    return str(getattr(value, "__name__", type(value).__name__)) if is_named else type(value).__name__


def _scalar_text(value: Any) -> object:
    if type(value) is str:
        return value
    if type(value) is bytes:
        return ["bytes", sha256(value).hexdigest()]
    if isinstance(value, Pattern):  # Its repr is cut short.
        return [value.pattern, value.flags]
    if isinstance(value, Enum):
        return [type(value).__name__, value.name]
    return [hex(value) if type(value) is int else repr(value)]


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("designer.")


def _is_scalar(value: object) -> bool:
    return shape_of(type(value)) == "scalar"


def _is_text(value: object) -> bool:
    return type(value) is str


def _is_prose(value: object) -> bool:
    """Several words are likely to be a prompt. One may be a path or an id, which differs in the next process."""
    return type(value) is str and search(r"[^\W\d][^\w\s]*\s+[^\w\s]*[^\W\d]", value) is not None


def _is_stamp(value: object) -> bool:
    """A random id or a reading of the clock, which is new each time that its cell is run."""
    if type(value) is str or type(value) is UUID:
        return fullmatch(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", str(value)) is not None
    if type(value) is float:
        return value > _EPOCH_2020 and not value.is_integer()
    return type(value) is datetime and value.microsecond != 0


def _is_key(value: object) -> bool:
    return type(value) is str and not _is_prose(value) and any(suspects(value))


def _model_fields(cls: type) -> Mapping[str, Any]:
    return getattr(cls, "__pydantic_fields__", {})


def _fields(model: BaseModel) -> dict[str, object]:
    """Without the defaults that are empty, or that may differ each time, such as an id."""
    values, specs = {**model.__dict__, **(model.__pydantic_extra__ or {})}, _model_fields(type(model))
    for name in specs.keys() & values.keys() - model.model_fields_set:
        if is_empty(values[name]) or (specs[name].default_factory and _is_scalar(values[name])):
            del values[name]
    wanted = specs.keys() | (model.__pydantic_extra__ or {}).keys()
    return {name: each for name, each in values.items() if name in wanted - hidden_names(type(model))}


def _own_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if not is_library_module(base.__module__)]


def _members(cls: type) -> Iterator[tuple[str, object]]:
    """The methods and constants of a class, without what libraries have put there."""
    for name, member in vars(cls).items():
        member = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        is_method = type(member) is FunctionType and not name.startswith("__annotate")  # Python 3.14 adds that one.
        if is_method or (not name.startswith("_") and _is_scalar(member)):
            yield name, member


def _changed_by_methods(cls: type) -> set[str]:
    members = [member for base in _own_bases(cls) for name, member in _members(base) if not name.endswith("init__")]
    return {name for each in members if type(each) is FunctionType for name in _changed_names(each.__code__)}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for each in dis.get_instructions(code):
        if isinstance(each.argval, CodeType):
            yield from _instructions(each.argval)
        elif each.opname != "EXTENDED_ARG":
            yield each if isinstance(each.argval, str) and "CONST" not in each.opname else each._replace(argval=None)


def _global_names(code: CodeType) -> list[str]:
    return [each.argval for each in _instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]


def _keys_only_read(code: CodeType) -> list[str]:
    """The texts that the code uses for nothing but ``table["key"]`` or ``table.get("key")``."""
    read, other = set[str](), set[object]()
    steps = [None, *dis.get_instructions(code), None]
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        if step is None or step.opcode not in dis.hasconst:
            continue
        is_subscript = after is not None and (after.opname == "BINARY_SUBSCR" or after.argrepr == "[]")
        if type(step.argval) is str and (is_subscript or (before is not None and before.argval == "get")):
            read.add(step.argval)
        elif type(step.argval) is str:
            other.add(step.argval)
    # The keywords of a call such as `update(last=...)` are a tuple.
    other.update(name for each in code.co_consts if type(each) is tuple for name in each)
    for inner in [each for each in code.co_consts if type(each) is CodeType]:
        inner_read = _keys_only_read(inner)
        read.update(inner_read)
        other.update(each for each in inner.co_consts if type(each) is str and each not in inner_read)
    return sorted(read - other)


@lru_cache(maxsize=1024)
def _changed_names(code: CodeType) -> frozenset[str]:
    """The variables and attributes that the code assigns, or changes as in ``seen.add(x)`` and ``seen[x] = 1``."""
    steps = [*_instructions(code)]

    def start(step: dis.Instruction) -> object:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    targets = {start(step) for step in steps if step.opname in ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_ATTR")}
    changed = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")}
    for step, following in pairwise(steps):
        is_method = following.opname in ("LOAD_METHOD", "LOAD_ATTR") and following.argval in _MUTATORS
        if step.opname.startswith("LOAD_") and (is_method or start(step) in targets):
            changed.add(step.argval)
    return frozenset(changed - {None})
