"""Following and cancelling long work."""

from typing import Any

from apiflask import APIBlueprint
from flask import Response, url_for

from lacuna.api.context import current_kb
from lacuna.jobs.models import Job, JobPage
from lacuna.paging import PageRequest
from lacuna.predict.fitted_models import StillFittingError

blueprint = APIBlueprint("jobs", __name__)

STILL_FITTING: dict[int | str, dict[str, Any]] = {
    202: {
        "description": "With `wait` off, the job that is fitting the model.",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Job"}}},
    }
}


def accepted(job: Job) -> tuple[Job, int, dict[str, str]]:
    """The reply of a route that has started a job."""
    return job, 202, {"Location": url_for("jobs.get_job", id=job.id)}


def answer_with_job(error: StillFittingError) -> Response:
    """The reply of any route whose client would not wait for a model."""
    job, status, headers = accepted(error.job)
    return Response(job.model_dump_json(), status, headers, "application/json")


@blueprint.get("/jobs")
@blueprint.input(PageRequest, location="query", arg_name="page")
@blueprint.output(JobPage)
def list_jobs(page: PageRequest) -> JobPage:
    """List jobs, newest first."""
    return current_kb().jobs.list(**dict(page))


@blueprint.get("/jobs/<id>")
@blueprint.output(Job)
def get_job(id: str) -> Job:
    """Show a job's progress, and its result or error."""
    return current_kb().jobs.get(id)


@blueprint.delete("/jobs/<id>")
@blueprint.output(Job)
def cancel_job(id: str) -> Job:
    """Cancel a job.

    A running one stays `running` until it has undone its work. A finished one is left as it is.
    """
    return current_kb().jobs.cancel(id)
