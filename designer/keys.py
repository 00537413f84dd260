"""Tell an API key from other text, by its name or its looks."""

import os
import re
from collections.abc import Iterable, Iterator

NOT_SET = "not-set"
"""What an exported module takes for a key that the environment lacks, so that it can still be imported."""
KEY_NAME = re.compile(r"(\w*_)?api_?key", re.IGNORECASE)
SECRET_NAME = re.compile(r"api_?key|_key\b|secret|token\b|passw|authorization", re.IGNORECASE)
"""Found in a name whose value is not for sharing."""
PRIVATE_KEY = re.compile(r"-----BEGIN[A-Z ]*PRIVATE KEY.*?END[A-Z ]*PRIVATE KEY-----", re.DOTALL)
_GIVEN_AS_A_SECRET = re.compile(
    rf"""(?P<name>(?:{SECRET_NAME.pattern})\w*["']?\s*[=:]\s*(?:SecretStr\()?
                | (?:api_?key|passw)\w*["']?[\])]?\s*[=!]=\s*)
         [a-z]{{0,2}}(?P<quote>\"\"\"|'''|["'])(?:\\.|(?!(?P=quote)).)+(?P=quote)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
LOOKS_LIKE_A_KEY = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk|gsk|hf|xai|tvly|pplx|r8|gh[pousr]|github_pat|glpat|xox[abprs]|lsv2)[-_](?=[\w-]*[\dA-Z])[\w-]{12,}
      | AKIA[A-Z0-9]{16} | AIza[\w-]{30,} | eyJ[\w-]{10,}\.[\w.-]{10,} | -----BEGIN[A-Z ]*PRIVATE\ KEY
      | (?<=Bearer\ )[\w.-]{16,} | (?<=:)[^\s:/@{}"']{3,}(?=@[\w.-]+[:/])
      | (?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{32,}
    )""",
    re.VERBOSE,
)


def suspects(text: str) -> Iterator[re.Match[str]]:
    return LOOKS_LIKE_A_KEY.finditer(text)


def keys_in_environment() -> dict[str, str]:
    """The value of each environment variable that holds a secret, with its name."""
    named = ((value, name) for name, value in os.environ.items() if SECRET_NAME.search(name))
    return {value: name for value, name in named if re.fullmatch(r"[^\s/~]\S{11,}", value)}


def without_secrets(text: str) -> str:
    """Any text, less what looks like a key or is one of this process's."""
    for key in sorted(keys_in_environment(), key=len, reverse=True):
        text = text.replace(key, "…")
    text = PRIVATE_KEY.sub("…", text)
    return LOOKS_LIKE_A_KEY.sub("…", text)


def redacted(text: str) -> str:
    text = re.sub(r"""(?i)(api_?key\W{0,3}\s*[=:,]\s*["']?)[^\s"']+""", r"\1…", text)
    return LOOKS_LIKE_A_KEY.sub(lambda found: f"{found[0][:3]}…", text)


def without_keys(code: str) -> str:
    """A piece of code that is fit to be shown in a picture, which people share."""
    code = _GIVEN_AS_A_SECRET.sub(r"\g<name>\g<quote>…\g<quote>", code)
    return LOOKS_LIKE_A_KEY.sub("…", code)


def without_quoted_keys(text: str, sent: Iterable[str | None]) -> str:
    """A server's message, which may quote what it was `sent` to be let in, whole or with stars in it."""
    for key in sent:
        text = text.replace(key, "[key]") if key and len(key) > 3 else text
    return re.sub(r"\bsk-[\w*-]{6,}", "[key]", text)
