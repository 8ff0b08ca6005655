"""Serve the API and the workbench with waitress."""

import errno
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from copy import copy
from ipaddress import ip_address
from typing import Any, cast

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import ErrorTask
from werkzeug.exceptions import HTTPException

from lacuna.api.app import create_app
from lacuna.api.bodies import has_file
from lacuna.api.imports import UPLOAD_PATH, upload_too_large
from lacuna.api.problems import MEDIA_TYPE, Problem, body_too_large
from lacuna.api.warming import warming
from lacuna.errors import InputError
from lacuna.knowledge_base import KnowledgeBase
from lacuna.settings import Settings

_THREADS = 8
# Waitress hangs up on a body past its limit, and some clients then miss the reply. So a body that is only
# a little too large is received in full, and the application refuses it.
_GRACE_BYTES = 16 * 2**20


def announce(url: str) -> None:
    """Tell the user where to go."""
    print(f"Open the workbench in a browser: {url}", file=sys.stderr)
    print(f"The API is described at {url}/reference. Press Ctrl+C to stop.", file=sys.stderr)


def serve_forever(kb: KnowledgeBase, host: str, port: int, ready: Callable[[str], None] = announce) -> None:
    """Serve until SIGTERM or Ctrl+C, and return. Call it from the main thread.

    Port 0 takes any free port. `ready` gets the URL once requests are accepted. Requests under way at the
    end have five seconds to finish.
    """
    settings = kb.store.settings
    # Requests go to a second, silent facade: their progress does not belong on the server's terminal.
    with listen(settings, host, port) as listener, KnowledgeBase(**dict(settings)) as quiet:
        kb.stats()  # Starts the database, so that its progress and its faults show now.
        server = create_http_server(quiet, listener)
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            ready(_url(listener))
            with warming(quiet):
                server.run()
        except KeyboardInterrupt:
            pass  # It came before waitress, which ends quietly on one, was running.
        finally:
            signal.signal(signal.SIGTERM, previous)
            server.close()


def create_http_server(kb: KnowledgeBase, listener: socket.socket) -> Any:
    """A waitress server that is ready to `run`."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request waits.
    app = create_app(kb)
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=_THREADS,
        ident="Lacuna",
        max_request_body_size=kb.store.settings.max_body_bytes + _GRACE_BYTES,
    )
    server.channel_class = _channel_class(app, kb.store.settings)
    return server


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """A listening socket. An address that other machines can reach is refused without a token."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"There is no host {host!r}. Give an address, such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda info: info[0] != socket.AF_INET)
    if not ip_address(address[0]).is_loopback and not settings.token:
        raise InputError(
            f"On {host}, anyone on the network could read and change the KB. "
            "Set LACUNA_TOKEN to a long random secret, or serve on 127.0.0.1."
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use on {host}. Choose another with --port.") from None
        cause = os.strerror(error.errno or errno.EINVAL)
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _ProblemTask(ErrorTask):
    """Answers what waitress refuses before the application sees it with a problem document too."""

    def execute(self) -> None:
        request = cast(Any, self.request)  # Waitress's type stubs lack its error.
        error = request.error
        if error.code == 413:
            problem = request.if_too_large
        else:
            problem = Problem.of(error.code, "The server cannot take this request. Check its HTTP headers.")
        body = problem.encode()
        self.status = f"{problem.status} {problem.title}"
        self.response_headers = [("Content-Type", MEDIA_TYPE), ("Connection", "close")]
        self.close_on_finish = True
        self.content_length = len(body)
        self.write(body)


def _channel_class(app: Flask, settings: Settings) -> type[HTTPChannel]:
    """Waitress stores a whole body before the application sees the request, and has one limit for all.

    The larger limit for files is given here, and only to a request that the guards will let in.
    """

    class Parser(HTTPRequestParser):
        if_too_large = body_too_large(settings.max_body_bytes)

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            parsed = cast(Any, self)  # Waitress's type stubs are wrong about these two.
            if (parsed.command, parsed.path) != ("POST", UPLOAD_PATH):
                return
            environ = {f"HTTP_{name}": value for name, value in self.headers.items()}
            environ["CONTENT_TYPE"] = self.headers.get("CONTENT_TYPE", "")
            with app.test_request_context(UPLOAD_PATH, method="POST", environ_overrides=environ):
                try:
                    app.preprocess_request()
                except HTTPException as refusal:
                    self.if_too_large = Problem.of(refusal.code or 400, refusal.description or "")
                    return
                if has_file():
                    self.if_too_large = upload_too_large(settings.max_upload_bytes)
                    self.adj = copy(self.adj)
                    self.adj.max_request_body_size = settings.max_upload_bytes + _GRACE_BYTES

    class Channel(HTTPChannel):
        parser_class = Parser
        error_task_class = _ProblemTask

    return Channel
