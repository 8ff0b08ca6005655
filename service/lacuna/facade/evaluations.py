"""`kb.evaluations`."""

import os
from pathlib import Path
from typing import Any

from lacuna.exchange.import_models import ImportRequest
from lacuna.facade import Group
from lacuna.jobs.models import Job
from lacuna.predict.evaluation.models import SPLITS, Evaluation, EvaluationRequest
from lacuna.predict.triple_files import read_triples


class Evaluations(Group):
    def run(self, test: Any, *, output: Path | str | None = None, top: int = 10, **fields: Any) -> Evaluation:
        """Measure how well held-out facts are predicted. `fields` are those of `EvaluationRequest`.

        Each set of triples may be a file, or a list of triples and files. `format`, `base` and `table` are as
        for an import. `output` is a table to write, with each query's test answers and its `top` best others.
        """
        from lacuna.predict.evaluation.evaluating import evaluate

        options = ImportRequest.parse({k: fields.pop(k) for k in ("format", "base", "table") if k in fields})
        fields["test"], warnings = test, []
        for name in SPLITS:
            given, fields[name] = fields.get(name) or (), []
            for part in [given] if isinstance(given, str | os.PathLike) else given:
                if isinstance(part, str | os.PathLike):
                    triples, noted = read_triples(self._store, os.fspath(part), options, self._progress)
                    fields[name] += triples
                    warnings += noted
                else:
                    fields[name].append(part)
        request = EvaluationRequest.parse(fields)
        reply = evaluate(self._store, request, self._progress, Path(output) if output else None, top)
        reply.warnings[:0] = warnings
        return reply

    def start(self, test: Any, **fields: Any) -> Job:
        """Evaluate in the background. `fields` are those of `EvaluationRequest`, and none may be a file."""
        from lacuna.predict.evaluation.evaluating import start_evaluation

        return start_evaluation(self._store, self._jobs, EvaluationRequest.parse({"test": test, **fields}))
