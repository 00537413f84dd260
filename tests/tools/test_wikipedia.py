import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from designer.tools import Wikipedia, WikipediaError, wikipedia_search

ANSWERS = {
    "Tromsø & fjords?": {"query": {"pages": [{"pageid": 1, "title": "Tromsø", "extract": "Tromsø is a city."}]}},
    "zzzz": {"batchcomplete": True},
    "": {"error": {"code": "missingparam", "info": 'The "gsrsearch" parameter must be set.'}},
    "portal": "<html>",
}


class MediaWiki(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {name: value for name, (value,) in parse_qs(urlsplit(self.path).query, True).items()}
        asks_for_text = {"action": "query", "generator": "search", "prop": "extracts", "explaintext": "1"}
        is_polite = not self.headers["User-Agent"].startswith("Python-urllib")
        answer = ANSWERS.get(query["gsrsearch"]) if is_polite and asks_for_text.items() <= query.items() else None
        self.send_response(200 if answer else 403)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def url():
    with HTTPServer(("127.0.0.1", 0), MediaWiki) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/w/api.php"
        server.shutdown()


def test_the_best_articles_text_comes_from_the_configured_address(url, monkeypatch):
    monkeypatch.setenv("WIKIPEDIA_API_URL", url)
    assert wikipedia_search("Tromsø & fjords?") == Wikipedia(url)("Tromsø & fjords?") == "Tromsø is a city."


@pytest.mark.parametrize(
    ("q", "cause"),
    [("zzzz", "No article matches 'zzzz'"), ("", "must be set"), ("portal", "JSONDecodeError"), ("other", "403")],
)
def test_no_article_or_a_bad_answer_is_an_error(url, q, cause):
    with pytest.raises(WikipediaError, match=cause):
        Wikipedia(url)(q)
