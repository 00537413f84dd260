"""The base of every exception that we raise, and the wording that messages share."""

import sys
from collections.abc import Iterable

_MOST_NAMES_LISTED = 12


class DesignerError(Exception):
    """Base class of all errors raised by this package."""


class Unrecoverable(DesignerError):
    """Stops a run whatever its error edges and fallbacks say, since it is no failure of the node."""


class UsageError(DesignerError, ValueError):
    """A call cannot be honoured with these arguments, or at this point of a run."""


class InputError(DesignerError, ValueError):
    """A file or text cannot be read as what it should be."""


class ExportError(DesignerError, ValueError):
    """A graph or run cannot be exported, or the result cannot be written."""


class ChangedCodeWarning(UserWarning):
    """Something that was stored is used, though the code that made it has changed since."""


class CostWarning(UserWarning):
    """`max_cost` cannot count a model call, so a run may spend more than that."""


class PromptWarning(UserWarning):
    """Something that a `Chat` was given does not reach the model."""


def missing_extra(feature: str, extra: str, package: str) -> str:
    """What to tell someone who lacks an optional dependency. It names that package, since ours is not on an index."""
    return f"{feature} needs {package} (the `{extra}` extra). Install it: {sys.executable} -m pip install {package}"


def listing(names: Iterable[object]) -> str:
    """Quote and join names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    if len(quoted) > _MOST_NAMES_LISTED:
        quoted[_MOST_NAMES_LISTED:] = [f"and {len(quoted) - _MOST_NAMES_LISTED} more"]
    return ", ".join(quoted)


def and_more(total: int, shown: int) -> str:
    """The end of a list that was cut short, with a leading space; empty if all of it is shown."""
    return f" and {total - shown:,} more" if total > shown else ""


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; empty if none is near."""
    from difflib import get_close_matches

    by_folded = {str(other).casefold(): other for other in known if other != name}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def choices(name: object, known: Iterable[object], owner: str) -> str:
    """The nearest name, then all of them: " Did you mean 'refund'? This graph has: 'answer', 'refund'." """
    names = list(known)
    return f"{did_you_mean(name, names)} {owner} has: {listing(names)}." if names else f" {owner} has none."


def describe(error: BaseException) -> str:
    """An exception's type and text, as the last line of a traceback gives them."""
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def checked_limit(limit: int | None, option: str) -> int | None:
    if limit is not None and (type(limit) is not int or limit < 1):
        raise UsageError(f"{option} is a whole number from 1, or None, not {limit!r}.")
    return limit


def without_frames_of(modules: tuple[str, ...], error: BaseException) -> BaseException:
    """Start the traceback at the first frame that is in none of these modules or packages."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(modules):
        frames = frames.tb_next
    return error.with_traceback(frames)
