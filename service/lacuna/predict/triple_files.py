"""Reading triples to judge or to test on as an import would, so that their terms are those of the KB."""

from collections.abc import Iterator
from itertools import islice

from lacuna.errors import InputError
from lacuna.exchange.import_models import ImportRequest
from lacuna.exchange.importing import Import
from lacuna.exchange.sources import check_exists, source_name
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple
from lacuna.progress import Progress, silent


def read_triples(
    store: Store,
    location: str,
    options: ImportRequest,
    progress: Progress = silent,
    *,
    most: int | None = None,
) -> tuple[list[Triple], list[str]]:
    """The triples at a path, a URL or `-` in order, and the readers' warnings. It never touches the database.

    None at all, or more than `most`, is an `InputError`.
    """
    check_exists(location)
    run, name = _Unstored(store, options, progress), source_name(location)
    run.add_documents(name, run.sources.at(location, options.format), options.table)
    if not (triples := list(islice(run.triples(), most and most + 1))):
        raise InputError("It has no facts.", source=name)
    if most and len(triples) > most:
        raise InputError(f"It has over {most:,} triples. Split it.", source=name)
    passed_over = [f"Passed over {file.source}: {file.reason}." for file in run.sources.passed_over]
    return triples, run.reading.warnings + passed_over


class _Unstored(Import):
    def triples(self) -> Iterator[Triple]:
        return (triple for s, p, o, _ in self._batches() for triple in zip(s, p, o, strict=True))
