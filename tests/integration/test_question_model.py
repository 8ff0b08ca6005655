"""The question model on the demo's world, with simulated answers."""

import pytest

from lacuna.experiments.world import HEAD, World
from lacuna.interview.evidence import gather_evidence
from lacuna.interview.modelling import QuestionModel
from lacuna.interview.modelling.recording import with_recording
from lacuna.interview.models import QuestionsRequest
from lacuna.profile.building import current_profile
from tests.integration.test_audits import truthful


def test_a_propensity_and_then_an_audit_turn_recorded_into_true(kb):
    world = World.generate()
    kb.change(add=world.recorded)
    kb.rules.add(*world.true_confidences())
    profile = current_profile(kb.store)
    evidence, head = gather_evidence(profile, QuestionsRequest()), profile.snapshot.catalog.by_term[HEAD].id

    def chance_of_none():
        return 1 - with_recording(kb.store, profile, QuestionModel.unfitted()).beliefs(evidence).more[head]

    plain = chance_of_none()
    kb.propensities.set(HEAD, {"kind": "constant", "value": 0.1})
    assert chance_of_none() == pytest.approx(plain**10)
    audit = kb.audits.start(HEAD, size=150, seed=1)
    assert chance_of_none() == pytest.approx(plain**10)
    kb.audits.answer(audit.id, truthful(world, audit.questions))
    recorded, true = (sum(fact[1] == HEAD for fact in facts) for facts in (world.recorded, world.truth))
    assert plain ** (1.5 * true / recorded) < chance_of_none() < plain ** (true / recorded / 1.5) < plain
