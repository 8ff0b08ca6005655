"""`kb.entities`: search by label, and readable names."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lacuna.facade import Group
from lacuna.profile.labels import NamesReply, NamesRequest, name_terms

if TYPE_CHECKING:
    from lacuna.profile.search import SearchReply


class Entities(Group):
    def search(self, text: str, **options: Any) -> "SearchReply":
        """Find entities by name, best match first. `options` are the other fields of `SearchRequest`."""
        from lacuna.profile.search import SearchRequest, search

        return search(self._store, SearchRequest.parse({"text": text, **options}))

    def names(self, terms: Iterable[str], language: str | None = None) -> NamesReply:
        """The readable name of each term."""
        return name_terms(self._store, NamesRequest.parse({"terms": terms, "language": language}))
