"""Probabilities on the demo's world, with simulated answers."""

import pytest

from lacuna.experiments.world import HEAD, PROPENSITY, World
from tests.integration.test_audits import truthful


def test_each_basis_takes_over_and_tells_how_many_predictions_are_true(kb):
    world = World.generate()
    kb.change(add=world.recorded)
    kb.rules.add(*world.true_confidences())
    truth = set(world.truth)

    def top(basis):
        """The mean probability of the top predictions that have a basis, less the share that is true."""
        found = kb.predictions.list(predicate=HEAD, limit=400, proofs=0).predictions
        assert {each.basis for each in found} == basis
        assert all(each.probability == 1 for each in found if each.basis == "answer")
        gaps = [each.probability - ((each.subject, HEAD, each.object) in truth) for each in found]
        return sum(gaps) / len(gaps)

    assert top({"hidden"}) < -0.2
    kb.propensities.set(HEAD, PROPENSITY.model_dump())
    assert top({"propensity"}) == pytest.approx(0, abs=0.2)
    audit = kb.audits.start(HEAD, size=150, seed=1)
    assert top({"propensity"}) == pytest.approx(0, abs=0.2)
    kb.audits.answer(audit.id, truthful(world, audit.questions))
    assert top({"audit", "answer"}) == pytest.approx(0, abs=0.12)
    kb.audits.commit(audit.id)
    assert top({"audit"}) == pytest.approx(0, abs=0.12)
