"""The page of --report as Chromium shows it, from a server on the loopback that notes requests."""

import os
import subprocess
import tempfile
import threading
import unittest
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from product import gasket


class Server(ThreadingHTTPServer):
    page = b""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[str] = []


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:  # noqa: N802
        self.server.requests.append(self.path)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.page)

    def log_message(self, *arguments: object) -> None:
        pass


class Document(HTMLParser):
    """The elements, and the text directly inside each."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.attributes: set[str] = set()
        self.texts: dict[str, list[str]] = {}
        self.open_tag: str | None = None
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.attributes.update(name for name, _ in attrs)
        self.texts.setdefault(tag, []).append("")
        self.open_tag = tag

    def handle_endtag(self, tag: str) -> None:
        self.open_tag = None

    def handle_data(self, data: str) -> None:
        if self.open_tag:
            self.texts[self.open_tag][-1] += data


def load_in_chromium(address: str, profile: Path) -> Document:
    command = [
        "chromium",
        "--headless",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # or it would not start
        "--disable-gpu",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={profile}",
        "--dump-dom",
        address,
    ]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120)
    return Document(shown.stdout.decode())


class ReportTest(unittest.TestCase):
    def test_it_loads_nothing_and_names_stay_text(self) -> None:
        server = Server()
        self.addCleanup(server.server_close)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        markup = [
            f"<img src='{server.address}/image' onerror=alert(1)>",
            "</td></table><script>document.body.remove()</script>",
            f"</pre><style>@import '{server.address}/style';</style><!--",
            'a, "b" &amp; {0} `c`',
            "=1+1",
            "Zürich 東京",
        ]
        shown_as = {name.encode(): name for name in markup} | {
            b"caf\xe9<b>": "caf\\xe9<b>",
            b"red\x1b[31m": "red\\x1b[31m",
            "\u202eexe.txt".encode(): "\\u202eexe.txt",
        }
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            edges, titles, page = folder / "<u>&.tsv", folder / "titles.tsv", folder / "run.html"
            edges.write_bytes(b"<s>\t<q>\n" + b"".join(b"hub\t%s\n" % name for name in shown_as))
            titles.write_text("id\ttitle\nhub\t<marquee>\n")
            flags = ["--header", "--workers", "2", "--quiet"]
            gasket("pagerank", edges, *flags, "--titles", titles, "--report", page)
            # Without its policy, which would hide a request that the page tries to make.
            server.page = page.read_bytes().replace(b"Content-Security-Policy", b"Unheeded")
            document = load_in_chromium(f"{server.address}/run.html", folder / "profile")

        self.assertEqual(server.requests, ["/run.html"])
        self.assertEqual(document.texts["h1"], ["gasket pagerank"])
        self.assertLessEqual({*shown_as.values(), "<marquee>"}, set(document.texts["td"]))
        command_line, summary, *_ = document.texts["pre"]
        self.assertIn(f"'{edges}'", command_line)
        self.assertIn("columns '<s>' and '<q>'", summary)
        self.assertFalse({"script", "img", "b", "u", "s", "q", "marquee"} & document.texts.keys())
        self.assertFalse({"src", "onerror"} & document.attributes)
        self.assertEqual([len(document.texts[tag]) for tag in ("style", "link")], [1, 1])
        self.assertEqual(len(document.texts["polyline"]), 1)
