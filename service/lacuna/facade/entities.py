"""`kb.entities`: search by label, an entity's facts, classes and readable names."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lacuna.facade import Group
from lacuna.profile.labels import NamesReply, NamesRequest, name_terms

if TYPE_CHECKING:
    from lacuna.profile.classes import ClassesReply
    from lacuna.profile.entity import EntityReply
    from lacuna.profile.search import SearchReply


class Entities(Group):
    def search(self, text: str, **options: Any) -> "SearchReply":
        """Find entities by name, best match first. `options` are the other fields of `SearchRequest`."""
        from lacuna.profile.search import SearchRequest, search

        return search(self._store, SearchRequest.parse({"text": text, **options}))

    def show(self, entity: str, **options: Any) -> "EntityReply":
        """An entity's facts, by predicate. `options` are the other fields of `EntityRequest`."""
        from lacuna.profile.entity import EntityRequest, describe_entity

        return describe_entity(self._store, EntityRequest.parse({"entity": entity, **options}))

    def classes(self, **options: Any) -> "ClassesReply":
        """The classes that have members, largest first. `options` are the fields of `ClassesRequest`."""
        from lacuna.profile.classes import ClassesRequest, list_classes

        return list_classes(self._store, ClassesRequest.parse(options))

    def names(self, terms: Iterable[str], language: str | None = None) -> NamesReply:
        """The readable name of each term."""
        return name_terms(self._store, NamesRequest.parse({"terms": terms, "language": language}))
