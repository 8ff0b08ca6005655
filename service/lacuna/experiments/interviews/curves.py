"""Run one strategy's interviews, and sum them up as a curve."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lacuna.experiments.interviews.expert import Expert
from lacuna.experiments.interviews.interviewers import SETUPS, Interviewer
from lacuna.experiments.interviews.models import Bin, Curve, Start, Strategy
from lacuna.interview.answering import claims_of
from lacuna.interview.models import Claim, QuestionsRequest

_BINS = 10


class Outcome(NamedTuple):
    probability: float
    yes: bool


class Tally:
    """The interviews of one strategy from one kind of start."""

    def __init__(self, strategy: Strategy, start: Start, length: int) -> None:
        self._strategy, self._start, self._length = strategy, start, length
        self._facts: list[list[int]] = []
        self._shown: list[list[int]] = []
        self._questions: list[Outcome] = []
        self._options: list[Outcome] = []
        self._seconds = 0.0

    def interview(self, interviewer: Interviewer, expert: Expert, known: list[Claim]) -> None:
        """If the questions run out early, the entity's counts stay where they are."""
        began, (model, kinds) = time.thread_time(), SETUPS[self._strategy]
        request = QuestionsRequest(model=model, kinds=kinds).model_copy(update={"yes": known})
        hidden = expert.facts - {(claim.predicate, claim.object) for claim in known}
        facts, shown = [0] * self._length, [0] * self._length
        for turn in range(self._length):
            if not (question := interviewer(request)):
                break
            response = expert.respond(question, request.yes)
            claims = claims_of(question, response)
            request = request.after(claims)
            found = hidden.intersection((claim.predicate, claim.object) for claim in claims.yes)
            hidden -= found
            facts[turn], shown[turn] = len(found), len(question.options) or 1
            picked = response.objects or []
            self._questions.append(Outcome(question.probability, response.answer == "yes" or bool(picked)))
            self._options += [Outcome(each.probability, each.object in picked) for each in question.options]
        self._facts.append(facts)
        self._shown.append(shown)
        self._seconds += time.thread_time() - began

    def curve(self) -> Curve:
        facts = np.cumsum(self._facts, axis=1)
        bins = calibration_bins(self._questions) if self._strategy in ("default", "choices") else []
        return Curve(
            model=self._strategy,
            start=self._start,
            facts=facts.mean(axis=0).tolist(),
            standard_error=facts[:, -1].std() / np.sqrt(max(len(facts) - 1, 1)),
            options=np.cumsum(self._shown, axis=1).mean(axis=0).tolist(),
            calibration_error=calibration_error(bins),
            option_calibration_error=calibration_error(calibration_bins(self._options)),
            bins=bins,
            cpu_ms=1000 * self._seconds / max(len(self._questions), 1),
        )


def compare(curve: Curve, baseline: Curve) -> None:
    """Set how far a curve is ahead of the baseline's last point, in facts and in questions."""
    if goal := baseline.facts[-1]:
        curve.ratio = curve.facts[-1] / goal
        curve.questions_to_match = next((n for n, facts in enumerate(curve.facts, 1) if facts >= goal), None)


def calibration_bins(outcomes: Sequence[Outcome]) -> list[Bin]:
    """Those of ten equally wide bins that are not empty."""
    probability, yes = np.array(outcomes, float).reshape(-1, 2).T
    places = np.minimum(probability * _BINS, _BINS - 1).astype(int)
    members = (places == place for place in np.unique(places))
    return [Bin(count=int(m.sum()), probability=probability[m].mean(), yes=yes[m].mean()) for m in members]


def calibration_error(bins: Sequence[Bin]) -> float | None:
    """The expected calibration error, from 0 (best) to 1; None without bins.

    >>> calibration_error([Bin(count=3, probability=0.25, yes=0), Bin(count=1, probability=0.75, yes=1)])
    0.25
    """
    total = sum(each.count for each in bins)
    return sum(each.count * abs(each.probability - each.yes) for each in bins) / total if bins else None
