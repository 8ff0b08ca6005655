"""The HTTP API, served over real sockets on loopback."""

import threading
from contextlib import ExitStack, contextmanager

import pytest
import requests
from waitress import wasyncore

from lacuna.api.server import create_http_server, listen
from lacuna.knowledge_base import KnowledgeBase


class Client(requests.Session):
    """Takes paths in place of URLs."""

    def __init__(self, port):
        super().__init__()
        self.port = port
        self.trust_env = False  # Never through a proxy.

    def request(self, method, path, **options):
        return super().request(method, f"http://127.0.0.1:{self.port}{path}", **{"timeout": 120, **options})


@contextmanager
def serving(kb):
    """A client of this KB's API, on a free port."""
    with listen(kb.store.settings, "127.0.0.1", 0) as listener:
        server, done = create_http_server(kb, listener), threading.Event()

        def run():
            # Waitress's own loop ends only on a signal, which a thread never gets.
            while not done.is_set():
                wasyncore.loop(timeout=0.01, map=server._map, count=1)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            with Client(listener.getsockname()[1]) as client:
                yield client
        finally:
            done.set()
            thread.join()
            server.task_dispatcher.shutdown()
            wasyncore.close_all(server._map)


@pytest.fixture
def api(kb):
    """A client of the API of the `kb` fixture."""
    with serving(kb) as client:
        yield client


@pytest.fixture
def api_with(neo4j, settings):
    """As `api`, with other settings: `api_with(token="secret")`."""
    with ExitStack() as stack:

        def start(**changes):
            kb = stack.enter_context(KnowledgeBase(settings.home, **neo4j | changes))
            return stack.enter_context(serving(kb))

        yield start
