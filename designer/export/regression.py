"""A pytest file from a run: the models' replies and the people's answers are replayed, and all else really runs."""

import re
from collections import defaultdict

from designer.debug import Debugger
from designer.errors import ExportError
from designer.export.code.imports import is_standard
from designer.export.literals import LiteralWriter
from designer.export.live import defining_file, keys_given_in_code, live_script
from designer.export.masking import keys_in, lookalikes, masked
from designer.export.python import TEMPLATES, Exported, module_name, to_module
from designer.export.recorded import RecordedRun
from designer.host import current_host


def to_pytest(debugger: Debugger, module: str | None = None, graph: str | None = None) -> Exported:
    """Write the debugger's current branch as a pytest file, which replays the model's replies and needs no key.

    The test imports the variable `graph` from `module`. By default that is the graph's own file, or else the module
    that `to_module` gives.
    """
    run = RecordedRun(debugger)
    built, warnings = debugger.schema.graph, []
    file = defining_file(built)
    variable = graph or live_script(built)[1]
    if not variable.isidentifier() or not all(map(str.isidentifier, (module or "module").split("."))):
        raise ExportError(f"{built.name!r} cannot be imported by that name. Say how: to_pytest(run, module=, graph=).")
    defined, name = None, module_name(built)
    if module is None and file is not None and file.stem.isidentifier():
        module = file.stem
    elif module is None:
        exported = to_module(debugger.schema)
        module = name = exported.filename.removesuffix(".py")
        defined = exported.text
        warnings.append(f"It imports {module}.py. Export the Python module too, and keep the two side by side.")

    path = run.writer.write(sorted(run.path) if run.is_parallel else run.path, 4, 23)
    model_calls = run.writer.write(run.model_calls) if run.model_calls else ""
    typed = run.writer.write(run.typed) if run.typed else ""
    imports, own_imports = _imports(run.writer, module, variable, defined)
    given = "\n".join([model_calls, typed, *(move.code for move in run.moves)])
    checks = "\n".join(f"{each.subject} == {each.value}" for each in run.expected)
    keys = keys_in(f"{given}\n{checks}", current_host().namespace, keys_given_in_code(built))
    # A key that the test does not give comes from the user's code, and will not equal its mask.
    with_own_key = [each for each in run.expected if any(key in each.value and key not in given for key in keys)]
    text = TEMPLATES.get_template("test.py.j2").render(
        name=name,
        variable=variable,
        imports=imports,
        own_imports=own_imports,
        model_calls=masked(model_calls, keys),
        typed=masked(typed, keys),
        moves=[move._replace(code=masked(move.code, keys)) for move in run.moves],
        is_parallel=run.is_parallel,
        path=path,
        expected=[each._replace(value=masked(each.value, keys)) for each in run.expected if each not in with_own_key],
    )
    if keys:
        warnings.append("Each key in the run's data is replaced. If your code needs the real one, the test will fail.")
    if lookalikes(text):
        warnings.append("The run's data holds a long id that could be a key. Look before you share the file.")
    left_out = [*run.not_compared, *(f"the check of {each.title}, which holds a key" for each in with_own_key)]
    return Exported(text, f"test_{name}.py", warnings + run.warnings, left_out)


def _imports(writer: LiteralWriter, module: str, variable: str, defined: str | None) -> tuple[str, list[str]]:
    """Those that go on top, and those that may run the user's code.

    `defined` is the text of the module, if it is yet to be exported from a notebook.
    """
    names: dict[str, set[str]] = defaultdict(set, {"designer.chat": {"offline"}, module: {variable}})
    for cls in writer.classes:
        is_own = cls.__module__ == "__main__"
        if is_own and defined is not None and not re.search(rf"^class {cls.__name__}\b", defined, re.MULTILINE):
            raise ExportError(f"The run holds a {cls.__name__}, a class that the graph's own code does not use.")
        names[module if is_own else cls.__module__].add(cls.__name__)
    lines = {name: f"from {name} import {', '.join(sorted(members))}" for name, members in sorted(names.items())}
    standard = [f"import {name}" for name in sorted(writer.modules)]
    standard += [lines.pop(name) for name in list(lines) if is_standard(name)]
    ours = [lines.pop(name) for name in list(lines) if name.partition(".")[0] == "designer"]
    return "\n\n".join("\n".join(group) for group in (standard, ours) if group), list(lines.values())
