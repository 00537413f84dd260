"""Search Wikipedia, or any MediaWiki site that has the TextExtracts extension."""

import json
import os
from http.client import HTTPException
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

from designer.errors import DesignerError, describe

_ENGLISH = "https://en.wikipedia.org/w/api.php"
# Wikimedia refuses clients that do not name themselves.
_HEADERS = {"User-Agent": "jupyter-graph-designer/0.1 (wikipedia_search tool)"}
_LARGEST_ANSWER = 8 * 2**20
_QUERY = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "generator": "search",
    "gsrlimit": "1",
    "prop": "extracts",
    "explaintext": "1",
    "redirects": "1",
}


class WikipediaError(DesignerError, LookupError):
    """No article matches, or the site could not be asked."""


class Wikipedia:
    """Search Wikipedia, and get the plain text of the article that matches best."""

    __name__ = "wikipedia_search"

    def __init__(self, url: str | None = None, timeout: float = 30) -> None:
        """`url` is the site's api.php: by default $WIKIPEDIA_API_URL, or else the English Wikipedia's."""
        self.url, self.timeout = url, timeout

    def __call__(self, q: str) -> str:
        url = self.url or os.environ.get("WIKIPEDIA_API_URL") or _ENGLISH
        if urlsplit(url).scheme not in ("http", "https"):
            raise WikipediaError(f"{url!r} is not a web address, such as {_ENGLISH}.")
        request = Request(f"{url}{'&' if '?' in url else '?'}{urlencode(_QUERY | {'gsrsearch': q})}", headers=_HEADERS)
        try:
            with urlopen(request, timeout=self.timeout) as response:
                answer = json.loads(response.read(_LARGEST_ANSWER))
            if "error" in answer:
                raise WikipediaError(f"{url} refused the search: {answer['error'].get('info')}")
            pages = answer.get("query", {}).get("pages", [])
            text = next((page.get("extract") for page in (pages.values() if isinstance(pages, dict) else pages)), None)
        except (OSError, HTTPException, ValueError, AttributeError, TypeError) as error:
            raise WikipediaError(f"{url} could not be searched: {describe(error)}") from None
        if not text:
            raise WikipediaError(f"No article matches {q!r}.")
        return str(text)


def wikipedia_search(q: str) -> str:
    return Wikipedia()(q)


wikipedia_search.__doc__ = Wikipedia.__doc__
