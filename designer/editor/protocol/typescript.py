"""Write the protocol's TypeScript types: ``python -m designer.editor.protocol.typescript FOLDER [--check]``."""

import ast
import inspect
import json
import pkgutil
import re
import sys
from collections import defaultdict
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from designer.editor import protocol
from designer.editor.protocol import PageEvent, PageRequest, Topic

_HEADER = "// Generated from designer/editor/protocol by `npm run types`. Do not edit.\n"
_SCALARS: dict[object, str] = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    None: "null",
    NoneType: "null",
    object: "unknown",
}


def _area(module: str) -> str:
    """The file that a module's types go to: its name under the protocol, or else the package that holds it."""
    return next((part for part in module.split(".") if part not in ("designer", "editor", "protocol")), "core")


def _comment(text: str | None, indent: str = "") -> str:
    summary = " ".join((text or "").split("\n\n")[0].split()).replace("*/", "* /")
    return f"{indent}/** {summary} */\n" if summary else ""


@cache
def _field_docs(module: str) -> dict[tuple[str, str], str]:
    """By class and field. pydantic's `use_attribute_docstrings` would add two seconds to each kernel's first editor."""
    docs = {}
    for model in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(model, ast.ClassDef):
            for statements in pairwise(model.body):
                match statements:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        docs[model.name, field] = inspect.cleandoc(text)
    return docs


class _Writer:
    def __init__(self) -> None:
        self.models: dict[str, type] = {}
        self.declarations: dict[str, dict[str, str]] = defaultdict(dict)
        self.tables: dict[str, list[str]] = {"Requests": [], "Topics": [], "Events": []}
        # The browser may leave out a field with a default. What the kernel sends is always complete.
        self.inbound = False

    def type_of(self, annotation: object) -> str:
        origin, args = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self.type_of(args[0])
        if origin is Literal:
            return " | ".join(map(json.dumps, args))
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(map(self.type_of, args)))
        if origin is tuple and args[-1] is not ...:
            return f"[{', '.join(map(self.type_of, args))}]"
        if origin in (list, tuple):
            item = self.type_of(args[0])
            return f"({item})[]" if "|" in item else f"{item}[]"
        if origin is dict:
            return f"Record<string, {self.type_of(args[1])}>"
        if annotation in _SCALARS:
            return _SCALARS[annotation]
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return self.declare(annotation)
        raise TypeError(f"{annotation!r} has no TypeScript form.")

    def declare(self, model: type[BaseModel]) -> str:
        name = model.__name__
        if name in self.models:
            if self.models[name] is not model:
                raise TypeError(f"{model.__module__} and {self.models[name].__module__} both send a {name}.")
            return name
        self.models[name] = model
        body = ""
        model.model_rebuild()
        base = next((each for each in model.__bases__ if getattr(each, "model_fields", None)), None)
        for field, info in model.model_fields.items():
            if base and field not in inspect.get_annotations(model):
                continue
            annotation = info.annotation
            is_tag = get_origin(annotation) is Literal and len(get_args(annotation)) == 1
            mark = "?" if self.inbound and not info.is_required() and not is_tag else ""
            doc = _field_docs(model.__module__).get((name, field))
            body += f"{_comment(doc, '  ')}  {field}{mark}: {self.type_of(annotation)};\n"
        parent = f" extends {self.declare(base)}" if base else ""
        shape = f"interface {name}{parent} {{\n{body}}}" if body or base else f"type {name} = Record<string, never>;"
        self.declarations[_area(model.__module__)][name] = f"{_comment(model.__doc__)}export {shape}\n"
        return name

    def add(self, module: ModuleType) -> None:
        """Declare a module's models, and enter its messages in the tables."""
        models = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, BaseModel))
        own = [
            e for e in models if e.__module__ == module.__name__ and not e.__subclasses__() and "[" not in e.__name__
        ]
        for model in own:
            name = model.__name__
            if issubclass(model, PageRequest):
                self.inbound = True
                self.declare(model)
                self.inbound = False
                self.tables["Requests"].append(f"{name}: [{name}, {self.type_of(_reply_of(model))}]")
            elif issubclass(model, Topic | PageEvent) and model not in (Topic, PageEvent):
                self.tables["Topics" if issubclass(model, Topic) else "Events"].append(f"{name}: {self.declare(model)}")

    def files(self) -> dict[str, str]:
        for kind, rows in self.tables.items():
            body = "".join(f"  {row};\n" for row in rows)
            self.declarations["messages"][kind] = f"export interface {kind} {{\n{body}}}\n"
        homes = {name: area for area, declared in self.declarations.items() for name in declared}
        files = {}
        for area, declared in self.declarations.items():
            body = "\n".join(text for _, text in sorted(declared.items()))
            words = set(re.findall(r"\w+", re.sub(r'/\*\*.*\*/|"[^"]*"', "", body)))
            foreign = sorted(name for name in words & homes.keys() if homes[name] != area)
            imports = f'import type {{ {", ".join(foreign)} }} from "./index";\n' if foreign else ""
            files[f"{area}.ts"] = f"{_HEADER}{imports}\n{body}"
        index = "".join(f'export type * from "./{area}";\n' for area in sorted(self.declarations))
        return {**files, "index.ts": f"{_HEADER}\n{index}"}


def _reply_of(request: type[BaseModel]) -> object:
    for base in request.__mro__:
        generic = getattr(base, "__pydantic_generic_metadata__", {})
        if generic.get("origin") is PageRequest:
            return generic["args"][0]
    raise TypeError(f"{request.__name__} must say what it replies: PageRequest[None], PageRequest[SomeModel].")


def generate() -> dict[str, str]:
    """The text of each file, by name."""
    writer = _Writer()
    writer.add(protocol)
    for found in pkgutil.iter_modules(protocol.__path__):
        if found.name != "typescript":
            writer.add(import_module(f"{protocol.__name__}.{found.name}"))
    return writer.files()


def main(folder: Path, check: bool) -> None:
    wanted = generate()
    present = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.ts")}
    if check and present != wanted:
        sys.exit(f"The types in {folder} no longer match designer/editor/protocol. Run `npm run types` in js/.")
    for name in present.keys() - wanted.keys():
        (folder / name).unlink()
    for name, text in wanted.items() - present.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--check" in sys.argv)
