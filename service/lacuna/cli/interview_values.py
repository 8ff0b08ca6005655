"""Reads a typed value. An entity is searched for by its label."""

from typing import TYPE_CHECKING, Any

from lacuna.cli import interview_text as words
from lacuna.cli.keys import Keys
from lacuna.cli.text import say
from lacuna.interview.models import ValueInput

if TYPE_CHECKING:
    from lacuna.knowledge_base import KnowledgeBase

_HITS = 6


def read_value(
    kb: "KnowledgeBase", keys: Keys, input: ValueInput, text: str | None = None
) -> dict[str, Any] | None:
    """The fields of an answer with one value, or None if a person types nothing. `+Name` is a new entity."""
    text = text or keys.text(words.prompt(input))
    text = text if keys.at_terminal else text.removeprefix("=")
    if not text:
        return None
    if input.type != "entity":
        return {"values": [{"text": text}]}
    if text.startswith("+") or not keys.at_terminal:
        return {"values": [{"text": text.removeprefix("+").strip(), "new": text.startswith("+")}]}
    return _search(kb, keys, input, text)


def _search(kb: "KnowledgeBase", keys: Keys, input: ValueInput, text: str) -> dict[str, Any] | None:
    """Members of the usual class come first."""
    replies = [kb.entities.search(text, type=kind, limit=_HITS) for kind in (*input.classes[:1], None)]
    hits = list({hit.entity: hit for reply in replies for hit in reply.hits}.values())[:_HITS]
    labels = {term: label for reply in replies for term, label in reply.labels.items()}
    for number, hit in enumerate(hits, 1):
        notes = [labels.get(kind, kind) for kind in hit.classes[:2]] + [hit.entity] * (hit.entity != hit.name)
        say(f"  [{number}] {hit.name}" + (f"  ({', '.join(notes)})" if notes else ""))
    say(f"  [+] a new entity “{text}”  [enter] search again  [q] back", dim=True)
    entities = {str(number): hit.entity for number, hit in enumerate(hits, 1)}
    while (key := keys.key()) not in (*entities, "+", "\n", "q", "\x1b"):
        pass
    if key in entities:
        return {"objects": [entities[key]]}
    if key == "+":
        return {"values": [{"text": text, "new": True}]}
    return read_value(kb, keys, input) if key == "\n" else None
