"""Whether the paper's findings hold on this KB, and where they do not."""

from collections.abc import Callable, Sequence
from math import isclose
from typing import NamedTuple

from lacuna.experiments.paper.models import WELL_SUPPORTED, Claim, Errors, ExperimentReply, PcaErrors

_FAR = 3


class _Pattern(NamedTuple):
    question: str
    text: str
    mechanisms: tuple[str, ...]
    """How the names of those that it is about begin."""
    holds: Callable[[Errors], bool]


_PATTERNS = (
    _Pattern(
        "q1",
        "IPW is far below CWA and PCA, at under a third of each",
        ("",),
        lambda row: _FAR * row.ipw < min(row.cwa, row.pca),
    ),
    _Pattern(
        "q1",
        "ICW equals IPW under SCAR",
        ("SCAR",),
        lambda row: _same(row.icw, row.ipw),
    ),
    _Pattern(
        "q1",
        "ICW is worse than IPW under SAR",
        ("group", "popularity"),
        lambda row: _worse(row.icw, row.ipw),
    ),
    _Pattern(
        "q2",
        "A too-low propensity is worse than a too-high one",
        ("",),
        lambda row: _worse(row.ipw_low, row.ipw_high),
    ),
    _Pattern(
        "q2",
        "IPW with a noisy propensity still beats CWA and PCA",
        ("",),
        lambda row: _worse(min(row.cwa, row.pca), max(row.ipw_low, row.ipw_high)),
    ),
)


def check_claims(reply: ExperimentReply) -> list[Claim]:
    """One for each finding that the reply's tables can speak to."""
    claims = [_check(each, reply) for each in _PATTERNS if reply.name in ("all", each.question)]
    return [*filter(None, claims), *([_check_pca(reply.table2)] if reply.table2 else [])]


def _check(pattern: _Pattern, reply: ExperimentReply) -> Claim | None:
    rows, cases, supported = (
        [row for row in table if row.mechanism.startswith(pattern.mechanisms)]
        for table in (reply.table1, reply.table1_by_predicate, reply.table1_supported)
    )
    if not rows:
        return None
    holds = all(map(pattern.holds, rows))
    detail = f"This {_verdict(pattern, rows)}."
    if supported and not (holds and all(map(pattern.holds, supported))):
        detail += (
            f" For rules with {WELL_SUPPORTED} or more true predictions, it {_verdict(pattern, supported)}."
        )
    detail += f" By predicate, it holds in {sum(map(pattern.holds, cases)):,} of {len(cases):,} cases."
    return Claim(text=pattern.text, holds=holds, detail=detail)


def _verdict(pattern: _Pattern, rows: Sequence[Errors]) -> str:
    failures = [row.mechanism for row in rows if not pattern.holds(row)]
    return f"fails under {', '.join(failures)}" if failures else "holds in every row"


def _check_pca(rows: Sequence[PcaErrors]) -> Claim:
    better = sum(_worse(row.pca, row.ipw_pca) for row in rows)
    pca, weighted = (sum(row.figures[column] for row in rows) / len(rows) for column in (0, 1))
    return Claim(
        text="Where the PCA holds, IPW-PCA is mostly better than PCA",
        holds=2 * better > len(rows),
        detail=f"Here it is better in {better:,} of {len(rows):,} cases. "
        f"The mean error is {weighted:.1f}, and PCA's is {pca:.1f}.",
    )


def _same(first: float, second: float) -> bool:
    return isclose(first, second, rel_tol=1e-6, abs_tol=1e-12)


def _worse(first: float, second: float) -> bool:
    return first > second and not _same(first, second)
