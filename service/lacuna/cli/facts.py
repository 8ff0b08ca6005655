"""The commands that bring facts in and count them."""

from pathlib import Path

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.text import count

_FILE = click.Path(path_type=Path)


@click.command("import")
@click.argument("sources", nargs=-1, type=_FILE)
@click.option("--labels", type=_FILE, help="A table of ids and their labels.")
@click.option("--types", type=_FILE, help="A table of entities and their classes.")
@click.option("--base", metavar="IRI", help="What relative IRIs are resolved against.")
@common_options
def import_(
    run: Invocation, sources: tuple[Path, ...], labels: Path | None, types: Path | None, base: str | None
) -> None:
    """Add the facts of TSV and RDF files."""
    with run.open() as kb:
        reply = kb.import_files(*sources, labels=labels, types=types, base=base)
    run.show(reply, lambda reply: f"Read {count(reply.read, 'fact')}; {reply.added:,} new.")


@click.command()
@common_options
def stats(run: Invocation) -> None:
    """Count the facts, entities and predicates."""
    with run.open() as kb:
        reply = kb.stats()
    run.show(
        reply,
        lambda kb: (
            f"{count(kb.facts, 'fact')}, {count(kb.entities, 'entity', 'entities')} and "
            f"{count(kb.predicates, 'predicate')} at revision {kb.revision}."
        ),
    )
