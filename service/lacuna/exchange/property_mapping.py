"""How the nodes and relationships of a property graph become facts, and what is lost on the way."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any
from urllib.parse import quote

from neo4j.time import DateTime
from neo4j.vector import Vector

from lacuna.exchange.names import term_for_iri
from lacuna.exchange.property_values import literal_for_value
from lacuna.kb.terms import RDF_TYPE, Triple, literal, resource

_BOOKKEEPING = {"_GraphConfig", "_NsPrefDef", "_MapDef", "_MapNs", "_n10sValidatorConfig"}
"""The labels under which neosemantics keeps its settings."""
_TAGGED = re.compile(r"(.*)@([a-z]{2,3}(?:-[A-Za-z0-9]{1,8})*)", re.DOTALL)
_TYPED = re.compile(r"(.*)\^\^([\w.-]+(?:__|:)[^\s<>\"]+)", re.DOTALL)
_MAX_KEY_CHARACTERS = 1000


class Mapper:
    """Give it all nodes, then the relationships.

    `keys` are the labels and properties of uniqueness constraints. `prefixes` and `config` are those of
    neosemantics, and empty for other graphs.
    """

    def __init__(
        self, keys: Sequence[tuple[str, list[str]]], prefixes: Mapping[str, str], config: Mapping[str, Any]
    ) -> None:
        self._keys = sorted(keys)
        self._prefixes = prefixes
        self._config = config
        self._names: dict[str, str | None] = {}
        self._taken: set[str] = set()
        self._losses: dict[str, Counter[str]] = {}

    def node(self, element: str, labels: list[str], properties: dict[str, Any]) -> Iterator[Triple]:
        if _BOOKKEEPING.intersection(labels):
            self._names[element] = None
            return
        uri = properties.get("uri")
        if "Resource" in labels and uri and isinstance(uri, str):
            name = _name_for_uri(uri, element)
            labels = [label for label in labels if label != "Resource"]
            properties = {key: value for key, value in properties.items() if key != "uri"}
        else:
            name = self._name_by_key(labels, properties) or f"node/{element}"
        self._names[element] = name
        for label in labels:
            yield name, RDF_TYPE, self._vocabulary(label)
        for key, value in properties.items():
            for term in self._literals(key, value):
                yield name, self._vocabulary(key), term

    def knows(self, *elements: str) -> bool:
        return all(element in self._names for element in elements)

    def relationship(self, start: str, kind: str, end: str, properties: list[str]) -> Iterator[Triple]:
        if (subject := self._names[start]) and (object := self._names[end]):
            for key in properties:
                self._lose(
                    "A fact has no properties, so those of relationships were left out", f"{kind}.{key}"
                )
            yield subject, self._vocabulary(kind), object

    def losses(self) -> Iterator[str]:
        for loss, counts in self._losses.items():
            listed = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(20))
            yield f"{loss}: {listed}{f' and {len(counts) - 20:,} more' if len(counts) > 20 else ''}."

    def _name_by_key(self, labels: list[str], properties: dict[str, Any]) -> str | None:
        for label, keys in self._keys:
            if label in labels and all(key in properties for key in keys):
                parts = [label, *(str(properties[key]) for key in keys)]
                name = "/".join(re.sub(r"[%/:\0]", lambda m: quote(m[0], safe=""), part) for part in parts)
                # To a constraint, 1 and "1" differ, and so do the values of two keys of one label.
                if name not in self._taken and len(name) <= _MAX_KEY_CHARACTERS:
                    self._taken.add(name)
                    return resource(name)
        return None

    def _vocabulary(self, name: str) -> str:
        prefix, mark, local = name.partition("__")
        return term_for_iri(self._prefixes[prefix] + local if mark and prefix in self._prefixes else name)

    def _literals(self, key: str, value: object) -> Iterator[str]:
        values = value.to_native() if isinstance(value, Vector) else value
        if not isinstance(values, list):
            values = [values]
        elif len(values) > 1 and not self._config:  # neosemantics keeps a set of values as a list.
            self._lose("Lists became one fact for each value, without order or repeats", key)
        for item in values:
            if isinstance(item, DateTime) and getattr(item.tzinfo, "zone", "UTC") not in ("UTC", None):
                self._lose("Times keep their offset, but not the name of their zone", key)
            if term := self._annotated(item) or literal_for_value(item):
                yield term
            else:
                self._lose("Values that no datatype fits were left out", key)

    def _annotated(self, value: object) -> str | None:
        """The literal for text to which neosemantics appended a datatype or a language."""
        if isinstance(value, str):
            if self._config.get("_keepCustomDataTypes") and (match := _TYPED.fullmatch(value)):
                return literal(match[1], self._vocabulary(match[2]))
            if self._config.get("_keepLangTag") and (match := _TAGGED.fullmatch(value)):
                return literal(match[1], language=match[2])
        return None

    def _lose(self, loss: str, name: str) -> None:
        self._losses.setdefault(loss, Counter())[name] += 1


def _name_for_uri(uri: str, element: str) -> str:
    if uri.startswith(("bnode://", "_:")):
        # An element id names its database too, so the blank nodes of two databases stay apart.
        return f"_:{blake2b(f'{element} {uri}'.encode(), digest_size=8).hexdigest()}-0"
    return term_for_iri(uri)
