"""Processes that outlive the command that starts them."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

Role = Literal["server", "watcher"]

WATCHER_MODULE = "lacuna.kb.managed.watcher"
_FOLDER_OPTION = "--home-dir"
_STOP_SECONDS = 60
# Options meant for another Java or Neo4j could open ports or move the data. Lacuna's own hold secrets.
_WITHHELD_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "NEO4J_", "LACUNA_")


def detach(command: list[str], role: Role, folder: Path, log: Path) -> psutil.Process:
    """Start `command` for `folder`, out of reach of this terminal's Ctrl-C and of its pipes."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with log.open("ab") as output:
        child = subprocess.Popen(
            [*command, _FOLDER_OPTION, str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=environment(),
            start_new_session=True,
            creationflags=flags,
        )
    process = psutil.Process(child.pid)
    threading.Thread(target=child.wait, name=f"reap the {role}", daemon=True).start()
    return process


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD_VARIABLES)}


def find(pid: int, role: Role, folder: Path) -> psutil.Process | None:
    """Process `pid`, if its command line shows that role in that folder. Ids alone get reused."""
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        command = process.cmdline()
        if (
            command[-2:-1] == [_FOLDER_OPTION]
            and (WATCHER_MODULE in command) == (role == "watcher")
            and (command[-1] == str(folder) or folder.samefile(command[-1]))
        ):
            return process
    return None


def find_all(role: Role, folder: Path) -> Iterator[psutil.Process]:
    """Like `find`, among all the machine's processes."""
    return filter(None, (find(pid, role, folder) for pid in psutil.pids()))


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def listening_port(process: psutil.Process) -> int | None:
    # A process that is exiting may deny access to its sockets.
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
        for connection in process.net_connections("tcp4"):
            if connection.status == psutil.CONN_LISTEN:
                return connection.laddr.port
    return None


def end(process: psutil.Process, *, grace_seconds: float = _STOP_SECONDS) -> None:
    """Ask the process to stop, kill it once the grace is over, and return when it and its own are gone."""
    deadline = time.monotonic() + grace_seconds
    children = []
    with suppress(psutil.NoSuchProcess):
        children = process.children(recursive=True)
        if grace_seconds:
            process.terminate()
        while is_alive(process):
            if time.monotonic() >= deadline:
                process.kill()
            time.sleep(0.02)
    for child in children:
        end(child, grace_seconds=0)
