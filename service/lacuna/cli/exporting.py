"""The command that writes the facts out."""

import shutil
import sys
from tempfile import TemporaryFile

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.text import count


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False))
@click.option("--format", help="ttl, nt, nq, trig, rdf, owl, jsonld, tsv or csv. [default: by FILE's ending]")
@click.option("--compression", help="gz, bz2, xz or zip. [default: by FILE's ending]")
@click.option("--drop-graphs", is_flag=True, help="Leave out graph names, which ttl, nt and rdf cannot hold.")
@common_options
def export(run: Invocation, file: str, **options: object) -> None:
    """Write all facts to FILE, or to stdout for -."""
    if file != "-":
        with run.open() as kb:
            reply = kb.export(file, **options)
        run.show(reply, lambda reply: f"Wrote {count(reply.facts, 'fact')} to {file}.")
        return
    if run.as_json:
        raise click.UsageError("The facts and --json cannot both go to stdout. Name a file.")
    # Half an export would look like a whole one to the next command in a pipe.
    with TemporaryFile() as whole:
        with run.open() as kb:
            kb.export(whole, **options)
        whole.seek(0)
        shutil.copyfileobj(whole, sys.stdout.buffer)
