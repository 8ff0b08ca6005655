"""`lacuna db`: the workspace's own Neo4j server."""

from typing import TYPE_CHECKING

import click

from lacuna.cli.common import Invocation, common_options

if TYPE_CHECKING:
    from lacuna.kb.managed import ServerStatus


@click.group()
def db() -> None:
    """Look at or stop the workspace's own Neo4j."""


@db.command()
@common_options
def status(run: Invocation) -> None:
    """Say whether the workspace's Neo4j is running, and where."""
    from lacuna.kb.managed import ManagedServer

    _note_outside_server(run)
    run.show(ManagedServer(run.settings).status(), _describe)


@db.command()
@common_options
def stop(run: Invocation) -> None:
    """Stop the workspace's Neo4j. The next command that needs it starts it again."""
    from lacuna.kb.managed import ManagedServer

    _note_outside_server(run)
    server = ManagedServer(run.settings)
    was_running = server.stop()
    run.show(
        server.status(), lambda now: f"Stopped Neo4j in {now.folder}." if was_running else _describe(now)
    )


def _describe(server: "ServerStatus") -> str:
    if not server.running:
        return f"Neo4j is not running in {server.folder}. It starts when a command needs it."
    if not server.uri:
        return f"Neo4j is starting or stopping in {server.folder} (process {server.pid})."
    return (
        f"Neo4j {server.version} is running at {server.uri}\n"
        f"  Process   {server.pid}, using {(server.memory_bytes or 0) / 1e6:,.0f} MB\n"
        f"  Folder    {server.folder}\n"
        "  Sign-in   user neo4j, with the password in that folder's file `password`"
    )


def _note_outside_server(run: Invocation) -> None:
    if run.settings.neo4j_uri:
        click.echo(
            "Other commands use the server at LACUNA_NEO4J_URI, which this one leaves alone.", err=True
        )
