import pytest

from lacuna.confidence.audits.drift import Drift
from lacuna.kb.relation import Relation


def pairs(*ranges):
    objects = [number for some in ranges for number in some]
    return Relation.of([0] * len(objects), objects)


@pytest.mark.parametrize(
    ("predicted", "facts", "changed", "expected"),
    [
        (pairs(range(100)), pairs(range(20)), False, (0.6, 0.5, 0.7)),
        (pairs(range(100)), pairs(range(55)), True, (0.6, 0.55, 0.7)),
        (pairs(range(100)), pairs(range(10, 20)), True, (0.55, 0.4, 0.7)),
        (pairs(range(125)), pairs(range(20), range(100, 105)), True, (75 / 125, 55 / 125, 95 / 125)),
        (pairs(range(90)), pairs(range(20)), True, (55 / 90, 40 / 90, 70 / 90)),
        (pairs(range(200)), pairs(range(20)), True, None),
        (pairs(), pairs(range(20)), True, None),
    ],
)
def test_an_estimate_is_carried_to_the_present_predictions(predicted, facts, changed, expected):
    """Then, 20 of 100 predictions were recorded, and 30 to 50 of the others were thought true."""
    drift = Drift.between(20, pairs(range(20, 100)), predicted, facts)
    found = drift.carry(0.6, 0.5, 0.7)
    assert drift.differs(20) == changed
    assert (found and (found.value, found.low, found.high)) == pytest.approx(expected)
