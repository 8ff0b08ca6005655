"""Reading a KB back, to compare it with what was put in."""


def stored_facts(kb):
    snapshot = kb.store.snapshot()
    rows = zip(snapshot.subjects, snapshot.predicates, snapshot.objects, strict=True)
    return {(snapshot.terms[s], snapshot.catalog.predicates[p].term, snapshot.terms[o]) for s, p, o in rows}
