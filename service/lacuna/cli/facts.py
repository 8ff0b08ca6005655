"""The command that counts facts."""

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.text import count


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
