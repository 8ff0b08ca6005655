from random import Random

from tests import oracle
from tests.rules.helpers import HOSTILE_FACTS, HOSTILE_RULES, export


def test_exported_cypher_predicts_what_brute_force_does(kb, driver):
    random = Random(3)
    graph = oracle.random_graph(random)
    random_rules = [oracle.random_rule(random, 3) for _ in range(25)]
    for triples, rules in [(graph, random_rules), (HOSTILE_FACTS, HOSTILE_RULES)]:
        kb.change(add=triples)
        text, report = export(rules, "cypher", kb.store.catalog())
        assert report == (len(rules), 0, [])
        for rule, statement in zip(rules, text.split(";\n\n")[:-1], strict=True):
            expected = [(s, rule.head.predicate, o) for s, o in oracle.predictions(rule, triples)]
            assert sorted(map(tuple, driver.execute_query(statement).records)) == sorted(expected), statement
        kb.change(remove=triples)
