"""The command that says how often rules are right."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.confidence_table import print_confidences
from lacuna.cli.table_options import table_options
from lacuna.cli.text import warn
from lacuna.errors import InputError

if TYPE_CHECKING:
    from lacuna.exchange.tables import TableOptions
    from lacuna.knowledge_base import KnowledgeBase


@click.command()
@click.argument("rules", nargs=-1, metavar="[RULE]...")
@click.option("--rules", "rule_path", metavar="FILE", help="A file of rules: Lacuna's, AMIE's or AnyBURL's.")
@click.option("--propensity", metavar="JSON|FILE|NUMBER", help="The chance that a true fact is recorded.")
@click.option("--propensity-default", type=float, help="The chance for what a table does not list.")
@click.option(
    "--propensity-unit",
    type=click.Choice(["fact", "subject"]),
    help="Whether a table's chances are for single facts, or for all of a subject's values.",
)
@click.option("--show-cypher", is_flag=True, help="Print the query that counts each rule.")
@table_options
@common_options
def confidence(
    run: Invocation,
    rules: tuple[str, ...],
    rule_path: str | None,
    propensity: str | None,
    propensity_default: float | None,
    propensity_unit: str | None,
    show_cypher: bool,
    table: "TableOptions",
) -> None:
    """Estimate how often rules are right.

    \b
    lacuna confidence 'livesIn(?a, ?b) :- bornIn(?a, ?b)' --propensity 0.3
    lacuna confidence --rules amie.txt --propensity '{"kind":"popularity","k":0.1}'
    lacuna confidence --rules amie.txt --propensity chances.csv --propensity-default 0.2
    """
    from lacuna.confidence.scoring import RULE_FILE
    from lacuna.exchange.text import read_text

    if not rules and rule_path is None:
        raise click.UsageError("Give at least one rule, or --rules FILE.")
    rule_file = None if rule_path is None else read_text(rule_path)
    setting = None if propensity is None else _read_propensity(propensity)
    if not isinstance(setting, Path) and (propensity_default is not None or propensity_unit):
        raise click.UsageError("--propensity-default and --propensity-unit need a table as --propensity.")
    try:
        with run.open() as kb:
            if isinstance(setting, Path):
                setting = {
                    **_read_table(kb, setting, table, propensity_default),
                    "unit": propensity_unit or "fact",
                }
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
    """A number, JSON, the JSON in a file, or the path of a table."""
    from pydantic_core import from_json

    from lacuna.exchange.files import ending
    from lacuna.exchange.tables import FORMATS
    from lacuna.exchange.text import read_text

    with suppress(ValueError):
        return float(given)
    inline = given.lstrip().startswith(("{", "["))
    if not inline and not Path(given).exists():
        reason = f"{given} is not a number, a JSON object or a file. Try a number in (0, 1], such as 0.3."
        raise InputError(reason, field="propensity")
    if not inline and ending(given) in FORMATS and ending(given) != "txt":
        return Path(given)
    text = given if inline else read_text(given)
    if not inline and ending(given) != "json" and len(text.split()) > 1 and text.lstrip()[0] not in "{[":
        return Path(given)
    try:
        return from_json(text.encode(errors="replace"))
    except ValueError as error:
        raise InputError(
            f"This is not valid JSON: {error}.", field="propensity", source=None if inline else given
        ) from None


def _read_table(
    kb: "KnowledgeBase", path: Path, options: "TableOptions", default: float | None
) -> dict[str, Any]:
    from lacuna.confidence.propensity_table import read_propensity_table
    from lacuna.exchange.files import local_document
    from lacuna.exchange.reading import Reading

    reading = Reading(kb.store.settings)
    catalog = cache(kb.store.catalog)
    setting = read_propensity_table(
        local_document(path), reading, options, lambda name: catalog().find(name) is not None, default
    )
    for warning in reading.warnings:
        warn(warning)
    return setting
