"""Random audits of a predicate: storing them, taking their answers, and what they teach."""
