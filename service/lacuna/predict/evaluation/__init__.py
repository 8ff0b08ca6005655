"""How well held-out facts are predicted: filtered ranks, and the classification of triples."""
