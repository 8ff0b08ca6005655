"""`kb.gaps`."""

from pathlib import Path
from typing import IO, Any

from lacuna.facade import Group
from lacuna.profile.bias.models import BiasReply, BiasRequest
from lacuna.profile.gaps.models import GapExportReply, GapExportRequest, GapsReply, GapsRequest


class Gaps(Group):
    """Write the field `class` as `class_`."""

    def list(self, **fields: Any) -> GapsReply:
        """A page of gaps, the surest first. `fields` are those of `GapsRequest`."""
        from lacuna.profile.gaps.listing import list_gaps

        return list_gaps(self._store, GapsRequest.parse(fields))

    def export(self, file: Path | str | IO[bytes], **fields: Any) -> GapExportReply:
        """Write all gaps as CSV or TSV. `fields` are those of `GapExportRequest`."""
        from lacuna.profile.gaps.listing import export_gaps

        return export_gaps(self._store, file, GapExportRequest.parse(fields))

    def bias(self, predicate: str | None = None, **fields: Any) -> BiasReply:
        """How presence varies with popularity and across groups. `fields` are those of `BiasRequest`."""
        from lacuna.profile.bias.describing import describe_bias

        return describe_bias(self._store, BiasRequest.parse({"predicate": predicate, **fields}))

    def bias_report(
        self, file: Path | str | IO[bytes], predicate: str | None = None, **fields: Any
    ) -> BiasReply:
        """As `bias`, and write the reply to an HTML file with plots."""
        from lacuna.profile.bias.report import write_report

        reply = self.bias(predicate, **fields)
        write_report(reply, file)
        return reply
