"""Edits to the state's pydantic class. They need no graph in the text."""

import ast
from collections.abc import Iterator

from pydantic import BaseModel

from designer.errors import choices
from designer.source.calls import Code, fingerprint, literal
from designer.source.document import Function, ParsedText
from designer.source.edits import AddField, AddStateClass, RemoveField, UpdateField
from designer.source.errors import EditError
from designer.source.names import BoundNames, dotted
from designer.source.state_class import (
    APPEND,
    StateClass,
    StateField,
    annotated_parts,
    default_argument,
    field_call,
    last_name,
    read_class,
)
from designer.source.text import Replacement
from designer.source.writing import statements
from designer.source.writing.brackets import Brackets
from designer.source.writing.draft import Draft
from designer.source.writing.literals import identifier, replace_expression, replace_string
from designer.source.writing.settings import define_before_graph, unused_name

_NOT_LISTS = ("str", "int", "float", "bool", "bytes", "dict", "set", "tuple")
_NAMING_DECORATORS = ("field_validator", "field_serializer", "validator")


def add_state_class(draft: Draft, edit: AddStateClass) -> None:
    name = unused_name(draft, edit.name, "a class")
    lines = [
        f"class {name}({draft.need('BaseModelExtra' if edit.any_key else 'BaseModel')}):",
        f"{draft.style.indent}pass",
    ]
    draft.write([define_before_graph(draft, lines)])
    draft.write_imports(_class(draft, name).statement)


def add_field(draft: Draft, edit: AddField) -> None:
    cls = _class(draft, edit.cls)
    _require_free(draft, cls, edit.name)
    kind = _type(draft, edit.type or ("list" if edit.append else "str"))
    default = draft.expression(edit.default, "a default")
    if edit.append:
        _require_list(edit.name, kind.node)
    annotation = f"{draft.need('Annotated')}[{kind}, {APPEND}]" if edit.append else kind.text
    line = f"{edit.name}: {annotation} = {default}" if default else f"{edit.name}: {annotation}"
    body = cls.statement.body
    position = body.index(cls.fields[-1].statement) + 1 if cls.fields else 0
    position += any(isinstance(each, ast.Expr) for each in body[position : position + 1])  # Past a docstring.
    draft.write([statements.insert(draft.document, body, body[position - 1] if position else None, [line])])
    _finish(draft, cls, new=edit.name)


def update_field(draft: Draft, edit: UpdateField) -> None:
    before, old = _class(draft, edit.cls), _field(draft, edit.cls, edit.name)
    if edit.type not in (None, old.type):
        kind = _type(draft, edit.type).text
        draft.write([Replacement(*draft.document.span(annotated_parts(old.statement.annotation)[0]), kind)])
    if edit.append not in (None, old.append):
        field = _field(draft, edit.cls, edit.name)
        draft.write(_append_added(draft, field) if edit.append else _append_removed(draft.document, field))
    if edit.default not in (None, old.default or ""):
        default = draft.expression(edit.default, "a default")
        draft.write(_default_changes(draft.document, _field(draft, edit.cls, edit.name).statement, default))
    new = _field(draft, edit.cls, edit.name)
    if new.append:
        _require_list(edit.name, annotated_parts(new.statement.annotation)[0])
    if edit.to is not None and edit.to != edit.name:
        cls = _class(draft, edit.cls)
        _require_free(draft, cls, edit.to)
        draft.write(_rename_changes(draft.document, cls, new, edit.to))
    _finish(draft, before, old=edit.name, new=edit.to or edit.name)


def remove_field(draft: Draft, edit: RemoveField) -> None:
    cls, field = _class(draft, edit.cls), _field(draft, edit.cls, edit.name)
    for mention in _validator_strings(cls, edit.name):
        raise EditError(f"The validator on line {mention.lineno} names {edit.name!r}. Remove that first.")
    draft.write(statements.remove(draft.document, cls.statement.body, {field.statement}))
    _finish(draft, cls, old=edit.name)


def _finish(draft: Draft, before: StateClass, old: str | None = None, new: str | None = None) -> None:
    """Check that the field `new` has taken the place of `old`, and that the others read as they did."""
    after = _class(draft, before.name)
    kept = [fingerprint(field.statement) for field in before.fields if field.name != old]
    found = [fingerprint(field.statement) for field in after.fields if field.name != new]
    if kept != found or (new and len(found) == len(after.fields)):
        raise EditError(f"{new or old!r} cannot be written exactly as a field of {before.name}. Do it in the code.")
    draft.write_imports(after.statement)


def _class(draft: Draft, name: str) -> StateClass:
    found = read_class(draft.names, name)
    if found is None:
        classes = [each.name for each in draft.names.statements if isinstance(each, ast.ClassDef)]
        raise EditError(f"There is no class {name!r} in this text.{choices(name, classes, 'It')}")
    return found


def _field(draft: Draft, cls: str, name: str) -> StateField:
    fields = {field.name: field for field in _class(draft, cls).fields}
    if name not in fields:
        raise EditError(f"{cls} declares no field {name!r}.{choices(name, fields, 'It')}")
    return fields[name]


def _require_free(draft: Draft, cls: StateClass, name: str) -> None:
    if identifier(name, "a field").startswith("_") or (name.startswith("model_") and hasattr(BaseModel, name)):
        raise EditError(f"{name!r} cannot name a field, because pydantic keeps that name for itself.")
    if name in BoundNames(draft.document, None, cls.statement).own:
        raise EditError(f"{cls.name} already has {name!r}. Choose another name.")


def _type(draft: Draft, text: str | None) -> Code:
    kind = draft.expression(text, "a type")
    if kind is None:
        raise EditError("A field needs a type, such as str or list[str].")
    return kind


def _require_list(name: str, kind: ast.expr | None) -> None:
    base = dotted(kind.value if isinstance(kind, ast.Subscript) else kind)
    if base in _NOT_LISTS:
        raise EditError(f"Writes can append to {name!r} only if it is a list, and its type is {base}.")


def _append_added(draft: Draft, field: StateField) -> list[Replacement]:
    document, annotation = draft.document, field.statement.annotation
    _, *extras = annotated_parts(annotation)
    for extra in extras:
        if isinstance(extra, ast.Name | ast.Attribute | ast.Lambda):
            raise EditError(f"{field.name!r} already has the setter {document.source(extra)}. Remove it in the code.")
    if extras:
        return [Replacement(document.end(extras[-1]), document.end(extras[-1]), f", {APPEND}")]
    start, end = document.span(annotation)
    return [Replacement(start, start, f"{draft.need('Annotated')}["), Replacement(end, end, f", {APPEND}]")]


def _append_removed(document: ParsedText, field: StateField) -> list[Replacement]:
    annotation = field.statement.annotation
    parts = annotated_parts(annotation)
    if len(parts) == 2:
        return [Replacement(*document.span(annotation), document.source(parts[0]))]
    index = next(index for index, part in enumerate(parts) if dotted(part) == APPEND)
    return [Replacement(document.end(parts[index - 1]), document.end(parts[index]))]


def _default_changes(document: ParsedText, field: ast.AnnAssign, default: Code | None) -> list[Replacement]:
    call = field_call(field.value)
    if call is None:
        end = document.end(field)
        if field.value is None:
            return [Replacement(end, end, f" = {default}" if default else "")]
        if default:
            return [replace_expression(document, field.value, default.text)]
        after_type = document.end(field.annotation)
        between = document.text[after_type : document.text.index("=", after_type)]
        return [Replacement(after_type + len(between.rstrip()), end)]
    given = default_argument(call)
    if given is None:
        return Brackets(document, call).insert(f"default={default}") if default else []
    if default is None:
        return Brackets(document, call).remove(given)
    if not isinstance(given, ast.keyword):
        return [Replacement(*document.span(given), default.text)]
    return [Replacement(*document.span(given.value), default.text if given.arg == "default" else _factory(default))]


def _factory(default: Code) -> str:
    match default.node:
        case ast.Call(callee, [], []) if name := dotted(callee):
            return name
    return f"lambda: {default}"


def _validator_strings(cls: StateClass, name: str) -> Iterator[ast.expr]:
    for method in cls.statement.body:
        for decorator in method.decorator_list if isinstance(method, Function) else ():
            if isinstance(decorator, ast.Call) and last_name(decorator.func) in _NAMING_DECORATORS:
                yield from (argument for argument in decorator.args if literal(argument) == name)


def _rename_changes(document: ParsedText, cls: StateClass, field: StateField, to: str) -> list[Replacement]:
    """The field itself, ``self.field`` in the class's methods, and the validators that name it."""
    changes = [Replacement(*document.span(field.statement.target), to)]
    for method in cls.statement.body:
        if isinstance(method, Function) and method.args.args:
            own = f"{method.args.args[0].arg}.{field.name}"
            uses = [node for node in ast.walk(method) if isinstance(node, ast.Attribute) and dotted(node) == own]
            for end in map(document.end, uses):
                if not document.text.endswith(field.name, 0, end):
                    raise EditError(f"A use of {field.name!r} in {method.name} cannot be located. Rename it by hand.")
                changes.append(Replacement(end - len(field.name), end, to))
    for string in _validator_strings(cls, field.name):
        changes += replace_string(document, string, to)
    return changes
