"""The command that serves the workbench and the HTTP API."""

import json

import click

from lacuna.cli.common import Invocation, common_options


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs LACUNA_TOKEN.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@common_options
def serve(run: Invocation, host: str, port: int) -> None:
    """Serve the web workbench and the HTTP API."""
    from lacuna.api.server import announce, serve_forever

    def print_json(url: str) -> None:
        click.echo(json.dumps({"url": url}))

    with run.open() as kb:
        serve_forever(kb, host, port, print_json if run.as_json else announce)
