"""Measuring how well held-out facts are predicted."""

from apiflask import APIBlueprint

from lacuna.api.context import current_kb
from lacuna.api.jobs import accepted
from lacuna.jobs.models import Job
from lacuna.predict.evaluation.models import EvaluationRequest

blueprint = APIBlueprint("evaluations", __name__)


@blueprint.post("/evaluations")
@blueprint.input(EvaluationRequest, arg_name="body")
@blueprint.output(Job, status_code=202)
def start_evaluation(body: EvaluationRequest) -> tuple[Job, int, dict[str, str]]:
    """Start an evaluation with the KB as the training set. The job's result has filtered MRR and Hits@k."""
    return accepted(current_kb().evaluations.start(**dict(body)))
