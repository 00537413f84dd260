"""Take a field's type and default as they were meant: plain words are text, and an unknown name is a slip."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import suppress

from designer.editor.workspace.buffers import Buffer
from designer.errors import did_you_mean, listing
from designer.source import AddField, EditError, UpdateField
from designer.source.calls import literal
from designer.source.document import Function, parse_python
from designer.source.module import Module
from designer.source.names import dotted, free_names
from designer.source.namespace import MISSING, attribute, is_a, look_up
from designer.source.state_class import annotated_parts, last_name, read_class
from designer.source.usage import names_in
from designer.source.writing.imports import HOMES
from designer.source.writing.style import Style


def as_meant(edit: AddField | UpdateField, text: str, home: Buffer) -> AddField | UpdateField:
    """`text` has the class, and `home` is where it is written."""
    module = Module(text, home.label, None)
    cls = read_class(module.names, edit.cls)
    old = next((field for field in cls.fields if field.name == edit.name), None) if cls else None
    kind = _parsed(edit.type or (old.type if old else "list" if edit.append else "str"))
    if edit.type:
        _require_defined(kind, f"the type of {edit.name!r}", module, home)
    if cls and (name := edit.name if isinstance(edit, AddField) else edit.to):
        _require_no_type_named(name, [kind, *(field.statement.annotation for field in cls.fields)])
    typed = (edit.default or "").strip()
    if not typed or kind is None:
        return edit
    options = list(_options(annotated_parts(_unquoted(kind))[0]))
    default = _parsed(typed)
    takes_text = any(each is str or isinstance(each, str) for each in options)
    if takes_text and not _is_code(default, options, module, home):
        default = ast.Constant(typed)
        edit = edit.model_copy(update={"default": Style(module.document, None).string(typed)})
    _require_defined(default, f"the default of {edit.name!r}", module, home)
    if isinstance(default, ast.Constant) and default.value not in (None, *options) and not {str, object} & {*options}:
        raise EditError(f"{edit.name!r} is one of {listing(options)}, so its default cannot be {default.value!r}.")
    return edit


def _parsed(text: str) -> ast.expr | None:
    with suppress(SyntaxError):
        match parse_python(text.strip()).body:
            case [ast.Expr(value)] if "#" not in text or not isinstance(value, ast.Name):
                return value
    return None


def _unquoted(kind: ast.expr) -> ast.expr:
    return (isinstance(text := literal(kind), str) and _parsed(text)) or kind


def _options(kind: ast.expr) -> Iterator[object]:
    """What a type allows: each value of a Literal, None, `str`, and `object` for any other type."""
    match kind := _unquoted(kind):
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (*_options(left), *_options(right))
        case ast.Subscript(base, inner) if last_name(base) in ("Optional", "Union", "Literal"):
            for part in inner.elts if isinstance(inner, ast.Tuple) else [inner]:
                is_value = last_name(base) == "Literal"
                yield from [part.value] if is_value and isinstance(part, ast.Constant) else _options(part)
        case ast.Constant(None):
            yield None
        case _:
            yield str if dotted(kind) == "str" else object


def _is_code(default: ast.expr | None, options: list[object], module: Module, home: Buffer) -> bool:
    """Whether what was typed for a field that takes text is Python for a value of it, and not the text itself."""
    if default is None or any(_undefined(default, module, home)):
        return False
    value = literal(default)
    if isinstance(default, ast.Constant) and (isinstance(value, str | None) or value in options):
        return True
    if name := dotted(default):
        owner, _, last = name.rpartition(".")
        if (live := look_up(name, home.namespace)) is not MISSING:
            return is_a(live, str) or (object in options and not callable(live))
        if (holder := look_up(owner, home.namespace)) is not MISSING:
            return attribute(holder, last) is not MISSING
        written = module.names.definitions(name)
        return not isinstance(written[-1].value, Function | ast.ClassDef) if written else bool(owner)
    makes_text = (ast.Call, ast.Subscript, ast.JoinedStr)
    return object in options or any(isinstance(x, makes_text) or isinstance(literal(x), str) for x in _parts(default))


def _parts(code: ast.expr) -> Iterator[ast.expr]:
    return (node for node in ast.walk(code) if isinstance(node, ast.expr))


def _undefined(code: ast.expr, module: Module, home: Buffer) -> Iterator[str]:
    for name in (each.id for each in free_names(code)):
        is_known = name in HOMES or module.names.definitions(name) or look_up(name, home.namespace) is not MISSING
        if not is_known and not (home.is_standalone and module.names.star_imports()):
            yield name


def _require_no_type_named(name: str, kinds: list[ast.expr | None]) -> None:
    """Inside the class, a field's default takes the place of a type of the same name."""
    if any(name in names_in(_unquoted(kind)) for kind in kinds if kind):
        raise EditError(
            f"A field named {name!r} would hide the type {name}, which its class uses. Choose another name."
        )


def _require_defined(code: ast.expr | None, role: str, module: Module, home: Buffer) -> None:
    """The class would stop at the name, and take every graph that uses it along."""
    for name in _undefined(code, module, home) if code else ():
        near = did_you_mean(name, [*module.names.own, *HOMES, *vars(builtins)])
        raise EditError(f"{name!r}, in {role}, is not defined.{near} Text goes in quotes.")
