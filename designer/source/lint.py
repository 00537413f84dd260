"""Problems that the language finds only while running, found ahead from names, signatures and the state's class.

Nothing is reported on a guess: where a signature or a class is unknown, its checks are skipped.
"""

import ast
from collections.abc import Iterator

from designer.dsl.condition import Condition
from designer.dsl.shaping import StructureJson, variables_of
from designer.errors import DesignerError, choices, did_you_mean
from designer.graph import Edge, Graph, Node, Problem
from designer.graph.checks import arrivals
from designer.graph.failures import passes_ports_on
from designer.graph.mapping import Port, named_ports, spreads
from designer.source.blocks import Block
from designer.source.calls import Code, is_data, language_call, literal
from designer.source.names import free_names, statements_in_scope
from designer.source.prompts import Fault, calling_faults, dropped_instructions, making_faults, no_model
from designer.source.reading import BlockReading
from designer.source.resolver import Forecast, Signature, Symbol
from designer.source.sites import Item, Link, links_of
from designer.source.symbols import Symbols
from designer.source.usage import usage_of

# Each suggestion compares a name with every other, so a text with very many faults gets only a few.
_MOST_SUGGESTIONS = 10


def lint(reading: BlockReading, blocks: list[Block], forecast: Forecast | None) -> list[Problem]:
    symbols, graph = Symbols(reading.names, reading.block, forecast), reading.graph
    problems = [*_undefined_language(reading, symbols), *_expressions(reading, symbols), *_state_keys(graph, symbols)]
    problems += [*_undefined_in_code(reading, symbols), *_conditions(graph, symbols), *_stray_calls(reading, blocks)]
    for node in graph.nodes.values():
        func = symbols.describe(node.func.node) if node.func else Symbol()
        if func.lacks_model:
            problems.append(Problem.about(node, *no_model(node.name, "Agent")))
        func = Symbol() if node.nested else func
        if func.prompt:
            problems += (Problem.about(node, *fault) for fault in making_faults(node.name, func.prompt))
        problems += dict.fromkeys(_ports(graph, node, func, complete=reading.complete))
    return problems


def replaced_prompts(reading: BlockReading) -> Iterator[Problem]:
    """These stop no run."""
    symbols, graph = Symbols(reading.names, reading.block, None), reading.graph
    links: list[Link] = [*graph.edges, *(each for each in graph.bindings if each.access == "read")]
    for link in links:
        ports = [*named_ports(link.mapping)]
        node = graph.nodes.get(link.target if isinstance(link, Edge) else link.node)
        if "messages" in ports and node and node.func and (prompt := symbols.describe(node.func.node).prompt):
            yield from (Problem.about(link, *fault) for fault in dropped_instructions(node.name, prompt, ports))


def _stray_calls(reading: BlockReading, blocks: list[Block]) -> Iterator[Problem]:
    """A V or E that has slipped out of its block. Inside a function it may be a helper's."""
    inside = {each for block in blocks for each in statements_in_scope(block.statement.body)}
    for statement in () if reading.block.function else reading.names.statements:
        if isinstance(statement, ast.Expr) and statement not in inside:
            call = language_call(statement.value, reading.names)
            if call and call.function in ("V", "E"):
                message = f"{call.function} is called outside a Define block."
                yield Problem("no-define", message, "Indent it under `with Define(...)`.", reading.locate(statement))


def _undefined_language(reading: BlockReading, symbols: Symbols) -> Iterator[Problem]:
    for call in {call.function: call for call in reversed(reading.calls)}.values():
        for name in free_names(call.node.func):
            if symbols.is_undefined(name):
                hint = f"Import {call.function} from designer."
                yield Problem("undefined-name", f"{name.id!r} is not defined.", hint, reading.locate(name))


def _uses(graph: Graph) -> list[tuple[Item | None, Code | None, str]]:
    uses: list[tuple[Item | None, Code | None, str]] = [(None, graph.state, "the state")]
    uses += [(node, node.func, f"the function of {node.name!r}") for node in graph.nodes.values()]
    for node in (each for each in graph.nodes.values() if each.fallback or each.retry_on):
        uses += [(node, getattr(node, each), f"the {each} of {node.name!r}") for each in ("fallback", "retry_on")]
    uses += [(edge, edge.on_error, "an on_error") for edge in graph.edges if edge.on_error]
    return uses + [(link, link.cond, "a condition") for link in links_of(graph) if link.cond]


def _expressions(reading: BlockReading, symbols: Symbols) -> Iterator[Problem]:
    graph, suggestions = reading.graph, _MOST_SUGGESTIONS
    for item, code, role in _uses(graph):
        if code is None or code.node is None:
            continue
        faults = []
        for name in _undefined(code.node, symbols):
            near = did_you_mean(name, reading.names.own) if suggestions > 0 else ""
            suggestions -= 1
            faults.append(
                ("undefined-name", f"{name!r}, in {role}, is not defined.", f"Define it above the graph.{near}")
            )
        symbol = symbols.describe(code.node)
        if not is_data(code.node) and not symbol.is_none:
            if item and symbol.is_callable is False:
                faults.append(("not-callable", f"{code}, {role}, is not callable.", "Give a function or a graph."))
            elif not item and symbol.is_model is False:
                faults.append(("bad-state", f"{code}, {role}, is not a pydantic class or model.", ""))
        faults += _refused_arguments(code.node, role, symbols)
        yield from (Problem.about(item, *fault) if item else Problem(*fault, graph.location) for fault in faults)


def _refused_arguments(expression: ast.expr, role: str, symbols: Symbols) -> Iterator[Fault]:
    """Our own helpers check the strings that they are given, so they are asked."""
    for call in ast.walk(expression) if isinstance(expression, ast.Call | ast.BinOp) else ():
        if not isinstance(call, ast.Call) or not call.args:
            continue
        strings = [value if isinstance(value := literal(each), str) else None for each in call.args]
        try:
            match symbols.imported_as(call.func):
                case "designer", "Condition":
                    named = (literal(each.value) for each in call.keywords if each.arg == "mapping")
                    mapping = next((each for each in (*strings[1:2], *named) if isinstance(each, str)), None)
                    Condition(strings[0] or bool, mapping)
                case "designer", "StructureJson":
                    StructureJson(*filter(None, strings))
                case "designer", "JsonRenderer":
                    variables_of(symbols.value_of(call.args[0]))
        except DesignerError as error:
            yield "bad-argument", f"{ast.unparse(call.func)}, in {role}, is given a bad argument.", str(error)


def _undefined_in_code(reading: BlockReading, symbols: Symbols) -> Iterator[Problem]:
    """In what the block computes: options, loops and calls of helpers. A branch may never be taken."""
    codes = (code for _, code, _ in _uses(reading.graph)) if reading.code else ()
    told = {node for code in codes if code and code.node for node in ast.walk(code.node)}
    header = [each for name, each in reading.block.call.arguments.items() if name != "state"]
    parts = [*header, *(each for each in reading.code if not isinstance(each, ast.If | ast.Try | ast.Match))]
    names = (name for part in parts for name, is_later in usage_of(part).reads if not is_later and name not in told)
    missing = {name.id: name for name in names if symbols.is_undefined(name) and not reading.names.export(name)}
    for name in missing.values():
        yield Problem(
            "undefined-name", f"{name.id!r} is not defined.", "Define it above the graph.", reading.locate(name)
        )


def _conditions(graph: Graph, symbols: Symbols) -> Iterator[Problem]:
    for link in links_of(graph):
        signature = symbols.describe(link.cond.node).signature if link.cond else None
        if signature is None or (signature.takes_context and not signature.parameters):
            continue
        takes_value = signature.more_by_position or any(each.by_position for each in signature.parameters)
        if not takes_value or any(_unfed(signature, {0: link})):
            message = f"The condition {link.cond_label!r} cannot be called with one value."
            hint = "It is given the node's output, and a Context if it asks."
            yield Problem.about(link, "bad-condition", message, hint)


def _undefined(node: ast.expr, symbols: Symbols) -> list[str]:
    if symbols.lacks_attribute(node):
        return [ast.unparse(node)]
    if isinstance(node, ast.Name):
        return [node.id] if symbols.is_undefined(node) else []
    missing = (name.id for name, is_later in usage_of(node).needs if symbols.is_undefined(name, used_later=is_later))
    return list(dict.fromkeys(missing))


def _state_keys(graph: Graph, symbols: Symbols) -> Iterator[Problem]:
    model = symbols.describe(graph.state.node) if graph.state else None
    if model is None or model.state_keys is None or model.allows_extra_keys:
        return
    public = sorted(key for key in model.state_keys if not key.startswith("_"))
    for binding in graph.bindings:
        if binding.key not in model.state_keys:
            message = f"{binding.node!r} {binding.access}s State/{binding.key}, but the state has no such key."
            hint = f"Add the field.{choices(binding.key, public, 'It')}"
            yield Problem.about(binding, "unknown-state-key", message, hint)


def _ports(graph: Graph, node: Node, func: Symbol, *, complete: bool) -> Iterator[Problem]:
    ways, signature = arrivals(graph, node.name), func.signature
    for edges in ways or [[]]:
        links: list[Link] = [*edges, *graph.reads[node.name]]
        if any(map(passes_ports_on, edges)):
            continue
        fed = {port: link for link in links for port in named_ports(link.mapping)}
        if signature:
            yield from _unknown_ports(node, signature, fed)
        is_loose = complete and not links and node.name != graph.start and not node.is_break
        if is_loose and func.prompt and not func.prompt.has_model:
            yield Problem.about(node, *no_model(node.name, "Chat"))
        # The run's input, and a ** port, may bring anything.
        if not ways or not complete or any(spreads(link.mapping) for link in links):
            continue
        way = f" on the way from {edges[0].source!r}" if len(ways) > 1 else ""
        for port in node.for_each:
            if port not in fed:
                message = f"for_each of {node.name!r} lists the port {port!r}, which nothing feeds{way}."
                yield Problem.about(node, "unknown-port", message, choices(port, fed, "The node").lstrip())
        if func.prompt:
            yield from (Problem.about(node, *fault) for fault in calling_faults(node.name, func.prompt, fed, way))
        for name in _unfed(signature, fed) if signature else ():
            message = f"Nothing feeds the parameter {name!r} of {node.name!r}{way}."
            hint = f"Map it on an edge or a read of the state, as in ({name}=.), or give it a default."
            yield Problem.about(node, "missing-argument", message, hint)


def _unknown_ports(node: Node, signature: Signature, fed: dict[Port, Link]) -> Iterator[Problem]:
    by_position = [each.name for each in signature.parameters if each.by_position]
    by_name = [each.name for each in signature.parameters if each.by_name]
    for port, link in fed.items():
        if isinstance(port, int):
            if port >= len(by_position) and not signature.more_by_position:
                hint = f"Name a port, or use (_) to deliver nothing.{choices(port, by_name, 'It')}"
                yield Problem.about(link, "unknown-port", f"The function of {node.name!r} has no port {port}.", hint)
        elif port not in by_name and not signature.more_by_name:
            message = f"The function of {node.name!r} has no parameter {port!r}."
            yield Problem.about(link, "unknown-port", message, choices(port, by_name, "It").lstrip())
        elif port in by_name and port in by_position and by_position.index(port) in fed:
            message = f"The parameter {port!r} of {node.name!r} is fed by name and as port {by_position.index(port)}."
            yield Problem.about(link, "port-twice", message, "Give the other edge a port of its own, or (_).")


def _unfed(signature: Signature, fed: dict[Port, Link]) -> Iterator[str]:
    for position, parameter in enumerate(signature.parameters):
        is_fed = (parameter.by_position and position in fed) or (parameter.by_name and parameter.name in fed)
        if parameter.required and not is_fed:
            yield parameter.name
