import json
import os
import re
import select
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import requests


@pytest.fixture
def users_database():
    """A port that only shows whether anybody connected."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def test_the_demo_tours_serves_and_leaves_nothing_behind(users_database, tmp_path):
    scratch, workspace = tmp_path / "scratch", tmp_path / "mine"
    scratch.mkdir()
    variables = {"LACUNA_NEO4J_URI": f"bolt://127.0.0.1:{users_database.getsockname()[1]}"}
    variables |= {"LACUNA_HOME": str(workspace), "TMPDIR": str(scratch), "COLUMNS": "80"}
    command = [Path(sys.executable).with_name("lacuna"), "demo", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shown = ""
            while '"limit"' not in shown and (line := demo.stdout.readline()):
                shown += line
            replies = [send(line) for line in re.findall(r"^curl .*?(?=\n\n|\Z)", shown, re.M | re.S)]
            helpers = [each for each in psutil.process_iter(["cmdline"]) if works_in(each, scratch)]
        finally:
            demo.terminate()

    rows = [list(map(float, row)) for row in re.findall(r"([\d.]+)% +[\d.]+% \(([\d.]+)-([\d.]+)\)", shown)]
    assert len(rows) == 4 + 5
    assert all(low <= true <= high for true, low, high in rows)
    assert "[recursive]" in shown
    assert "Wren Farthing" in shown
    assert max(map(len, shown.partition("\ncurl ")[0].splitlines())) <= 80

    stats, confidence, questions = replies
    assert 2000 < stats["facts"] < 6000
    assert confidence["results"][0]["confidence"]["basis"] == "audit"
    assert len(questions["questions"]) == 3

    assert demo.returncode == 0
    assert helpers
    assert not any(works_in(each, scratch) for each in psutil.process_iter(["cmdline"]))
    assert not list(scratch.iterdir())
    assert not workspace.exists()
    assert not select.select([users_database], [], [], 0)[0]


def send(curl_line):
    words = shlex.split(curl_line)
    body = json.loads(words[-1]) if "-d" in words else None
    return requests.request("POST" if body else "GET", words[1], json=body, timeout=60).json()


def works_in(process, folder):
    return any(str(folder) in word for word in process.info["cmdline"] or ())
