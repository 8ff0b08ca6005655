"""Stored propensities, and how much a propensity matters."""

from io import BytesIO

from apiflask import APIBlueprint, FileSchema
from flask import Response

from lacuna.api.context import current_kb
from lacuna.confidence.stated.models import (
    PropensitiesChanged,
    PropensitiesRequest,
    PropensityChanges,
    PropensityPage,
    SensitivityReply,
    SensitivityRequest,
)

blueprint = APIBlueprint("propensities", __name__)


@blueprint.get("/propensities")
@blueprint.input(PropensitiesRequest, location="query", arg_name="query")
@blueprint.output(PropensityPage)
def list_propensities(query: PropensitiesRequest) -> PropensityPage:
    """List the propensities that are stored for predicates."""
    return current_kb().propensities.list(**dict(query))


@blueprint.patch("/propensities")
@blueprint.input(PropensityChanges, arg_name="body")
@blueprint.output(PropensitiesChanged)
def change_propensities(body: PropensityChanges) -> PropensitiesChanged:
    """Set and remove stored propensities, as one change."""
    return current_kb().propensities.change(**dict(body))


@blueprint.post("/sensitivity")
@blueprint.input(SensitivityRequest, arg_name="body")
@blueprint.output(SensitivityReply)
def vary_propensity(body: SensitivityRequest) -> SensitivityReply:
    """Show how a rule's estimates move over a range of propensities."""
    return current_kb().propensities.sensitivity(**dict(body))


@blueprint.post("/sensitivity/report")
@blueprint.input(SensitivityRequest, arg_name="body")
@blueprint.output(FileSchema(), content_type="text/html")
def report_sensitivity(body: SensitivityRequest) -> Response:
    """Show the same as one HTML page with plots."""
    file = BytesIO()
    current_kb().propensities.sensitivity_report(file, **dict(body))
    return Response(file.getvalue(), mimetype="text/html")
