"""The Python interface. It only delegates, and loads each feature when that is first used."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lacuna.kb import facts
from lacuna.kb.store import Store
from lacuna.progress import Progress, silent
from lacuna.settings import Settings

if TYPE_CHECKING:
    from lacuna.confidence.models import ConfidenceReply
    from lacuna.exchange.importing import ImportReply
    from lacuna.interview.models import QuestionsReply


class KnowledgeBase:
    """A KB in a workspace, or on the server that `neo4j_uri` names. Threads may share one.

    `settings` override the `LACUNA_*` variables, and `progress` hears of long work. Methods take the fields
    of the HTTP API, return its replies as pydantic models, and raise `lacuna.errors.LacunaError`.
    """

    def __init__(
        self, home: Path | str | None = None, *, progress: Progress = silent, **settings: Any
    ) -> None:
        self.store = Store(Settings.load(home=home, **settings), progress)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A managed server stays up for the next user until it is idle."""
        self.store.close()

    def health(self) -> facts.Health:
        """Raise unless the database answers."""
        return facts.check_health(self.store)

    def stats(self) -> facts.Stats:
        """Count the facts, entities and predicates."""
        return facts.count_facts(self.store)

    def change(
        self, add: Iterable[Sequence[str]] = (), remove: Iterable[Sequence[str]] = ()
    ) -> facts.FactsReply:
        """Add and remove (subject, predicate, object) triples, all or none."""
        return facts.change_facts(self.store, facts.FactsRequest.parse({"add": add, "remove": remove}))

    def import_files(self, *sources: Path | str, **options: Any) -> "ImportReply":
        """Add the facts of files, all or none. `options` are the fields of `ImportRequest`."""
        from lacuna.exchange.importing import ImportRequest, import_files

        return import_files(self.store, ImportRequest.parse({"sources": sources, **options}), self._progress)

    def confidence(
        self, rules: str | Iterable[str] = (), propensity: Any = None, rule_file: str | None = None
    ) -> "ConfidenceReply":
        """Estimate how often each rule is right. `rule_file` is the text of a file of rules."""
        from lacuna.confidence.models import ConfidenceRequest
        from lacuna.confidence.scoring import score_rules

        rules = [rules] if isinstance(rules, str) else rules
        request = ConfidenceRequest.parse({"rules": rules, "propensity": propensity, "rule_file": rule_file})
        return score_rules(self.store, request, self._progress)

    def questions(self, entity: str | None = None, **fields: Any) -> "QuestionsReply":
        """The best next questions about an entity. `fields` are those of `QuestionsRequest`."""
        from lacuna.interview.asking import next_questions
        from lacuna.interview.models import QuestionsRequest

        return next_questions(self.store, QuestionsRequest.parse({"entity": entity, **fields}))
