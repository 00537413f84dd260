"""Check and store a value that the user gives for a key or a port while debugging."""

import inspect

from pydantic import BaseModel, ValidationError

from designer.engine.diagram import Diagram
from designer.engine.instance import Callee
from designer.engine.recording.slots import instances
from designer.engine.tasks import Task
from designer.errors import UsageError, choices
from designer.graph.mapping import Port
from designer.graph.ports import Ports
from designer.runs.address import Address
from designer.runs.step import Step
from designer.state.access import check_state_key
from designer.state.model import assign, copy_containers, stored_values
from designer.state.parts import adapter_for, validated
from designer.targets.engine.position import DiagramPosition
from designer.values.functions import annotation_of


def replace_state(diagram: Diagram, scope: Address, key: str, value: object) -> None:
    def replace(state: BaseModel) -> list[str]:
        assign(state, {key: copy_containers(validated(value, stored_values(state).get(key)))})
        return [key]

    instance = dict(instances(diagram, diagram.cursor)).get(scope)
    if instance is None:
        raise UsageError(
            f"The graph at {'.'.join(scope.path)!r} gets a new state for each call, and no call is under way."
        )
    check_state_key(instance.schema.built, instance.state, key)
    diagram.change_state(instance, replace)


def replace_input(position: DiagramPosition, port: Port, value: object) -> None:
    task, cursor = position.task, position.recorder.cursor
    if task is None or task.stage != "ready" or cursor is None:
        raise UsageError("No node is about to be called. Answer a break with answer(), or rewind first.")
    task.extra = (task.extra or {}) | {port: _checked(task, position.next_input or {}, port, value)}
    cursor.touch(task)
    position.recorder.sync("update")


def stand_in(func: object, step: Step, output: object) -> Callee:
    """What gives an edited output. A function that records its own output, as an agent's does, supplies it."""
    own = getattr(func, "_stand_in_", None) if inspect.isroutine(func) else None
    return Callee.of(own(step, output)) if own else Callee(lambda *args, **kwargs: output)


def _checked(task: Task, ports: Ports, port: Port, value: object) -> object:
    """The value, validated by the annotation of the parameter that the port feeds."""
    value = validated(value, ports.get(port))
    callee = task.frame.instance.callees[task.node.name]
    try:
        parameters = inspect.signature(callee.func).parameters
    except (TypeError, ValueError):
        return value
    if callee.is_nested or (port in task.node.for_each and task.batch is None):
        return value
    own = [each for each in parameters.values() if not (callee.context and each.name == callee.context.name)]
    named = {each.name: each for each in own if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    numbered = dict(enumerate(each for each in own if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)))
    parameter = numbered.get(port) if isinstance(port, int) else named.get(port)
    if parameter is None:
        rest = inspect.Parameter.VAR_POSITIONAL if isinstance(port, int) else inspect.Parameter.VAR_KEYWORD
        if port in ports or any(each.kind is rest for each in own):
            return value
        raise UsageError(f"{task.name!r} has no port {port!r}.{choices(port, dict.fromkeys([*ports, *named]), 'It')}")
    twins = [other for other in ports if other != port and parameter is (numbered | named).get(other)]
    if twins:
        raise UsageError(f"{task.name!r} gets {parameter.name!r} on port {twins[0]!r}. Edit that port.")
    try:
        return adapter_for(annotation_of(callee.func, parameter)).validate_python(value)
    except ValidationError as error:
        raise UsageError(f"Port {port!r} of {task.name!r} refused the value: {error.errors()[0]['msg']}.") from None
