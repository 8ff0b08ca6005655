"""`kb.review`."""

from pathlib import Path
from typing import IO, Any

from lacuna.facade import Group
from lacuna.paging import PageRequest
from lacuna.review import committing, deciding, listing
from lacuna.review.models import (
    AnswerPage,
    AnswersRequest,
    Changed,
    CommitRequest,
    Decided,
    DecisionRequest,
    Exported,
    ExportRequest,
    HistoryPage,
    HistoryRequest,
    RevertRequest,
    SessionPage,
    Withdrawn,
    WithdrawRequest,
)


class Reviews(Group):
    """Where a method writes, `who` names the reviewer."""

    def answers(self, **fields: Any) -> AnswerPage:
        """A page of answers, by default the staged ones and the conflicts. See `AnswersRequest`."""
        return listing.list_answers(self._store, AnswersRequest.parse(fields))

    def sessions(self, **fields: Any) -> SessionPage:
        """A page of the audits, interviews and reviews that have answers."""
        return listing.list_sessions(self._store, PageRequest.parse(fields))

    def accept(self, **fields: Any) -> Decided:
        """Accept `answers`, `facts` or a `session`'s staged facts, and overrule what contradicts them."""
        return deciding.decide(self._store, DecisionRequest.parse(fields), accept=True)

    def reject(self, **fields: Any) -> Decided:
        """Reject `answers`, `facts` or a `session`'s staged facts. The answers stay on record."""
        return deciding.decide(self._store, DecisionRequest.parse(fields), accept=False)

    def undo(self, decisions: Any, **fields: Any) -> Withdrawn:
        """Take back decisions by their numbers."""
        return deciding.withdraw(self._store, WithdrawRequest.parse({"decisions": decisions, **fields}))

    def commit(self, session: str | None = None, **fields: Any) -> Changed:
        """Add the accepted facts to the KB, or the staged ones of a session, or with `all=True` of all."""
        return committing.commit(self._store, CommitRequest.parse({"session": session, **fields}))

    def revert(self, session: str, **fields: Any) -> Changed:
        """Remove the facts that only this session's commits put into the KB."""
        return committing.revert(self._store, RevertRequest.parse({"session": session, **fields}))

    def history(self, **fields: Any) -> HistoryPage:
        """A page of the commits and reverts, newest first. `fields` are those of `HistoryRequest`."""
        return listing.list_history(self._store, HistoryRequest.parse(fields))

    def export(self, file: Path | str | IO[bytes], **fields: Any) -> Exported:
        """Write accepted facts as RDF, a table, Cypher or QuickStatements. See `ExportRequest`."""
        from lacuna.review.export.exporting import export_accepted

        return export_accepted(self._store, file, ExportRequest.parse(fields))
