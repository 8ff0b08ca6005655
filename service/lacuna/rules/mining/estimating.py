"""How much memory mining will take, from the catalog alone."""

from lacuna.kb.catalog import Catalog
from lacuna.rules.mining.options import MAX_ROWS, MiningOptions
from lacuna.rules.mining.results import MiningEstimate

_BASE_BYTES = 340 * 2**20
"""Python, its libraries and the compiler on a first run. Later runs need about 140 MB less."""
_FACT_BYTES = 120
_TERM_BYTES = 150
_RULE_BYTES = 1000
_ROW_BYTES = 500
"""For a rule that is held before filtering."""


def estimate_mining(catalog: Catalog, options: MiningOptions) -> MiningEstimate:
    """Reads no facts. With constants or four atoms it allows for as many rules as may be held."""
    facts = sum(predicate.facts for predicate in catalog.predicates)
    peak = _BASE_BYTES + _FACT_BYTES * facts + _TERM_BYTES * catalog.num_terms
    if options.constants or options.max_atoms > 3:
        peak += _RULE_BYTES * options.max_rules + _ROW_BYTES * max(MAX_ROWS, options.max_rules)
    return MiningEstimate(facts=facts, predicates=len(catalog.by_term), peak_megabytes=peak // 2**20)
