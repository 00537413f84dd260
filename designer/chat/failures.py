"""What an error of the openai SDK means: what to tell the user, and whether to try again."""

from typing import NamedTuple

from designer.chat.errors import ModelError
from designer.chat.wire.common import error_in, error_text, reported
from designer.errors import describe
from designer.retry_after import seconds_in

_ADVICE = {
    401: "Check the key: OPENAI_API_KEY, or api_key=.",
    403: "The key has no access to this model.",
    404: "Check the model's name, and that base_url ends in /v1 if the server expects it.",
    429: "Wait, or lower the node's concurrency. If the quota is spent, waiting does not help.",
}
NEVER_CONNECTED = ("ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError")
NEVER_SENT = ("UnsupportedProtocol", "LocalProtocolError")


class Failure(NamedTuple):
    event: str
    """What the server did, to follow its name: "answered 503"."""
    detail: str = ""
    advice: str = ""
    status: int | None = None
    error: object = None
    """The server's own account, as JSON."""
    is_passing: bool = False
    may_be_billed: bool = False
    wait: float | None = None
    """Seconds, if the server has asked for a pause."""

    @property
    def written(self) -> str | None:
        """What the model wrote, if the server found fault with that and not with the request."""
        written = self.error.get("failed_generation") if isinstance(self.error, dict) else None
        return written if isinstance(written, str) else None


def failure_of(error: Exception, *, timeout: float, has_key: bool) -> Failure:
    import openai

    if isinstance(error, openai.APIStatusError):
        status, headers, said = error.status_code, error.response.headers, error_in(error.body)
        is_spent = isinstance(said, dict) and said.get("code") == "insufficient_quota"
        milliseconds = seconds_in(headers.get("retry-after-ms"))
        return Failure(
            f"answered {status}",
            error_text(said) or error.response.reason_phrase,
            "No key is set: give OPENAI_API_KEY." if status == 401 and not has_key else _ADVICE.get(status, ""),
            status,
            said,
            is_passing=_is_passing(status) and not is_spent and headers.get("x-should-retry") != "false",
            wait=seconds_in(headers.get("retry-after")) if milliseconds is None else milliseconds / 1000,
        )
    if type(error) is openai.APIError:  # An event of a stream.
        return failure_of(reported(error.body), timeout=timeout, has_key=has_key)._replace(error=error.body)
    if isinstance(error, ModelError):
        event, _, detail = str(error).removeprefix("The server ").partition(": ")
        return Failure(event, detail, status=error.status, is_passing=_is_passing(error.status), may_be_billed=True)
    return _connection_failure(error.__cause__ or error if isinstance(error, openai.APIError) else error, timeout)


def _connection_failure(cause: BaseException, timeout: float) -> Failure:
    # By name: which HTTP library these classes come from depends on the SDK's version.
    kinds = {cls.__name__ for cls in type(cause).__mro__}
    if kinds.intersection(NEVER_CONNECTED):
        return Failure("could not be reached", describe(cause), is_passing=True)
    if "TimeoutException" in kinds:
        advice = "Raise timeout= if the model is slow."
        return Failure(f"timed out after {timeout:g} s", advice=advice, is_passing=True, may_be_billed=True)
    if "RequestError" in kinds and not kinds.intersection(NEVER_SENT):
        return Failure("broke off its reply", describe(cause), is_passing=True, may_be_billed=True)
    if kinds & {"JSONDecodeError", "UnicodeDecodeError"}:
        return Failure("sent a reply that is not JSON", describe(cause), may_be_billed=True)
    return Failure("was not asked, because the request could not be made", describe(cause))


def _is_passing(status: int | None) -> bool:
    return status is not None and (status in (408, 409, 429) or status >= 500)
