"""Read one ``with Define`` block: drive the graph builder as running it would, and note where everything is."""

import ast
from collections.abc import Callable
from functools import cached_property
from typing import Any

from designer.graph import Graph, GraphBuilder, Kind, Location, Node, Problem
from designer.graph.grammar import parse_edge, parse_half_edge
from designer.graph.policy import NO_POLICY, Policy
from designer.source.blocks import Block
from designer.source.calls import COMPUTED, PARAMETERS, Call, Code, is_data, language_call, literal
from designer.source.document import Function
from designer.source.errors import MOST_NODES, SourceError
from designer.source.made import LastBuild, MadeByCode, may_declare
from designer.source.names import dotted
from designer.source.sites import SIDES, End, LinkSite, Side, Site, Suite

_OPTIONS = frozenset(PARAMETERS["V"]) - {"name", "func", "retry_on", "fallback", *SIDES}
_Group = ast.Tuple | ast.List
_Simple = ast.Expr | ast.Assign | ast.AnnAssign


def _hides_its_subject(call: Call) -> bool:
    """Whether only running a V or E can tell which node, or which edge of what kind, it declares."""
    if call.function == "E":
        return call.unpacks or COMPUTED in (call.value("edge_string"), call.value("type"))
    return call.value("name") is COMPUTED or (call.unpacks and "name" not in call.arguments)


class BlockReading:
    """`faults` are the problems that would stop the block itself, even under ``validate=False``.

    `code` holds the statements that are not spelt out as plain calls. What they declare comes from `last`.
    """

    def __init__(
        self, block: Block, filename: str, nested: Callable[[ast.expr], Graph | None], last: LastBuild | None = None
    ) -> None:
        self.block, self.filename, self.last = block, filename, last
        self.names, self.document = block.names, block.names.document
        self.faults: list[Problem] = []
        self.declarations: dict[str, list[Site]] = {}
        self.sites: list[Site] = []
        self.links: list[LinkSite] = []
        self.scopes: list[Suite] = []
        self.code: dict[ast.stmt, Kind] = {}
        self._nested = nested
        self._named: dict[str, Code] = {}
        self.has_computed_options = False

        call, location = block.call, self.locate(block.statement)
        self._note_faults(call)
        if is_data(state := call.arguments.get("state")) and state and literal(state) is not None:
            self._fault("bad-state", f"The state of {block.name!r} must be a pydantic class or model.", state)
        name, kind = self._option("diagram_name", "name", block.name), self._option("type", "kind", "flow")
        self._builder = GraphBuilder(str(name), kind, location=location, report=self.faults.append)
        self.by_code = MadeByCode(self._builder, self.faults, last, block)
        self.body = Suite(block.statement, self._builder.kind, call)
        self._read_with(block.statement, self.body)
        self.graph = self._builder.build(
            state=self._code(state),
            first_match=bool(self._option("first_match", "first_match", False)),
        )
        if len(self.graph.nodes) > MOST_NODES:
            raise SourceError(
                f"{block.name!r} has {len(self.graph.nodes):,} nodes and the limit is {MOST_NODES:,}. "
                "Split it into nested graphs."
            )

    @cached_property
    def unknown_code(self) -> list[ast.stmt]:
        """The statements that may declare something, and have not been seen to run as they now stand."""
        return [each for each in self.code if each not in self.by_code.current and may_declare(each, self.names)]

    @property
    def complete(self) -> bool:
        call = self.block.call
        kind_is_known = self.last is not None or not (call.unpacks or call.value("type") is COMPUTED)
        return kind_is_known and not self.unknown_code

    @property
    def calls(self) -> list[Call]:
        return [self.block.call, *(site.call for site in self.sites), *(scope.call for scope in self.scopes)]

    def locate(self, node: ast.expr | ast.stmt) -> Location:
        return Location(self.filename, node.lineno)

    def _option(self, parameter: str, attribute: str, default: object) -> Any:
        call = self.block.call
        if parameter not in call.arguments and not call.unpacks:
            return default
        if parameter in call.arguments and call.value(parameter) is not COMPUTED:
            return call.value(parameter)
        self.has_computed_options = True
        return getattr(self.last.graph, attribute) if self.last else default

    def _fault(self, code: str, message: str, node: ast.expr) -> None:
        self.faults.append(Problem(code, message, location=self.locate(node)))

    def _note_faults(self, call: Call) -> None:
        for message in call.faults:
            self._fault("bad-call", message, call.node)

    def _code(self, node: ast.expr | None) -> Code | None:
        if node is None or literal(node) is None:
            return None
        code = Code(self.document.source(node), node)
        # One name is one object at run time, which is how the builder tells that a write is repeated.
        return self._named.setdefault(code.text, code) if dotted(node) else code

    def _callable(self, node: ast.expr | None, role: str) -> Code | None:
        code = self._code(node)
        if code and node and is_data(node):
            self._fault("not-callable", f"{role} must be callable, and {code} is not.", node)
        return code

    def _error_types(self, call: Call, parameter: str) -> Code | None:
        if (node := call.arguments.get(parameter)) is None:
            return None
        code, kinds = self._code(node), node.elts if isinstance(node, ast.Tuple) else [node]
        if code and (not kinds or any(map(is_data, kinds))):
            self._fault("bad-error-type", f"{parameter} must be a type of exception or a tuple of them: {code}.", node)
        return code

    def _condition_label(self, cond: Code) -> str:
        """A lambda is shown by its body, as it is in a running graph."""
        return " ".join(
            (self.document.source(cond.node.body) if isinstance(cond.node, ast.Lambda) else cond.text).split()
        )

    def _read_with(self, statement: ast.With, suite: Suite) -> None:
        calls = [language_call(item.context_expr, self.names) for item in statement.items]
        scopes = [call for call in calls if call and call.function == "Scope"]
        for call in scopes:
            self._note_faults(call)
            kind = call.value("type")
            self._builder.enter_scope(suite.kind if kind is COMPUTED else kind, self.locate(call.node))
            if statement is self.block.statement:
                suite.kind = self._builder.kind
            else:
                suite = Suite(statement, self._builder.kind, call, suite)
                self.scopes.append(suite)
        for inner in statement.body:
            if not self._read_statement(inner, suite):
                self.code[inner] = suite.kind
                self.by_code.statement(inner, self.locate(inner))
        for _ in scopes:
            self._builder.leave_scope()

    def _read_statement(self, statement: ast.stmt, suite: Suite) -> bool:
        """Returns whether the text alone tells all that the statement declares."""
        if isinstance(statement, ast.With):
            calls = [language_call(item.context_expr, self.names) for item in statement.items]
            if any(call and call.function == "Define" for call in calls):
                return True
            if not all(call and call.function == "Scope" and call.value("type") is not COMPUTED for call in calls):
                return False
            self._read_with(statement, suite)
            return True
        if isinstance(statement, Function):
            return not statement.decorator_list
        if not isinstance(statement, _Simple):
            return isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom)
        if isinstance(statement.value, _Group) and statement.value.elts:
            return self._read_group(statement.value, statement, suite)
        call = self._declaration(statement.value)
        return call is not None and self._read_call(call, statement, suite, None)

    def _declaration(self, node: ast.expr | None) -> Call | None:
        call = language_call(node, self.names)
        return call if call and call.function in ("V", "E") else None

    def _read_group(self, group: _Group, statement: ast.stmt, suite: Suite) -> bool:
        calls = [call for each in group.elts if (call := self._declaration(each))]
        # Reading only part of a group would put its edges out of order.
        if len(calls) < len(group.elts) or (len(calls) > 1 and any(map(_hides_its_subject, calls))):
            return False
        are_plain = [self._read_call(call, statement, suite, group) for call in calls]
        return all(are_plain)

    def _read_call(self, call: Call, statement: ast.stmt, suite: Suite, group: _Group | None) -> bool:
        self._note_faults(call)
        if _hides_its_subject(call):
            return False
        first = call.value("name" if call.function == "V" else "edge_string")
        if not isinstance(first, str):
            if not call.faults:
                self._fault("bad-call", f"{call.function} takes a string first, not {first!r}.", call.node)
            return True
        site = Site(statement, call, suite, not call.unpacks and not self._holds_declaration(call), group)
        self.sites.append(site)
        if call.function == "V":
            self._read_node(first, site)
        else:
            self._read_link(site, call.arguments["edge_string"], call.arguments.get("cond"))
        return site.is_plain

    def _holds_declaration(self, call: Call) -> bool:
        """As in ``V("a", pick(V("b")))``."""
        for argument in call.arguments.values():
            for node in ast.walk(argument) if isinstance(argument, ast.Call) else ():
                if isinstance(node, ast.Call) and self.names.export(node.func) in ("V", "E"):
                    return True
        return False

    def _read_node(self, name: str, site: Site) -> None:
        call = site.call
        self.declarations.setdefault(name, []).append(site)
        options = {key: call.value(key) for key in _OPTIONS.intersection(call.arguments)}
        if COMPUTED in options.values():
            site.is_plain = False
            options = {key: None if value is COMPUTED else value for key, value in options.items()}
        ports = options.get("for_each")
        func = self._callable(call.arguments.get("func"), f"The function of {name!r}")
        fallback = self._callable(call.arguments.get("fallback"), f"The fallback of {name!r}")
        retry_on = self._error_types(call, "retry_on")
        before = len(self.faults)
        node = Node(
            name,
            func,
            label=str(options.get("func_name") or (func and func.label) or "") or None,
            nested=self._nested(func.node) or self.by_code.nested(name, func) if func and func.node else None,
            is_break=bool(options.get("is_break")),
            for_each=tuple(ports) if isinstance(ports, list) else (ports,) if isinstance(ports, str | int) else (),
            filter=bool(options.get("filter")),
            flat=bool(options.get("flat")),
            policy=Policy(*map(options.get, Policy._fields)) if options else NO_POLICY,
            location=self.locate(call.node),
            retry_on=retry_on,
            fallback=fallback,
            fallback_label=fallback.label if fallback else None,
        )
        self._builder.add_node(node, as_start=bool(options.get("as_start")), as_end=bool(options.get("as_end")))
        if not site.is_plain:  # The options that are computed may be the ones that seem to be missing.
            self.faults[before:] = [fault for fault in self.faults[before:] if fault.code != "no-for-each"]
        for side in SIDES:
            if side in call.arguments:
                self._read_entries(name, site, side)

    def _read_entries(self, name: str, site: Site, side: Side) -> None:
        entries = site.call.arguments[side]
        if literal(entries) is None:
            return
        for entry in entries.elts if isinstance(entries, ast.List | ast.Tuple) else [entries]:
            parts = entry.elts if isinstance(entry, ast.Tuple | ast.List) else [entry]
            if any(isinstance(part, ast.Starred) for part in parts) or (parts and literal(parts[0]) is COMPUTED):
                site.is_plain = False
            elif len(parts) in (1, 2) and isinstance(literal(parts[0]), str):
                self._read_link(site, parts[0], parts[1] if parts[1:] else None, side, entry)
            else:
                self._fault("bad-call", f"An entry of {side} of {name!r} must be 'name' or ('name', cond).", entry)

    def _read_link(
        self,
        site: Site,
        string: ast.expr,
        cond: ast.expr | None,
        side: Side | None = None,
        entry: ast.expr | None = None,
    ) -> None:
        text, code, location = literal(string), self._callable(cond, "A condition"), self.locate(string)
        label, owner = self._condition_label(code) if code else None, site.call.value("name")
        if side:
            link = self._builder.add_half_edge(owner, side, text, code, cond_label=label, location=location)
        else:
            kind, on_error = site.call.value("type"), self._error_types(site.call, "on_error")
            link = self._builder.add_edge(text, code, cond_label=label, kind=kind, location=location, on_error=on_error)
        if link is None and self.faults[-1].code == "edge-syntax":
            return
        parsed = parse_half_edge(text) if side else parse_edge(text)
        named = [End(end.name, end.is_state) for end in parsed.ends]
        source, target = [End(owner), *named] if side == "outputs" else [*named, End(owner)] if side else named
        self.links.append(LinkSite(site, string, parsed, (source, target), cond if code else None, link, side, entry))
