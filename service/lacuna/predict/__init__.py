"""Predicting missing facts: signals, the ranker, proofs, probabilities and evaluation."""
