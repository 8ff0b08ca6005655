"""How much one answer says about a fact, by which the reasons for a question are ordered."""

from scipy.special import logit

from lacuna.kb.relation import Counts, Floats

SMOOTHING = 20.0
"""The imagined entities, typical of the whole KB, that are added to those with the same answer."""


def weight_of_evidence(support: Counts, alike: Counts, holders: Counts, total: int) -> Floats:
    """How far an answer moves a candidate's log odds.

    Of `total` entities, `holders` have the candidate and `alike` share the answer; `support` do both.
    """
    prior = (holders + 0.5) / (total + 1)  # Jeffreys' estimate, which is never 0 or 1.
    weight: Floats = logit((support + SMOOTHING * prior) / (alike + SMOOTHING)) - logit(prior)
    return weight
