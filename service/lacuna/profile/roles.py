"""Which predicates state knowledge, as opposed to names and bookkeeping."""

from lacuna.kb.terms import OWL, RDF, RDF_TYPE, RDFS, SKOS

_NAMES = {f"{SKOS}{name}" for name in ("prefLabel", "altLabel", "hiddenLabel")}


def is_knowledge(predicate: str) -> bool:
    """Types are knowledge. Labels and the rest of the RDF, RDFS and OWL vocabularies are not."""
    return predicate == RDF_TYPE or not (predicate.startswith((RDF, RDFS, OWL)) or predicate in _NAMES)
