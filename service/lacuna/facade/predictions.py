"""`kb.predictions`."""

from pathlib import Path
from typing import IO, Any

from lacuna.facade import Group
from lacuna.jobs.models import Job
from lacuna.predict.fitted_models import ModelState
from lacuna.predict.models import PredictionsExport, PredictionsReply, PredictionsRequest, PredictionsWritten
from lacuna.predict.predicting import predict
from lacuna.predict.serving import RANKER


class Predictions(Group):
    def list(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        **fields: Any,
    ) -> PredictionsReply:
        """The most probable missing facts with these terms. `fields` are those of `PredictionsRequest`."""
        fields |= {"subject": subject, "predicate": predicate, "object": object}
        return predict(self._store, self._jobs, PredictionsRequest.parse(fields), self._progress)

    def export(self, file: Path | str | IO[bytes], **fields: Any) -> PredictionsWritten:
        """Write predictions as a table or as RDF. `fields` are those of `PredictionsExport`."""
        from lacuna.predict.exporting import export_predictions

        request = PredictionsExport.parse(fields)
        return export_predictions(self._store, self._jobs, file, request, self._progress)

    def model(self) -> ModelState:
        """Whether there is a model, and whether it is stale."""
        return RANKER.state(self._store, self._jobs)

    def fit(self) -> ModelState:
        """Fit a model now, unless there is one of the present facts and rules."""
        return RANKER.fit(self._store, self._progress)

    def start_fitting(self) -> Job:
        """As `fit`, in the background."""
        return RANKER.start(self._store, self._jobs)
