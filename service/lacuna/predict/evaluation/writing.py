"""The ranked answers of an evaluation as a table."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from lacuna.exchange.tables import write_rows
from lacuna.predict.evaluation.ranks import Answers, Asked, Listed
from lacuna.predict.evaluation.splits import Splits
from lacuna.progress import Progress

_HEADER = ("subject", "predicate", "object", "asked", "rank", "score", "test", "rule")


def write_rankings(
    splits: Splits,
    rankings: list[Listed],
    best_rules: Callable[[Asked, Answers], list[str]],
    stream: IO[bytes],
    name: Path,
    progress: Progress,
) -> int:
    """Write CSV if the name ends so, and otherwise TSV. Returns the number of rows."""
    total = sum(len(listed.ranks) for listed in rankings)

    def rows() -> Iterator[tuple[str, ...]]:
        done = 0
        for listed in rankings:
            progress("Writing predictions", done, total)
            yield from _rows(splits, listed, best_rules(listed.asked, listed.answers))
            done += len(listed.ranks)

    write_rows(_HEADER, rows(), stream, "csv" if name.suffix.lower() == ".csv" else "tsv")
    return total


def _rows(splits: Splits, listed: Listed, rules: list[str]) -> Iterator[tuple[str, ...]]:
    asked, answers = listed.asked, listed.answers
    ends = (answers.candidates, answers.terms) if asked.backwards else (answers.terms, answers.candidates)
    columns = (column.tolist() for column in (*ends, listed.ranks, answers.scores, listed.tested))
    for subject, object_, rank, score, tested, rule in zip(*columns, rules, strict=True):
        yield (
            splits.term(subject),
            splits.predicates[asked.predicate],
            splits.term(object_),
            "subject" if asked.backwards else "object",
            f"{rank:.1f}".removesuffix(".0"),
            f"{score:.6g}",
            "yes" if tested else "no",
            rule,
        )
