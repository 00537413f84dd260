"""Keep keys out of exported code. A key is known by where its value goes, by its looks, or from the environment."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from designer.export.code.pieces import Piece
from designer.export.code.syntax import root_name, verb
from designer.keys import KEY_NAME, NOT_SET, keys_in_environment, redacted, suspects
from designer.source import Replacement
from designer.source.document import Function
from designer.source.names import dotted, numbered

_PASSWORD_NAME = re.compile(r"(\w*_)?(passw(or)?d|pwd)", re.IGNORECASE)
_CREDENTIAL_NAME = re.compile(r"(\w*_)?(key|token|secret|auth|authorization|credentials?)", re.IGNORECASE)
_CREDENTIAL = re.compile(r"(?=\S*\d)[\w./+=~:-]{12,}")
_SCHEME = re.compile(r"^(Bearer|Basic|Token) ")
_KEY_IN_TEXT = re.compile(rf"(?i:key|token|secret|passw\w*)[\"'\]]*\s*[=:]\s*[\"']?({_CREDENTIAL.pattern})")
_COMMENT = re.compile(r"#.*")
_ENCODED_FILE = re.compile(r"(data:\S+,)?[\w+/=\s]{500,}")
_WRAPPERS = ("SecretStr", "str", "AzureKeyCredential")
_ENVIRONMENT = ("os.environ", "environ")
_SHORTEST = 8
"""A shorter key is replaced only where it is given as one, since the same letters may well be a word elsewhere."""


class _Naming(NamedTuple):
    name: str
    value: ast.expr
    variable: str
    """The environment variable that would suit the value."""
    is_field: bool
    """Only an attribute or an item can read it, so a variable of the same name is something else."""


class Keys:
    """`pieces` is all of the code, kept or not. `insisted` names the variables whose keys are to stay, or is True."""

    def __init__(self, pieces: Sequence[Piece], insisted: bool | Collection[str]) -> None:
        self._insisted = [insisted] if isinstance(insisted, str) else insisted
        self._given: dict[ast.expr, str] = {}
        self._wanted: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        self.replaced: dict[str, None] = {}
        """The environment variables that the exported code reads in place of keys."""
        namings = [naming for piece in pieces for naming in _namings(piece.node, pieces)]
        self._follow(namings)
        self._recognise(pieces, {each.value: each.variable for each in namings})

    @property
    def given(self) -> set[str]:
        """The texts that the code gives as keys, and that are long enough to be sought elsewhere."""
        return {key for key in self._given.values() if len(key) >= _SHORTEST}

    def reserve(self, kept: Sequence[Piece]) -> None:
        """A key that the code puts in the environment is read from that variable, whichever key comes first."""
        for piece in kept:
            for name, value, owner in (each for node in ast.walk(piece.node) for each in _named_values(node, ())):
                if owner in _ENVIRONMENT and value in self._given and self._wanted[self._given[value]] == name:
                    self._stays(self._given[value])

    def edits(self, piece: Piece, warnings: list[str]) -> Iterator[Replacement]:
        """Have each string that holds a key get it from the environment."""
        for node in _strings(piece.node):
            place, code = piece.script.place(node.lineno), ast.unparse(node)
            held = [self._given[node]] if node in self._given else self._held_in(node)
            for key in filter(self._stays, held):
                warnings.append(f"{place}: the key for ${self._variables[key]} is in the export, as you asked.")
            if not (held := [key for key in held if not self._stays(key)]):
                continue
            for key in held:
                variable = self._variables[key]
                self.replaced[variable] = None
                warnings.append(f"{place}: the key is now read from ${variable}.")
                if key == _text_of(node):
                    code = look_up(variable)
                else:
                    code = f'{code.replace(key, f"<{variable}>")}.replace("<{variable}>", {look_up(variable)})'
            yield Replacement(*piece.script.document.span(node), code)

    def masked(self, text: str) -> str:
        """For comments and docstrings, where nothing can be looked up."""
        for key in self._held_in_text(text):
            if not self._stays(key):
                text = text.replace(key, "…")
        return text

    def shown(self, text: str) -> str:
        """For messages, which hold no key even if the file does."""
        short = (f"{quote}{key}{quote}" for key in self._given.values() if len(key) < _SHORTEST for quote in "'\"")
        for key in [*self._held_in_text(text), *short]:
            text = text.replace(key, "…")
        return redacted(text)

    def _stays(self, key: str) -> bool:
        if key not in self._variables:
            names = numbered(self._wanted[key])
            self._variables[key] = next(name for name in names if name not in self._variables.values())
        return self._insisted if isinstance(self._insisted, bool) else self._variables[key] in self._insisted

    def _held_in(self, node: ast.expr) -> list[str]:
        text = _text_of(node)
        return [text] if text in self._wanted and len(text) >= _SHORTEST else self._held_in_text(ast.unparse(node))

    def _held_in_text(self, text: str) -> list[str]:
        found = sorted((key for key in self._wanted if len(key) >= _SHORTEST and key in text), key=len, reverse=True)
        return [key for at, key in enumerate(found) if not any(key in longer for longer in found[:at])]

    def _follow(self, namings: list[_Naming]) -> None:
        """From each value that is given as a key, back through the names that it came by."""
        values = defaultdict(list)
        for name, value, _, is_field in namings:
            values[f".{name}"].append(value)
            values[name] += [] if is_field else [value]
        # A variable that the code itself names is the best one to read.
        for name, first, variable, _ in sorted(namings, key=lambda each: each.name != each.variable):
            is_api_key, is_password = KEY_NAME.fullmatch(name), _PASSWORD_NAME.fullmatch(name)
            waiting, seen = [first] if is_api_key or is_password or _CREDENTIAL_NAME.fullmatch(name) else [], set()
            while waiting:
                for source in _sources(value := waiting.pop()):
                    if isinstance(source, str):
                        waiting += [] if source in seen else values[source]
                        seen.add(source)
                        continue
                    key = _SCHEME.sub("", _text_of(source))
                    is_word = (len(key) >= _SHORTEST or key.startswith("sk-")) and key.split() == [key]
                    is_direct = value is first and source is first
                    is_sure = (is_api_key and (is_direct or is_word)) or (is_password and is_direct)
                    if key not in ("", NOT_SET) and (is_sure or _CREDENTIAL.fullmatch(key)):
                        if is_sure and self._wanted.get(key) in ("KEY", "TOKEN", "SECRET"):
                            del self._wanted[key]
                        self._wanted.setdefault(key, variable)
                        self._given |= {source: key} if key == _text_of(source) else {}

    def _recognise(self, pieces: Sequence[Piece], variables: dict[ast.AST, str]) -> None:
        for key, variable in keys_in_environment().items():
            self._wanted.setdefault(key, variable)
        for piece in pieces:
            texts = [(_text_of(node), variables.get(node, "API_KEY")) for node in ast.walk(piece.node)]
            texts += [(each, "API_KEY") for each in _COMMENT.findall(f"{piece.above}{piece.text}{piece.beside}")]
            for text, variable in texts:
                if "PRIVATE KEY--" in text and "\n" in text:
                    self._wanted.setdefault(text, variable)
                elif not _ENCODED_FILE.fullmatch(text) or " " in text:
                    for key in [*(found[0] for found in suspects(text)), *_KEY_IN_TEXT.findall(text)]:
                        self._wanted.setdefault(key, variable if key == text else f"{variable}_SECRET")


def look_up(variable: str) -> str:
    return f'os.environ.get("{variable}", "{NOT_SET}")'


def _text_of(node: ast.AST) -> str:
    """What a literal says, or a sum of literals. Empty for anything else."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Constant(bytes(data)):
            return data.decode("latin-1")
        case ast.BinOp(ast.Constant(str(left)), ast.Add(), ast.Constant(str(right))):
            return left + right
    return ""


def _strings(statement: ast.stmt) -> list[ast.expr]:
    """The outermost expressions of literal text that another expression may replace, in the order of the source."""
    found: list[ast.expr] = []
    waiting: list[ast.AST] = [statement]
    while waiting:
        match node := waiting.pop():
            case ast.Expr(ast.Constant()) | ast.MatchValue() | ast.Constant(bytes()):
                pass
            case ast.expr() if isinstance(node, ast.JoinedStr) or _text_of(node):
                found.append(node)
            case _:
                waiting += ast.iter_child_nodes(node)
    return sorted(found, key=lambda each: (each.lineno, each.col_offset))


def _sources(value: ast.expr) -> Iterator[ast.expr | str]:
    """The literals that an expression may give, and each "name", ".field" or "function()" that it may pass on."""
    parts: Sequence[ast.expr] = ()
    match value:
        case _ if _text_of(value):
            yield value
        case ast.Name(name):
            yield name
        case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
            yield f".{name}"
        case ast.Subscript(whole) | ast.FormattedValue(whole):
            parts = [whole]
        case ast.BoolOp(_, each) | ast.List(each) | ast.Tuple(each):
            parts = each
        case ast.IfExp(_, one, other):
            parts = [one, other]
        case ast.JoinedStr(each):
            parts = [part for part in each if not isinstance(part, ast.Constant)]
        case ast.BinOp(one, ast.Add(), other):
            parts = [part for part in (one, other) if not isinstance(part, ast.Constant)]
        case ast.Call(_, [ast.Constant(str(name)), *default]) if verb(value) in ("get", "getenv"):
            yield f".{name}"
            parts = default
        case ast.Call(ast.Attribute(whole, "strip" | "get_secret_value")):
            parts = [whole]
        case ast.Call(_, arguments) if verb(value) in _WRAPPERS:
            parts = arguments
        case ast.Call():
            yield f"{verb(value)}()"
    for part in parts:
        yield from _sources(part)


def _namings(statement: ast.stmt, pieces: Sequence[Piece]) -> Iterator[_Naming]:
    for node in ast.walk(statement):
        for name, value, owner in _named_values(node, pieces):
            name = name.replace("-", "_")
            variable = re.sub(r"\W", "", name, flags=re.ASCII).upper() or "API_KEY"
            if owner in _ENVIRONMENT and name.isidentifier():
                variable = name
            elif KEY_NAME.fullmatch(name) and len(name) <= len("api_key"):
                owner = re.sub(r"^(ASYNC|CHAT|AGENT)+|_?CLIENT$|\W", "", owner.upper()) or "OPENAI" if owner else ""
                variable = f"{owner}_API_KEY".lstrip("_")
            if value is not None:
                is_foreign = isinstance(node, ast.Call) and not any(
                    verb(node) in each.usage.binds for each in pieces if each.is_definition
                )
                yield _Naming(name, value, variable, is_foreign or isinstance(node, ast.Dict))


def _named_values(node: ast.AST, pieces: Sequence[Piece]) -> Iterator[tuple[str, ast.expr | None, str]]:
    """Each with what owns the name, if anything does."""
    match node:
        case ast.Call(ast.Attribute(owner, "setdefault"), [ast.Constant(str(name)), value]):
            yield name, value, dotted(owner) or ""
        case ast.Call(_, arguments, keywords):
            yield from ((each.arg or "", each.value, verb(node)) for each in keywords)
            for own in (piece.node for piece in pieces) if any(map(_text_of, arguments)) else ():
                if isinstance(own, Function) and own.name == verb(node):
                    yield from ((a.arg, value, "") for a, value in zip(own.args.args, arguments, strict=False))
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            yield from ((dotted(target) or "", value, "") for target, value in zip(targets, values, strict=False))
        case ast.Assign(targets, value):
            yield from (_assigned(target, value) for target in targets)
        case ast.AnnAssign(target, _, value):
            yield _assigned(target, value)
        case ast.Dict(keys, values):
            yield from ((str(k.value), v, "") for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant))
        case ast.arguments():
            positional = zip(reversed(node.posonlyargs + node.args), reversed(node.defaults), strict=False)
            pairs = [*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]
            yield from ((each.arg, default, "") for each, default in pairs)
        case ast.FunctionDef(name):
            yield from ((f"{name}()", each.value, "") for each in ast.walk(node) if isinstance(each, ast.Return))


def _assigned(target: ast.expr, value: ast.expr | None) -> tuple[str, ast.expr | None, str]:
    match target:
        case ast.Attribute(_, name):
            return name, value, (root_name(target) or "").removeprefix("self")
        case ast.Subscript(owner, ast.Constant(str(name))):
            return name, value, dotted(owner) or ""
    return dotted(target) or "", value, ""
