"""The commits and reverts in the ledger."""

from collections import defaultdict
from dataclasses import dataclass

from lacuna.answers.events import Commit, Revert
from lacuna.answers.state import Answers
from lacuna.kb.terms import Triple


@dataclass
class Change:
    number: int
    """Its place in the ledger."""
    event: Commit | Revert
    facts: list[Triple]
    """Those that were answered and that it committed or took back, without their twins."""
    reverted_by: int | None = None


def read_history(state: Answers) -> list[Change]:
    """All commits and reverts, oldest first."""
    history = []
    standing: dict[str, list[Change]] = defaultdict(list)
    for number, event in enumerate(state.events()):
        if not isinstance(event, Commit | Revert):
            continue
        if isinstance(event, Commit):
            change = Change(number, event, list(dict.fromkeys(group[0] for group in event.facts.values())))
            standing[event.session].append(change)
        else:
            commits = standing.pop(event.session, [])
            change = Change(number, event, list(dict.fromkeys(f for each in commits for f in each.facts)))
            for commit in commits:
                commit.reverted_by = number
        history.append(change)
    return history
