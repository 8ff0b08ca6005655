"""How unevenly predicates are recorded: by popularity, and across groups of entities."""
