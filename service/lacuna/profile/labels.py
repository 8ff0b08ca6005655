"""Readable names for the terms of a reply."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lacuna.kb.catalog import Catalog
from lacuna.kb.store import Store
from lacuna.kb.terms import is_literal
from lacuna.model import Labels
from lacuna.profile.languages import wanted_languages
from lacuna.profile.naming import Naming, is_known_label, plain_name
from lacuna_cypher.named import query


def labels_of(store: Store, terms: Iterable[str], language: str | None = None) -> Labels:
    """The name of each canonical term, but for literals and for terms that are their own name.

    `language` is one or more tags with commas between. It goes before the HTTP request's and the setting.
    """
    resources = [term for term in dict.fromkeys(terms) if not is_literal(term)]
    catalog, languages = store.catalog(), wanted_languages(store.settings, language)
    found = _read(store, catalog, Naming.of(filter(is_known_label, catalog.by_term)), resources, languages)
    return {term: name for term in resources if (name := found.get(term) or plain_name(term)) != term}


def _read(
    store: Store, catalog: Catalog, naming: Naming, terms: list[str], languages: Sequence[str]
) -> dict[str, str | None]:
    by_type = {catalog.by_term[term].type: term for term in naming.shown}
    values: dict[str, dict[str, list[str]]] = defaultdict(dict)
    if terms and by_type:
        for term, type_, texts in store.database.run(
            query("read.names"), subjects=terms, types=list(by_type)
        ):
            values[term][by_type[type_]] = texts
    return {term: naming.choose(texts, languages) for term, texts in values.items()}
