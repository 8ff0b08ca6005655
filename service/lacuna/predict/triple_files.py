"""Reading a list of triples to judge, from any file that could be imported."""

from lacuna.errors import InputError
from lacuna.exchange import rdf, tables
from lacuna.exchange.formats import FORMATS
from lacuna.exchange.reading import Reading
from lacuna.exchange.sources import Sources, check_exists, source_name
from lacuna.kb.terms import Triple
from lacuna.predict.models import MAX_FACTS
from lacuna.settings import Settings


def read_triples(
    location: str, settings: Settings, options: tables.TableOptions
) -> tuple[list[Triple], list[str]]:
    """The triples at a path or a URL, in order, and the reader's warnings. Too many are refused."""
    check_exists(location)
    reading, triples = Reading(settings), list[Triple]()
    for document in Sources(reading).at(location):
        if document.format not in FORMATS:
            reason = f"Its name does not tell its format. End it in one of {', '.join(FORMATS)}."
            raise InputError(reason, source=document.name)
        is_rdf = document.format in rdf.FORMATS
        for batch in (
            rdf.read_rdf(document, reading) if is_rdf else tables.read_facts(document, reading, options)
        ):
            triples += zip(batch.subjects, batch.predicates, batch.objects, strict=True)
            if len(triples) > MAX_FACTS:
                raise InputError(
                    f"It has over {MAX_FACTS:,} triples. Split it.", source=source_name(location)
                )
    return triples, reading.warnings
