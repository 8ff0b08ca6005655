"""Plain gaps: what an entity lacks although nearly all its peers have it."""
