"""`kb.experiments`."""

from pathlib import Path
from typing import Any

from lacuna.experiments.interviews.models import InterviewExperimentReply, InterviewExperimentRequest
from lacuna.experiments.paper.models import ExperimentReply, ExperimentRequest
from lacuna.facade import Group


class Experiments(Group):
    def run(self, name: str = "all", output: Path | str | None = None, **fields: Any) -> ExperimentReply:
        """Run q1, q2, q3 or all. `fields` are those of `ExperimentRequest`. The KB is only read.

        With an `output` that ends in .html, write the report there and its CSV files beside it.
        """
        from lacuna.experiments.paper.running import run_experiment

        request = ExperimentRequest.parse({"name": name, **fields})
        return run_experiment(self._store, request, self._progress, output)

    def interview(self, output: Path | str | None = None, **fields: Any) -> InterviewExperimentReply:
        """Interview held-out entities with each model. `fields` are those of `InterviewExperimentRequest`.

        The answers are simulated, and the KB is only read. `output` is as for `run`.
        """
        from lacuna.experiments.interviews.running import run_interviews

        return run_interviews(self._store, InterviewExperimentRequest.parse(fields), self._progress, output)
