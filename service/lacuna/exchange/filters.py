"""Keeping only some predicates and languages, whatever the source."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

from lacuna.errors import InputError, did_you_mean
from lacuna.kb.encoding import Batch
from lacuna.kb.terms import STANDARD_PREFIXES, is_literal, shorten, spellings


class PredicateFilter:
    """Keeps the `wanted` predicates, or all if none is named, less the `unwanted` ones.

    `prefixes` may grow as the sources are read.
    """

    def __init__(self, wanted: Sequence[str], unwanted: Sequence[str], prefixes: Mapping[str, str]) -> None:
        self._wanted, self._unwanted, self._prefixes = wanted, unwanted, prefixes
        self._seen: set[str] = set()
        self._meanings: dict[str, set[str]] = {text: set() for text in (*wanted, *unwanted)}

    def __call__(self, batch: Batch) -> Batch:
        if not self._meanings:
            return batch
        self._resolve()
        present = set(batch.predicates)
        self._seen |= present
        kept = (self._terms(self._wanted) if self._wanted else present) - self._terms(self._unwanted)
        return batch if present <= kept else _select(batch, [p in kept for p in batch.predicates])

    def unmatched(self) -> list[str]:
        """A warning for each name that no fact had. Raises `InputError` if no wanted one was found."""
        self._resolve()
        prefixes = {**STANDARD_PREFIXES, **self._prefixes}
        known = {spelling for term in self._seen for spelling in (term, shorten(term, prefixes))}
        warnings = {
            text: f"No fact has the predicate {text}.{did_you_mean(text, known)}"
            for text, meanings in self._meanings.items()
            if meanings.isdisjoint(self._seen)
        }
        if self._wanted and warnings.keys() >= set(self._wanted):
            raise InputError(warnings[self._wanted[0]], field="predicates")
        return list(warnings.values())

    def _resolve(self) -> None:
        for text, meanings in self._meanings.items():
            new = set(spellings(text, self._prefixes)) - meanings
            if late := new & self._seen:
                reason = f"The prefix of {text} is declared only after some of its facts. Write {late.pop()}."
                raise InputError(reason, field="predicates" if text in self._wanted else "exclude_predicates")
            meanings |= new

    def _terms(self, texts: Iterable[str]) -> set[str]:
        return {term for text in texts for term in self._meanings[text]}


class LanguageFilter:
    """Drops literals tagged with other languages. `en` keeps `en-GB` too, and untagged values always stay."""

    def __init__(self, languages: Sequence[str]) -> None:
        self._ranges = tuple(f"{language.lower()}-" for language in languages)
        self._seen: set[str] = set()

    def __call__(self, batch: Batch) -> Batch:
        if not self._ranges:
            return batch
        tags = [_tag(term) for term in batch.objects]
        self._seen.update(tags)
        return _select(batch, [not tag or f"{tag}-".startswith(self._ranges) for tag in tags])

    def unmatched(self) -> list[str]:
        """A warning for each language that no literal had."""
        return [
            f"No literal has the language {start[:-1]}.{did_you_mean(start[:-1], self._seen)}"
            for start in self._ranges
            if not any(f"{tag}-".startswith(start) for tag in self._seen)
        ]


def _tag(term: str) -> str:
    if term[:1] != '"' or term[-1] in '">' or not is_literal(term):
        return ""
    return term.rpartition("@")[2]


def _select(batch: Batch, keep: list[bool]) -> Batch:
    subjects, predicates, objects = (list(compress(column, keep)) for column in batch[:3])
    return Batch(subjects, predicates, objects, batch.graphs and list(compress(batch.graphs, keep)))
