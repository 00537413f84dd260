"""Hide IPython's additions to Python from the parser without moving any other character."""

import re

STRING = (
    r"""'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|"""
    r"""'(?:[^\\'\n]|\\.)*'|"(?:[^\\"\n]|\\.)*\""""
)
_LEXEME = re.compile(rf"{STRING}|#[^\n]*|\\\n|[()\[\]{{}}\n]", re.DOTALL)
_MAGIC = re.compile(
    r"[ \t]*(?:[\w.,()\[\]* \t]+=[ \t]*(?=[%!]))?"  # The indentation, and the left side of `files = !ls`.
    r"(?P<magic>[%!?](?:\\\n|[^\n])*|[\w.*]+\?\??[ \t]*$)",
    re.MULTILINE,
)


def mask_magics(text: str) -> str:
    """Put an expression of the same length in place of each magic, ``!`` command and ``name?``."""
    pieces, done, at = [], 0, 0
    last_sign = max(map(text.rfind, "%!?"))
    while at <= last_sign:
        if found := _MAGIC.match(text, at):
            pieces += [text[done : found.start("magic")], _filler(found["magic"])]
            done = at = found.end()
        at = _next_statement(text, at)
    return "".join([*pieces, text[done:]])


def _filler(magic: str) -> str:
    blank = re.sub(r"[^\n]", " ", magic)
    return "0" + blank[1:].replace(" \n", "\\\n")


def _next_statement(text: str, at: int) -> int:
    depth = 0
    for found in _LEXEME.finditer(text, at):
        lexeme = found.group()
        depth += (lexeme in "([{") - (lexeme in ")]}")
        if lexeme == "\n" and depth <= 0:
            return found.end()
    return len(text)
