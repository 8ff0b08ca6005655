"""Finding entities by name."""

import threading
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from lacuna.kb.snapshot import Snapshot
from lacuna.kb.store import Store
from lacuna.kb.terms import is_literal
from lacuna.model import Labels, Languages, Model, Term
from lacuna.paging import Page, PageRequest, slice_page
from lacuna.profile.building import current_profile
from lacuna.profile.labels import labels_in, naming_of
from lacuna.profile.languages import wanted_languages
from lacuna.profile.lookup import find_members
from lacuna.profile.naming import plain_name
from lacuna.profile.profile import Profile
from lacuna.profile.search_names import Names
from lacuna.profile.search_words import words_of

_names: WeakKeyDictionary[Profile, Names] = WeakKeyDictionary()
_building = threading.Lock()


class SearchRequest(PageRequest):
    text: str = Field(min_length=1, max_length=500)
    """Words or their beginnings, in any order, or a term."""
    type: Term | None = None
    """Only entities of this class or its subclasses. It is given as a term or by its name."""
    language: Languages | None = None
    """The language of the names in the reply. Names in all languages are searched."""
    limit: int = Field(10, ge=1, le=1000)
    """The most hits on the page."""


class Hit(Model):
    entity: str
    name: str
    matched: str
    """The name that matched, which may be an alternative one, in another language, or the local name."""
    classes: list[str]
    facts: int
    """The facts that it is in, as subject or object."""


class SearchReply(Page):
    revision: int
    hits: list[Hit]
    """Best first."""
    total: int
    """The hits on all pages."""
    labels: Labels


def search(store: Store, request: SearchRequest) -> SearchReply:
    """The entities with a name that matches, ignoring case, accents and punctuation."""
    profile = current_profile(store)
    snapshot = profile.snapshot
    with _building:
        if profile not in _names:
            _names[profile] = Names(snapshot, naming_of(profile), store.cache)
        names = _names[profile]
    allowed = None
    if request.type:
        allowed = np.zeros(len(snapshot.terms), bool)
        allowed[find_members(profile, request.type, "type")] = True
    wanted = slice_page(request, 0)[0]
    # Any other term is its own name, and is found without asking Neo4j.
    exact = _find_term(store, snapshot, request.text.strip()) if ":" in request.text else None
    words = words_of(request.text)
    matches = names.find(words, wanted.stop, allowed, exact)
    entities = matches.entities[wanted].tolist()
    kinds = [profile.types.objects_of(entity).tolist() for entity in entities]
    shown = [*entities, *(kind for each in kinds for kind in each)]
    labels = labels_in(snapshot, names.naming, shown, wanted_languages(store.settings, request.language))
    hits = [
        Hit(
            entity=(term := snapshot.terms[entity]),
            name=(name := labels.get(term) or plain_name(term)),
            matched=_explain(name, matched, words),
            classes=[snapshot.terms[kind] for kind in own],
            facts=int(names.facts[entity]),
        )
        for entity, matched, own in zip(entities, names.spell(matches.keys[wanted]), kinds, strict=True)
    ]
    return SearchReply(
        revision=snapshot.catalog.revision,
        hits=hits,
        total=matches.total,
        labels=labels,
        next_cursor=slice_page(request, matches.total)[1],
    )


def _find_term(store: Store, snapshot: Snapshot, text: str) -> int | None:
    """Neo4j's index spares the snapshot a map of all its terms."""
    found = store.find_terms(snapshot.catalog, [text]).get(text)
    return found.id if found and not is_literal(found.term) else None


def _explain(name: str, matched: str, words: list[str]) -> str:
    """The shown name if it matches as well, so that a hit is not put down to some translation."""
    own = words_of(name)
    return name if all(any(word.startswith(start) for word in own) for start in words) else matched
