"""Checks that a rule has a meaning, and points at the word that is at fault if it has none."""

from lacuna.rules.draft import Part, Passage, Reading, Word
from lacuna_cypher import Argument


def check_rule(passage: Passage, head: Part, body: Reading) -> None:
    """Raise `InputError` unless the rule is safe and connected. Each word must have one meaning.

    Safe: every variable occurs in a positive atom of the body, apart from `?_` in a negated one. Connected:
    every atom with a variable is linked to the head through variables or constants.
    """
    positive = [part for part in body if part.kind == "atom"]
    if not positive:
        reason = "The body needs an atom that is not negated." if body else "The rule has no body."
        raise passage.error(reason, body[0].left.start if body else passage.end)
    bound = {argument for atom in positive for argument in _arguments(atom)}
    for part in (head, *body):
        for word in (part.left, part.right):
            is_wildcard = word.text == "?_" and part.kind == "negation"
            if word.is_variable and word.meanings[0] not in bound and not is_wildcard:
                raise passage.error(_describe_unbound(word, part), word.start)

    reached = _reach(_arguments(head), positive)
    for part in body:
        has_variable = part.left.is_variable or part.right.is_variable
        if part.predicate and has_variable and not _arguments(part) & reached:
            reason = "This atom shares no variable or constant with the head, even through other atoms."
            raise passage.error(reason, min(part.predicate.start, part.left.start))


def _describe_unbound(word: Word, part: Part) -> str:
    if part.kind == "atom":
        return f"The head variable {word.text} is unbound: it must occur in a body atom that is not negated."
    reason = f"The variable {word.text} is unbound: it must also occur in a body atom that is not negated."
    return f'{reason} To say "anything" here, write ?_.' if part.kind == "negation" else reason


def _reach(reached: set[Argument], atoms: list[Part]) -> set[Argument]:
    """The arguments that a chain of atoms links to those in `reached`."""
    for _ in atoms:
        reached = reached.union(*(ends for ends in map(_arguments, atoms) if ends & reached))
    return reached


def _arguments(part: Part) -> set[Argument]:
    return {part.left.meanings[0], part.right.meanings[0]}
