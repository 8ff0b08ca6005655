"""The command that says how often rules are right."""

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.confidence_options import PropensityFor, propensity_options, rule_file_named
from lacuna.cli.confidence_table import print_confidences


@click.command()
@click.argument("rules", nargs=-1, metavar="[RULE]...")
@click.option("--rules", "rule_path", metavar="FILE", help="A file of rules: Lacuna's, AMIE's or AnyBURL's.")
@click.option("--show-cypher", is_flag=True, help="Print the query that counts each rule.")
@propensity_options
@common_options
def confidence(
    run: Invocation,
    rules: tuple[str, ...],
    rule_path: str | None,
    propensity: PropensityFor,
    show_cypher: bool,
) -> None:
    """Estimate how often rules are right.

    \b
    lacuna confidence 'livesIn(?a, ?b) :- bornIn(?a, ?b)' --propensity 0.3
    lacuna confidence --rules amie.txt --propensity '{"kind":"popularity","k":0.1}'
    lacuna confidence --rules amie.txt --propensity chances.csv --propensity-default 0.2
    """
    from lacuna.exchange.text import read_text

    if not rules and rule_path is None:
        raise click.UsageError("Give at least one rule, or --rules FILE.")
    rule_file = None if rule_path is None else read_text(rule_path)
    with rule_file_named(rule_path) as warnings, run.open() as kb:
        reply = kb.confidence(list(rules), propensity=propensity(kb), rule_file=rule_file)
        warnings += reply.warnings
    run.show(reply, lambda reply: print_confidences(reply, show_cypher=show_cypher))
