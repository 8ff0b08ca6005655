"""How often a rule is right: estimators, propensities and intervals."""
