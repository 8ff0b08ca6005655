"""`kb.constraints`."""

from pathlib import Path
from typing import IO, Any

from lacuna.facade import Group
from lacuna.profile.constraints.choosing import choose_constraints
from lacuna.profile.constraints.listing import list_constraints
from lacuna.profile.constraints.models import (
    ChoicesRequest,
    Constraint,
    ConstraintPage,
    ConstraintsReply,
    ConstraintsRequest,
    ViolationPage,
    ViolationsExport,
    ViolationsRequest,
    ViolationsWritten,
)
from lacuna.profile.constraints.violations import export_violations, list_violations


class Constraints(Group):
    def list(self, **fields: Any) -> ConstraintPage:
        """A page of confirmed and proposed constraints. `fields` are those of `ConstraintsRequest`."""
        return list_constraints(self._store, ConstraintsRequest.parse(fields))

    def choose(self, **fields: Any) -> ConstraintsReply:
        """Make several choices as one change. `fields` are those of `ChoicesRequest`."""
        return choose_constraints(self._store, ChoicesRequest.parse(fields))

    def confirm(self, *ids: str) -> ConstraintsReply:
        """Take these constraints to hold."""
        return self.choose(confirm=ids)

    def reject(self, *ids: str) -> ConstraintsReply:
        """Never propose or apply these constraints."""
        return self.choose(reject=ids)

    def reset(self, *ids: str) -> ConstraintsReply:
        """Forget the choices about these constraints."""
        return self.choose(reset=ids)

    def add(self, kind: str, predicate: str, **fields: Any) -> Constraint:
        """Confirm a constraint of your own. `fields` are those of `Definition`."""
        return self.choose(add=[{"kind": kind, "predicate": predicate, **fields}]).constraints[0]

    def violations(self, constraint: str | None = None, **fields: Any) -> ViolationPage:
        """A page of the facts that break one constraint, or any confirmed one. See `ViolationsRequest`."""
        return list_violations(self._store, ViolationsRequest.parse({"constraint": constraint, **fields}))

    def export_violations(self, file: Path | str | IO[bytes], **fields: Any) -> ViolationsWritten:
        """Write all violations as CSV or TSV. `fields` are those of `ViolationsExport`."""
        return export_violations(self._store, file, ViolationsExport.parse(fields))
