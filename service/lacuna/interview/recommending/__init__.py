"""Suggest properties to a Wikibase."""

from lacuna.interview.recommending.serving import recommend

__all__ = ["recommend"]
