import tracemalloc

from lacuna.kb.encoding import Batch, encode
from lacuna.kb.terms import literal


def test_repeats_are_merged_with_their_graphs():
    facts = encode([Batch(["a", "a"], ["p", "p"], ["b", "b"], ["g", ""]), Batch(["b"], ["p"], ["a"])])
    assert [facts.graph_sets[number] for number in facts.graphs] == [("", "g"), ("",)]


def test_long_literals_are_not_held_in_memory():
    def text(number):
        return literal(f"{number} " + "é" * 20_000)

    tracemalloc.start()
    with encode(Batch(["a"], ["p"], [text(number % 500)]) for number in range(1000)) as facts:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert [facts.terms[number] for number in facts.objects] == [text(number) for number in range(500)]
    assert peak < 500 * 20_000 / 10
