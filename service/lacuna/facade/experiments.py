"""`kb.experiments`."""

from pathlib import Path
from typing import Any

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
