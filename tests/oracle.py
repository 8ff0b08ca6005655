"""A brute-force reading of rules, and seeded random graphs and rules to hold the real evaluators to it."""

from collections import Counter
from itertools import product

from lacuna_cypher import Atom, Inequality, Rule, Variable
from lacuna_cypher.rule import variables_of

ENTITIES = ["e0", "e1", "e2", "it's `odd` \\u0060", "東京"]
LITERALS = ['"chat"@fr', '"e0"']
PREDICATES = ["p", "q", "NOT", "s`]->() //"]
STRANGER = "stranger"
"""A constant that is in no graph."""


def predictions(rule, triples):
    """The pairs of terms that a rule predicts, by trying every term for every variable."""
    facts = set(triples)
    terms = sorted({term for subject, _, object_ in facts for term in (subject, object_)})

    def assignments(variables):
        return (dict(zip(variables, values, strict=True)) for values in product(terms, repeat=len(variables)))

    def holds(atom, values):
        return (
            values.get(atom.subject, atom.subject),
            atom.predicate,
            values.get(atom.object, atom.object),
        ) in facts

    bound = variables_of(rule.body)
    wildcards = {atom: [v for v in variables_of([atom]) if v not in bound] for atom in rule.negated}
    return {
        tuple(values.get(end, end) for end in rule.head.arguments)
        for values in assignments(bound)
        if all(holds(atom, values) for atom in rule.body)
        and all(values.get(left, left) != values.get(right, right) for left, right in rule.inequalities)
        and not any(
            holds(atom, values | more) for atom in rule.negated for more in assignments(wildcards[atom])
        )
    }


def expected_coverage(rule, triples):
    """What `named_coverage` should give."""
    pairs = predictions(rule, triples)
    head = {(subject, object_) for subject, predicate, object_ in triples if predicate == rule.head.predicate}
    sides = [
        {
            term: (count, any(fact[end] == term for fact in head))
            for term, count in Counter(pair[end] for pair in pairs).items()
        }
        for end in (0, 1)
    ]
    return {"subjects": sides[0], "objects": sides[1], "recorded": pairs & head, "head": head}


def named_coverage(coverage, terms):
    """A `Coverage` with terms in place of ids. An id past the end of `terms` is the stranger's."""

    def name(number):
        return terms[number] if number < len(terms) else STRANGER

    def side(found):
        assert list(found.ids) == sorted(set(found.ids))
        return dict(zip(map(name, found.ids), zip(found.counts, found.known, strict=True), strict=True))

    def pairs(relation):
        assert list(relation.keys) == sorted(set(relation.keys))
        return set(zip(map(name, relation.subjects), map(name, relation.objects), strict=True))

    return {
        "subjects": side(coverage.subjects),
        "objects": side(coverage.objects),
        "recorded": pairs(coverage.recorded),
        "head": pairs(coverage.head),
    }


def random_graph(random):
    """A small graph with loops and literals. Every predicate has facts, and their numbers differ."""
    pairs = list(product(ENTITIES, ENTITIES + LITERALS))
    return [
        (subject, predicate, object_)
        for predicate in PREDICATES
        for subject, object_ in random.sample(pairs, random.randint(4, 16))
    ]


def random_rule(random, max_body=4):
    """A safe rule with any shape of body, connected or not."""

    def argument(variables):
        if variables and random.random() < 0.87:
            return random.choice(variables)
        return random.choice([*ENTITIES, *LITERALS, STRANGER])

    def atom(variables):
        subject = argument(variables)
        others = [variable for variable in variables if variable != subject]
        return Atom(
            random.choice(PREDICATES),
            subject,
            argument(others if others and random.random() < 0.9 else variables),
        )

    size = random.randint(1, max_body)
    pool = [Variable(name) for name in "wxyz"[: size + 1]]
    body = tuple(atom(pool) for _ in range(size))
    bound = list(variables_of(body))
    negated = [atom([*bound, Variable(f"_{number}")]) for number in range(random.choice([0, 0, 1, 2]))]
    inequalities = [Inequality(argument(bound), argument(bound)) for _ in range(random.choice([0, 0, 1, 2]))]
    rule = Rule(atom(bound), body, tuple(negated), tuple(inequalities))
    return rule.all_different() if random.random() < 0.15 else rule
