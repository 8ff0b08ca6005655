"""Which rules read what they predict."""

from collections.abc import Mapping, Sequence, Set

from lacuna.kb.store import Store
from lacuna.profile.building import families_of
from lacuna.profile.profile import Profile
from lacuna_cypher import Rule


def find_recursive(store: Store, rules: Sequence[Rule]) -> list[bool]:
    """Whether each body reads the head predicate or a twin of it, negated or not.

    The recorded body then says something about whether the head is recorded, which biases IPW.
    """
    heads = {rule.head.predicate for rule in rules if rule.head.predicate not in rule.predicates}
    families = store.read(lambda catalog: families_of(store, catalog, heads)) if heads else {}
    return _reading_family(rules, families)


def recursive_in(profile: Profile, rules: Sequence[Rule]) -> list[bool]:
    """As `find_recursive`, for one who has the whole profile."""
    catalog = profile.snapshot.catalog
    families = {
        head: {catalog.predicates[member].term for member in profile.family(catalog.by_term[head].id)}
        for head in {rule.head.predicate for rule in rules} & catalog.by_term.keys()
    }
    return _reading_family(rules, families)


def _reading_family(rules: Sequence[Rule], families: Mapping[str, Set[str]]) -> list[bool]:
    return [
        not families.get(rule.head.predicate, {rule.head.predicate}).isdisjoint(rule.predicates)
        for rule in rules
    ]
