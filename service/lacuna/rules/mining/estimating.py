"""How much memory mining will take, from the catalog alone."""

from lacuna.kb.catalog import Catalog
from lacuna.rules.mining.options import MiningOptions
from lacuna.rules.mining.results import MiningEstimate

_BASE_BYTES = 340 * 2**20
"""Python, its libraries and the compiler on a first run. Later runs need about 140 MB less."""
_FACT_BYTES = 120
_TERM_BYTES = 150
_RULE_BYTES = 1000


def estimate_mining(catalog: Catalog, options: MiningOptions) -> MiningEstimate:
    """Reads no facts. With constants or four atoms it allows for as many rules as may be kept."""
    facts = sum(predicate.facts for predicate in catalog.predicates)
    rules = options.max_rules if options.constants or options.max_atoms > 3 else 0
    peak = _BASE_BYTES + _FACT_BYTES * facts + _TERM_BYTES * catalog.num_terms + _RULE_BYTES * rules
    return MiningEstimate(facts=facts, predicates=len(catalog.by_term), peak_megabytes=peak // 2**20)
