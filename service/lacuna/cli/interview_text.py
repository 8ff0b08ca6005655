"""Interviews in words."""

from typing import TYPE_CHECKING

from lacuna.cli.text import count, more_pages
from lacuna.kb.terms import as_literal
from lacuna.profile.naming import plain_name

if TYPE_CHECKING:
    from lacuna.interview.models import Question, ValueInput
    from lacuna.interview.sessions.models import (
        InterviewFact,
        InterviewPage,
        InterviewReply,
        InterviewStep,
        InterviewTally,
        TurnReply,
    )

_KINDS = {"entity": "a name to search for", "iri": "an IRI", "boolean": "yes or no", "literal": "a value"}


def name(reply: "TurnReply | InterviewPage", term: str) -> str:
    """A literal keeps its language, which may be all that tells two apart."""
    text = as_literal(term)
    return reply.labels.get(term) or plain_name(term) + (
        f"@{text.language}" if text and text.language else ""
    )


def title(reply: "TurnReply") -> str:
    label = name(reply, reply.entity)
    term = f" ({reply.entity})" if label != reply.entity else ""
    return f"Interview {reply.id} about {'the new entity ' if reply.new else ''}{label}{term}"


def standing(reply: "TurnReply") -> str:
    progress = reply.progress
    left = f"about {progress.expected_remaining:,.0f}" if progress.expected_remaining >= 1 else "under 1"
    return f"{_tally(progress)}, {left} to find"


def legend(question: "Question | None") -> str:
    general = "[u] undo  [v] volunteer  [f] facts  [q] quit"
    if not question:
        return general
    if question.kind == "choice":
        own = f"[1-{len(question.options)}] only that one  [a] several  [o] another value  [n] no value"
    else:
        own = "[enter] type it  [n] none" if question.kind == "value" else "[y] yes  [n] no"
    return f"{own}  [s] skip  [m] no more values\n[w] why  {general}"


def why(question: "Question") -> list[str]:
    reasons = dict.fromkeys(filter(None, [question.why, *(reason.text for reason in question.because)]))
    return [f"The chance is {question.probability:.0%}.", *reasons]


def prompt(input: "ValueInput") -> str:
    """What to type."""
    what = _KINDS.get(input.type, "text" if input.type == "text" else f"a {input.type}")
    tags = [f"@{tag}" for tag in input.languages if tag]
    language = f", ending in {' or '.join(tags)}" if len(tags) > 1 else f" in {tags[0][1:]}" if tags else ""
    example = f", such as {input.example[:60]}" if input.example else ""
    return f"Type {what}{example}{language}: "


def fact(reply: "TurnReply", fact: "InterviewFact") -> str:
    subject = "" if fact.subject == reply.entity else f"{name(reply, fact.subject)}, "
    flags = {"filled in": fact.origin == "filled", "disputed": fact.disputed, "committed": fact.committed}
    notes = ", ".join(note for note, holds in flags.items() if holds)
    return f"{subject}{name(reply, fact.predicate)}: {name(reply, fact.object)}" + (notes and f"  ({notes})")


def report(reply: "InterviewReply", *, with_facts: bool = True, with_answers: bool = False) -> str:
    lines = [f"{title(reply)}: {standing(reply)}."]
    lines += [f"  {fact(reply, each)}" for each in reply.facts if with_facts]
    if with_answers:
        lines += ["", *(_step(reply, step) for step in reply.answers)]
    lines += [""] if len(lines) > 1 else []
    lines += [f"Go on with `lacuna interview {reply.id}`."] if reply.question else []
    if reply.progress.uncommitted:
        lines.append(f"Add the facts to the KB with `lacuna interview commit {reply.id}`.")
    return "\n".join([*lines, *reply.warnings]).rstrip()


def listing(page: "InterviewPage") -> str:
    lines = [
        f"{each.id:5} {each.updated[:10]}  {name(page, each.entity)}  ({each.who}): {_tally(each.progress)}"
        + (f", {each.progress.uncommitted:,} to commit" if each.progress.uncommitted else "")
        for each in page.interviews
    ]
    empty = "There is no interview yet. Start one with `lacuna interview ENTITY`."
    return "\n".join([*lines, *more_pages(page.next_cursor)]) or empty


def _tally(tally: "InterviewTally") -> str:
    filled = f", {tally.filled:,} filled in" if tally.filled else ""
    return f"{count(tally.found, 'fact')} from {count(tally.questions, 'question')}{filled}"


def _step(reply: "InterviewReply", step: "InterviewStep") -> str:
    values = ", ".join(name(reply, term) for term in (step.denied if step.kind == "reject" else step.objects))
    said = [values if values and step.kind != "fact" else step.answer, "no more values" * step.complete]
    asked = step.text or f"{step.kind.capitalize()} {name(reply, step.predicate or '')}:"
    return (
        f"{step.time}  {step.who}  {asked} {'; '.join(part for part in said if part not in ('', 'complete'))}"
    )
