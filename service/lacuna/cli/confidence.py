"""The command that says how often rules are right."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.confidence_table import print_confidences
from lacuna.cli.text import warn
from lacuna.errors import InputError


@click.command()
@click.argument("rules", nargs=-1, metavar="[RULE]...")
@click.option("--rules", "rule_path", metavar="FILE", help="A file of rules: Lacuna's, AMIE's or AnyBURL's.")
@click.option("--propensity", metavar="JSON|FILE|NUMBER", help="The chance that a true fact is recorded.")
@click.option("--show-cypher", is_flag=True, help="Print the query that counts each rule.")
@common_options
def confidence(
    run: Invocation, rules: tuple[str, ...], rule_path: str | None, propensity: str | None, show_cypher: bool
) -> None:
    """Estimate how often rules are right.

    \b
    lacuna confidence 'livesIn(?a, ?b) :- bornIn(?a, ?b)' --propensity 0.3
    lacuna confidence --rules amie.txt --propensity '{"kind":"popularity","k":0.1}'
    """
    from lacuna.confidence.scoring import RULE_FILE
    from lacuna.exchange.files import read_text

    if not rules and rule_path is None:
        raise click.UsageError("Give at least one rule, or --rules FILE.")
    rule_file = None if rule_path is None else read_text(rule_path)
    setting = None if propensity is None else _read_propensity(propensity)
    try:
        with run.open() as kb:
            reply = kb.confidence(list(rules), propensity=setting, rule_file=rule_file)
    except InputError as error:
        if error.source == RULE_FILE:
            error.source = rule_path
        raise
    for warning in reply.warnings:
        in_file = rule_path and warning.startswith(RULE_FILE)
        warn(f"{rule_path}{warning.removeprefix(RULE_FILE)}" if in_file else warning)
    run.show(reply, lambda reply: print_confidences(reply, show_cypher=show_cypher))


def _read_propensity(given: str) -> Any:
    """A number, JSON, or the JSON in a file."""
    from pydantic_core import from_json

    from lacuna.exchange.files import read_text

    with suppress(ValueError):
        return float(given)
    inline = given.lstrip().startswith(("{", "["))
    if not inline and not Path(given).exists():
        reason = f"{given} is not a number, a JSON object or a file. Try a number in (0, 1], such as 0.3."
        raise InputError(reason, field="propensity")
    text = given if inline else read_text(given)
    try:
        return from_json(text.encode(errors="replace"))
    except ValueError as error:
        raise InputError(
            f"This is not valid JSON: {error}.", field="propensity", source=None if inline else given
        ) from None
