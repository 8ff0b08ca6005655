"""An experiment's results in words and cells, for both the terminal and the report."""

from collections.abc import Iterable, Mapping

from lacuna.experiments.paper.models import WELL_SUPPORTED, Claim, ExperimentReply
from lacuna.experiments.paper.published import CREDIT, TABLE_1

TABLE_1_HEADER = "Mechanism", "Rules", "CWA", "PCA", "ICW", "IPW", "IPW -Δ", "IPW +Δ"
TABLE_2_HEADER = "Predicate", "Rules", "Outside", "PCA", "IPW-PCA", "-Δ", "+Δ"
CLAIMS_TITLE = "The paper's findings, on this KB"
TABLE_1_TITLE = "Table 1. Squared error times 10,000, with selection by fact"
SUPPORTED_TITLE = f"The same, for the rules with {WELL_SUPPORTED} or more true predictions"
TABLE_2_TITLE = "Table 2. Squared error times 10,000, with selection by subject"
TABLE_1_KEY = (
    "Δ is 0.1 on the propensity (for groups, on that outside), or 10% on popularity's k. "
    f"The paper's rows are for the full YAGO3-10, from {CREDIT}."
)
TABLE_2_KEY = (
    "The propensity is 0.5 inside a group. Δ is 0.1 on that outside. "
    "Errors are against conf x |R| / |R_s+|, the confidence among subjects that truly have a value."
)
_PAPER = "\N{NO-BREAK SPACE}" * 2 + "in the paper"  # A page would drop plain spaces.


def describe_run(reply: ExperimentReply) -> str:
    text = (
        f"The truth is this KB at revision {reply.revision}. Facts: {reply.facts:,}. Rules: {reply.rules:,}. "
        f"Head predicates: {reply.predicates:,}. Draws: {reply.draws:,}. Seed: {reply.seed}."
    )
    return f"{text} {describe_left_out(reply.left_out)}" if reply.left_out else text


def describe_left_out(left_out: Mapping[str, int]) -> str:
    return f"Rules left out: {', '.join(f'{number:,} {reason}' for reason, number in left_out.items())}."


def describe_claim(claim: Claim) -> str:
    return f"{claim.text}. {claim.detail}"


def table1_rows(reply: ExperimentReply) -> list[list[str]]:
    """Each row, and under it the paper's."""
    return [
        [name, f"{each.rules:,}", *cells(each.figures)]
        for row in reply.table1
        for name, each in ((row.mechanism, row), (_PAPER, TABLE_1[row.mechanism]))
    ]


def supported_rows(reply: ExperimentReply) -> list[list[str]]:
    return [[row.mechanism, f"{row.rules:,}", *cells(row.figures)] for row in reply.table1_supported]


def table2_rows(reply: ExperimentReply) -> list[list[str]]:
    return [
        [
            reply.labels.get(row.predicate, row.predicate),
            f"{row.rules:,}",
            f"{row.outside}",
            *cells(row.figures),
        ]
        for row in reply.table2
    ]


def cells(figures: Iterable[float], digits: int = 1) -> list[str]:
    return [f"{figure:,.{digits}f}" for figure in figures]
