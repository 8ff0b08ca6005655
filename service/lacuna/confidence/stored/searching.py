"""Finding rules by the words that a reader sees in them."""

from collections.abc import Callable, Iterable

from lacuna.kb.store import Store
from lacuna.kb.terms import is_literal
from lacuna.profile.labels import labels_in, naming_of
from lacuna.profile.languages import wanted_languages
from lacuna.profile.naming import plain_name
from lacuna.profile.profile import Profile
from lacuna.profile.search_words import END, all_words, words_of
from lacuna.rules.wording import link_of
from lacuna_cypher import Rule


def mentioning(store: Store, profile: Profile, rules: Iterable[Rule], text: str) -> Callable[[Rule], bool]:
    """A test for each of these rules: is every word of `text` part of a label or local name in it?"""
    snapshot = profile.snapshot
    predicates: set[str] = set()
    constants: set[str] = set()
    for rule in rules:
        predicates.update((rule.head.predicate, *rule.predicates))
        constants.update(rule.constants)
    terms = list(predicates | constants)
    ids = (number for term in terms if not is_literal(term) and (number := snapshot.find(term)) is not None)
    labels = labels_in(snapshot, naming_of(profile), ids, wanted_languages(store.settings, None))

    def names(term: str) -> str:
        shown = link_of(term, labels.get(term)) if term in predicates else labels.get(term, "")
        return f"{shown} {plain_name(term)}"

    folded = " ".join(all_words(map(names, terms))).split(END)[:-1]
    holders = [
        {term for term, name in zip(terms, folded, strict=True) if word in name}
        for word in set(words_of(text))
    ]
    return lambda rule: all(
        not each.isdisjoint((rule.head.predicate, *rule.predicates, *rule.constants)) for each in holders
    )
