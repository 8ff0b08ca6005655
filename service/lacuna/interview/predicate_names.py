"""What a question calls a predicate, and the way back from those words."""

from collections.abc import Mapping
from contextlib import suppress

from lacuna.errors import InputError
from lacuna.kb.catalog import Predicate
from lacuna.kb.terms import STANDARD_PREFIXES
from lacuna.profile.lookup import find_predicate
from lacuna.profile.naming import plain_name
from lacuna.profile.profile import Profile
from lacuna.profile.vocabularies import words

_IN_FULL = {"pref": "preferred", "alt": "alternative"}


def spoken_name(term: str, name: str, prefixes: Mapping[str, str]) -> str:
    """The predicate's `name`, unless that is only the end of its IRI, which is then read as words.

    A namespace counts even if a file has lost its `#`.

    >>> spoken_name("http://www.w3.org/2002/07/owlsameAs", "owlsameAs", {})
    'same as'
    """
    if name != plain_name(term) or name == term or not name.isalpha() or name[0].isupper():
        return name
    namespaces = (each.removesuffix("#") for each in (*prefixes.values(), *STANDARD_PREFIXES.values()))
    rest = min((term.removeprefix(namespace) for namespace in namespaces), key=len)
    return " ".join(_IN_FULL.get(word, word) for word in words(rest)) or name


def find_spoken(profile: Profile, text: str, field: str) -> Predicate:
    """As `find_predicate`, which also takes the words of a question, such as "birth date"."""
    catalog = profile.snapshot.catalog
    with suppress(InputError):
        return find_predicate(profile, text, field)
    spoken = " ".join(text.casefold().split())
    found = [
        p for t, p in catalog.by_term.items() if spoken_name(t, plain_name(t), catalog.prefixes) == spoken
    ]
    return found[0] if len(found) == 1 else find_predicate(profile, text, field)
