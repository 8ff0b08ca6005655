import json
import os
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_it_serves_until_sigterm(neo4j, settings):
    variables = {f"LACUNA_{name.upper()}": value for name, value in neo4j.items()}
    command = [
        Path(sys.executable).with_name("lacuna"),
        "serve",
        "--port=0",
        "--json",
        "--home",
        settings.home,
    ]
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            connection = HTTPConnection(json.loads(server.stdout.readline())["url"].removeprefix("http://"))
            connection.request("GET", "/v1/kb")
            assert (connection.host, json.load(connection.getresponse())["facts"]) == ("127.0.0.1", 0)
            server.terminate()
            assert server.wait(30) == 0
            assert "Traceback" not in server.stderr.read()
            connection.close()
        finally:
            server.kill()


def test_a_port_in_use(run_cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_cli("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "is in use on 127.0.0.1. Choose another with --port." in done.stderr


def test_it_needs_a_token_beyond_loopback(run_cli):
    done = run_cli("serve", "--host", "0.0.0.0", "--port", 0)
    assert done.returncode == 2
    assert "Set LACUNA_TOKEN" in done.stderr
