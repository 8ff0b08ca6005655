"""The small process that stops the server once nobody uses it."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lacuna.kb.managed import processes
from lacuna.kb.managed.class_archive import build_archive
from lacuna.kb.managed.folder import ServerFolder

_POLL_SECONDS = 1


def watch(server: psutil.Process, folder: ServerFolder) -> None:
    """Return when the server has ended, by this function's doing or not."""
    command = server.cmdline()
    while processes.is_alive(server):
        if folder.recorded_pid("server") != server.pid:
            # The workspace was deleted or moved. A clean stop would write to whatever is now at its path.
            processes.end(server, grace_seconds=0)
            return
        if _stop_if_idle(server, folder):
            build_archive(command)
            return
        time.sleep(_POLL_SECONDS)


def _stop_if_idle(server: psutil.Process, folder: ServerFolder) -> bool:
    # Files go missing while a workspace is being deleted, which the next round notices.
    with suppress(FileNotFoundError), folder.lock():
        if folder.count_users():
            folder.mark_used()
        elif folder.idle_seconds_left() <= 0:
            processes.end(server)
            return True
    return False


if __name__ == "__main__":
    home = Path(sys.argv[-1])
    if found := processes.find(int(sys.argv[1]), "server", home):
        watch(found, ServerFolder(home))
