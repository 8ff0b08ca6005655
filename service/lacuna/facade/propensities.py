"""`kb.propensities`."""

from pathlib import Path
from typing import IO, Any

from lacuna.confidence.stated.models import (
    PropensitiesChanged,
    PropensitiesRequest,
    PropensityChanges,
    PropensityPage,
    SensitivityReply,
    SensitivityRequest,
    StoredPropensity,
)
from lacuna.confidence.stated.storing import change_propensities, list_propensities
from lacuna.facade import Group


class Propensities(Group):
    def list(self, predicate: str | None = None, **fields: Any) -> PropensityPage:
        """A page of the stored settings. `fields` are those of `PropensitiesRequest`."""
        return list_propensities(self._store, PropensitiesRequest.parse({"predicate": predicate, **fields}))

    def change(self, **fields: Any) -> PropensitiesChanged:
        """Set and remove several as one change. `fields` are those of `PropensityChanges`."""
        return change_propensities(self._store, PropensityChanges.parse(fields))

    def set(self, predicate: str, propensity: Any) -> StoredPropensity:
        """Store a number or a setting of any kind, in place of the predicate's earlier one."""
        return self.change(set={predicate: propensity}).propensities[0]

    def remove(self, *predicates: str) -> PropensitiesChanged:
        """Forget the settings of these predicates."""
        return self.change(remove=predicates)

    def sensitivity(self, rule: str, **fields: Any) -> SensitivityReply:
        """How a rule's estimates move with the propensity. `fields` are those of `SensitivityRequest`."""
        from lacuna.confidence.stated.sensitivity import vary_propensity

        return vary_propensity(
            self._store, SensitivityRequest.parse({"rule": rule, **fields}), self._progress
        )

    def sensitivity_report(self, file: Path | str | IO[bytes], rule: str, **fields: Any) -> SensitivityReply:
        """As `sensitivity`, and write the reply to an HTML file with plots."""
        from lacuna.confidence.stated.report import write_report

        reply = self.sensitivity(rule, **fields)
        write_report(reply, file)
        return reply
