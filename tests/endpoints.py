"""SPARQL endpoints on loopback: Oxigraph's server, and one that answers as badly as a test wishes."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs

import pyoxigraph as ox
import requests

JSON = {"Content-Type": "application/sparql-results+json"}


@contextmanager
def oxigraph(trig):
    """The URL of a real endpoint that holds this data."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [Path(sys.executable).with_name("oxigraph"), "serve", "--bind", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("Listening" in line for line in server.stderr)
            headers = {"Content-Type": "application/trig"}
            requests.post(f"http://{address}/store", trig.encode(), headers=headers).raise_for_status()
            yield f"http://{address}/query"
        finally:
            server.kill()


@contextmanager
def mock(respond):
    """A server that answers with `respond(request) -> status, headers, body`, and keeps its `requests`."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
            query = form.get("query", [""])[0]
            seen.append(SimpleNamespace(query=query, headers=self.headers, time=time.monotonic()))
            status, headers, body = respond(seen[-1])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        do_GET = do_POST  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            host = f"127.0.0.1:{server.server_port}"
            yield SimpleNamespace(host=host, url=f"http://{host}/sparql", requests=seen)
        finally:
            server.shutdown()


def answering(trig, cap=None, relabel=False):
    """A `respond` that runs queries on this data. It may cap its rows, and label blank nodes per reply."""
    store = ox.Store()
    store.load(trig, ox.RdfFormat.TRIG)

    def respond(request):
        try:
            result = json.loads(store.query(request.query).serialize(format=ox.QueryResultsFormat.JSON))
        except SyntaxError as error:
            return 400, {}, str(error)
        result["results"]["bindings"] = rows = result["results"]["bindings"][:cap]
        labels = {}
        for node in (node for row in rows for node in row.values() if node["type"] == "bnode"):
            label = labels.setdefault(node["value"], len(labels)) if relabel else node["value"]
            node["value"] = f"nodeID://b{label}"
        return 200, JSON, json.dumps(result)

    return respond
