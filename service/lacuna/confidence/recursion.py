"""Which rules read what they predict."""

from lacuna_cypher import Rule


def is_recursive(rule: Rule) -> bool:
    """Whether the body reads the head predicate or a twin of it, negated or not.

    The recorded body then says something about whether the head is recorded, which biases IPW.
    """
    return not with_twins(rule.head.predicate).isdisjoint(rule.predicates)


def with_twins(predicate: str) -> frozenset[str]:
    """The predicate and those that state the same facts, such as its inverse. No twins are known yet."""
    return frozenset({predicate})
