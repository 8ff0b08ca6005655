"""Constraints, and the facts that break them."""

from io import BytesIO

from apiflask import APIBlueprint, FileSchema
from flask import Response, send_file

from lacuna.api.context import current_kb
from lacuna.profile.constraints.models import (
    ChoicesRequest,
    ConstraintPage,
    ConstraintsReply,
    ConstraintsRequest,
    ViolationPage,
    ViolationsExport,
    ViolationsRequest,
)

blueprint = APIBlueprint("constraints", __name__)


@blueprint.get("/constraints")
@blueprint.input(ConstraintsRequest, location="query", arg_name="query")
@blueprint.output(ConstraintPage)
def list_constraints(query: ConstraintsRequest) -> ConstraintPage:
    """List the confirmed constraints, and then the proposed ones, the most useful first."""
    return current_kb().constraints.list(**dict(query))


@blueprint.patch("/constraints")
@blueprint.input(ChoicesRequest, arg_name="body")
@blueprint.output(ConstraintsReply)
def choose_constraints(body: ChoicesRequest) -> ConstraintsReply:
    """Confirm, reject, add and reset constraints, as one change."""
    return current_kb().constraints.choose(**dict(body))


@blueprint.get("/violations")
@blueprint.input(ViolationsRequest, location="query", arg_name="query")
@blueprint.output(ViolationPage)
def list_violations(query: ViolationsRequest) -> ViolationPage:
    """List the facts that break a confirmed constraint, or the exceptions to any one constraint."""
    return current_kb().constraints.violations(**dict(query))


@blueprint.get("/violations/export")
@blueprint.input(ViolationsExport, location="query", arg_name="query")
@blueprint.output(FileSchema(), content_type="text/csv")
def export_violations(query: ViolationsExport) -> Response:
    """Download all violations as a table."""
    file = BytesIO()
    current_kb().constraints.export_violations(file, **dict(query))
    file.seek(0)
    return send_file(
        file,
        as_attachment=True,
        download_name=f"violations.{query.format or 'csv'}",
        mimetype="text/tab-separated-values" if query.format == "tsv" else "text/csv",
    )
