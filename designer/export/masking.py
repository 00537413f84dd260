"""Take the keys out of a run's data once it is written as code. Equal keys stay equal, so the run can still repeat."""

import re
from collections.abc import Iterable, Iterator, Mapping

from designer.keys import PRIVATE_KEY, SECRET_NAME, keys_in_environment, suspects

_UNDER_A_SECRET_NAME = re.compile(
    rf"""(?:{SECRET_NAME.pattern})\w*\\*["']?\)?\s*(?:==|[=:])\s*\\*["']([^\s"'\\]{{8,}})\\*["']""", re.IGNORECASE
)


def keys_in(code: str, variables: Mapping[str, object], known: Iterable[str] = ()) -> list[str]:
    """The longest first. Mere letters and digits count only with other evidence, since most such texts are ids."""
    found = [
        *sorted(known),
        *keys_in_environment(),
        *_held_by(variables),
        *PRIVATE_KEY.findall(code),
        *_UNDER_A_SECRET_NAME.findall(code),
        *(each for each in lookalikes(code) if not each.isalnum() or each.startswith(("AKIA", "AIza"))),
    ]
    return sorted((key for key in dict.fromkeys(found) if key in code), key=len, reverse=True)


def masked(code: str, keys: list[str]) -> str:
    for number, key in enumerate(keys, 1):
        code = code.replace(key, f"hidden-{number}")
    return code


def lookalikes(code: str) -> list[str]:
    return [each[0] for each in suspects(re.sub(r"\\+[nrt]", " ", code))]


def _held_by(variables: Mapping[str, object]) -> Iterator[str]:
    for name, value in list(variables.items()):
        is_one_word = type(value) is str and re.fullmatch(r"\S{12,}", value)
        if is_one_word and (SECRET_NAME.search(name) or (name.isupper() and lookalikes(str(value)) == [value])):
            yield str(value)
