"""The snapshot's one matcher: any rule's pairs, proofs and coverage, without a query to plan."""

from lacuna.rules.matcher.matcher import Matcher, TooLargeError

__all__ = ["Matcher", "TooLargeError"]
