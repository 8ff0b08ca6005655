"""Reading held-out triples as an import would, so that their terms are those of the training facts."""

from lacuna.errors import InputError
from lacuna.exchange.import_models import ImportRequest
from lacuna.exchange.importing import Import
from lacuna.exchange.sources import check_exists, source_name
from lacuna.kb.store import Store
from lacuna.kb.terms import Triple
from lacuna.progress import Progress, silent


def read_split(
    store: Store, location: str, options: ImportRequest, progress: Progress = silent
) -> tuple[list[Triple], list[str]]:
    """The triples at a path, a URL or `-`, and the readers' warnings. It never touches the database."""
    check_exists(location)
    run, name = _Unstored(store, options, progress), source_name(location)
    run.add_documents(name, run.sources.at(location, options.format), options.table)
    if not (triples := run.triples()):
        raise InputError("It has no facts.", source=name)
    passed_over = [f"Passed over {file.source}: {file.reason}." for file in run.sources.passed_over]
    return triples, run.reading.warnings + passed_over


class _Unstored(Import):
    def triples(self) -> list[Triple]:
        return [triple for s, p, o, _ in self._batches() for triple in zip(s, p, o, strict=True)]
