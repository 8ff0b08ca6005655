"""A miner that tries every rule on every binding. It shares no code with the real one."""

from itertools import combinations, permutations, product

from lacuna_cypher import Atom, Rule, Variable

A, B, C, D = map(Variable, "abcd")


def key_of(rule):
    """The same for rules that differ only in the order of the body and the names of inner variables."""
    inner = sorted({x for atom in rule.body for x in atom[1:] if is_variable(x)} - {*rule.head[1:]}, key=str)
    spellings = []
    for order in permutations(inner):
        names = dict(zip(order, ("?c", "?d", "?e"), strict=False))
        spellings.append(sorted(f"{p}({names.get(s, s)}, {names.get(o, o)})" for p, s, o in rule.body))
    return "{}({}, {}) <= ".format(*rule.head) + ", ".join(min(spellings))


def counts_of(mining):
    """A real result, in the form that `brute_mine` gives."""
    return {key_of(m.rule): (m.support, m.body_size, m.pca_body_size, m.pca_side) for m in mining.rules}


def brute_mine(facts, thresholds, max_atoms=3, rules=None):
    """The counts of those `rules` that reach the thresholds; by default of all rules without constants."""
    facts, found = set(facts), {}
    for rule in closed_rules(sorted({p for _, p, _ in facts}), max_atoms) if rules is None else rules:
        support, body, pca, _ = counts = count(facts, rule)
        size = sum(p == rule.head.predicate for _, p, _ in facts)
        if (
            size >= thresholds.min_head_size
            and support >= thresholds.min_support
            and support / size >= thresholds.min_head_coverage
            and support / body >= thresholds.min_cwa
            and support / pca >= thresholds.min_pca
        ):
            found[key_of(rule)] = counts
    return found


def closed_rules(predicates, max_atoms):
    """Every connected rule in which each variable occurs twice, and no atom has one variable twice."""
    ends = list(permutations((A, B, C, D)[:max_atoms], 2))
    for length in range(1, max_atoms):
        for body in combinations([Atom(p, *pair) for p, pair in product(predicates, ends)], length):
            used = [A, B, *(x for atom in body for x in atom[1:])]
            closed = all(used.count(x) > 1 for x in used) and (C in used or D not in used)
            if closed and (C not in used or any(len({A, B} & {*atom[1:]}) == 1 for atom in body)):
                yield from (Rule(Atom(p, A, B), body) for p in predicates if Atom(p, A, B) not in body)


def count(facts, rule):
    """Support, body size, PCA body size and PCA side."""
    head = {(s, o) for s, p, o in facts if p == rule.head.predicate}
    pairs = {tuple(binding.get(x, x) for x in rule.head[1:]) for binding in bindings(facts, rule.body)}
    known = [{pair[side] for pair in head} for side in (0, 1)]
    side = int(len(known[0]) < len(known[1]))
    side = side if is_variable(rule.head[1 + side]) else 1 - side
    pca = sum(pair[side] in known[side] for pair in pairs)
    return len(pairs & head), len(pairs), pca, ("subject", "object")[side]


def bindings(facts, body):
    found = [{}]
    for predicate, subject, object_ in body:
        pairs = [(s, o) for s, p, o in facts if p == predicate]
        found = [
            binding | {subject: s, object_: o}
            for binding in found
            for s, o in pairs
            if _fits(binding, subject, s) and _fits(binding, object_, o)
        ]
    return found


def is_variable(argument):
    return isinstance(argument, Variable)


def _fits(binding, argument, term):
    return binding.get(argument, term) == term if is_variable(argument) else argument == term
