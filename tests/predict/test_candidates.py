import numpy as np
import pytest

from lacuna.predict.candidates import Candidates


def candidates(**chances):
    predicates = np.array([name for name, some in chances.items() for _ in some], object)
    numbers = np.arange(len(predicates), dtype=np.int32)
    probabilities = np.concatenate(list(chances.values()))
    return Candidates(numbers, predicates, numbers, numbers < 0, numbers, probabilities, predicates)


@pytest.mark.parametrize(
    ("other", "expected"),
    [(0.3, "a" * 10 + "b" * 10 + "a" * 30 + "b" * 5), (0.1, "a" * 40 + "b" * 15)],
)
def test_a_predicate_gives_way_only_to_facts_that_are_not_far_less_probable(other, expected):
    varied = candidates(b=[other] * 15, a=np.linspace(0.6, 0.8, 40)).varied()
    assert "".join(varied.predicates) == expected
    assert varied.probabilities[varied.predicates == "a"].tolist() == np.linspace(0.6, 0.8, 40)[::-1].tolist()
