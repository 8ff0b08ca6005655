"""An experiment as one HTML file, with its numbers as CSV beside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean, median

from lacuna.exchange.exporting import destination
from lacuna.exchange.tables import write_rows
from lacuna.experiments.paper import wording
from lacuna.experiments.paper.models import ExperimentReply, Figure
from lacuna.experiments.paper.plots import NAMES, plot_errors, plot_figure
from lacuna.experiments.paper.published import CREDIT, TABLE_1
from lacuna.experiments.paper.wording import cells
from lacuna.model import Model
from lacuna.reports import Section, Table, render_report

_METHOD = (
    f"These are the experiments of {CREDIT}. One predicate at a time loses facts at random, and each "
    "estimator has to recover the confidence of the rules that predict it. Q1 gives the estimators the true "
    "propensities, Q2 gives them noisy ones, and Q3 hides whole subjects, so that the PCA holds."
)
_FIGURES = {
    5: (
        "CWA, ICW and IPW",
        "One constant mends CWA under SCAR. Where groups differ, it takes a weight for each fact.",
    ),
    6: ("PCA in both directions", "PCA sinks with the propensity on a side whose terms have several values."),
    7: (
        "PCA when the PCA holds",
        "PCA leans towards the side that is recorded more often, which IPW-PCA undoes.",
    ),
}
_RULES_SHOWN = 12
_LEAST_ERROR_DRAWN = 0.01


def write_report(reply: ExperimentReply, path: Path) -> list[Path]:
    """The files written: the page, and for report.html such files as report.table1.csv."""
    page, written = render_experiment(reply), [path]
    with destination(path) as stream:
        stream.write(page.encode())
    for name, rows in _spreadsheets(reply).items():
        if rows:
            written.append(path.with_suffix(f".{name}.csv"))
            with destination(written[-1]) as stream:
                write_rows(list(rows[0]), (list(row.values()) for row in rows), stream, "csv")
    return written


def render_experiment(reply: ExperimentReply) -> str:
    introduction = [_METHOD, wording.describe_run(reply), *reply.notes]
    return render_report("Rule confidence under observation bias", introduction, list(_sections(reply)))


def _sections(reply: ExperimentReply) -> Iterator[Section]:
    if reply.claims:
        yield Section(wording.CLAIMS_TITLE, findings=list(map(wording.describe_claim, reply.claims)))
    if reply.table1:
        yield _table1(reply)
    if reply.table1 and reply.name != "q1":
        yield _rough_propensities(reply)
    yield from (_figure(figure, reply) for figure in reply.figures)
    if reply.table2:
        table = Table(wording.TABLE_2_TITLE, wording.TABLE_2_HEADER, wording.table2_rows(reply), folded=False)
        yield Section("Table 2", wording.TABLE_2_KEY, tables=[table])
    if reply.expectations:
        yield _expectations(reply)
    if reply.biases:
        yield _biases(reply)


def _table1(reply: ExperimentReply) -> Section:
    published = [TABLE_1[row.mechanism] for row in reply.table1]
    errors = [error for row in (*reply.table1, *published) for error in row.figures[:4]]
    limits = max(min(errors) / 2, _LEAST_ERROR_DRAWN), 2 * max(errors)
    by_predicate = [
        [f"{reply.labels.get(row.predicate, row.predicate)}: {row.mechanism}", row.rules, *cells(row.figures)]
        for row in reply.table1_by_predicate
    ]
    supported = Table(
        wording.SUPPORTED_TITLE, wording.TABLE_1_HEADER, wording.supported_rows(reply), folded=False
    )
    return Section(
        "Table 1",
        wording.TABLE_1_KEY,
        plots=[plot_errors("This KB", reply.table1, limits), plot_errors("The paper", published, limits)],
        tables=[
            Table(wording.TABLE_1_TITLE, wording.TABLE_1_HEADER, wording.table1_rows(reply), folded=False),
            *([supported] if supported.rows else []),
            Table("By predicate", wording.TABLE_1_HEADER, by_predicate),
        ],
    )


def _rough_propensities(reply: ExperimentReply) -> Section:
    rows = []
    for name in (row.mechanism for row in reply.table1):
        heads = [row for row in reply.table1_by_predicate if row.mechanism == name]
        shares = fmean(row.low_helps for row in heads), fmean(row.high_helps for row in heads)
        rows.append([name, *(f"{share:.0%}" for share in shares)])
    return Section(
        "When a rough propensity beats none",
        "The test of section 4.2. Once it is scaled, a guess helps a fact if it moves from the "
        "predicate's mean propensity towards the fact's own, and does not overshoot too far. Under SCAR, "
        "scaling makes it exact.",
        tables=[
            Table("Facts for which the guess does no worse", ("Mechanism", "-Δ", "+Δ"), rows, folded=False)
        ],
    )


def _figure(figure: Figure, reply: ExperimentReply) -> Section:
    title, lesson = _FIGURES[figure.number]
    findings = [f"The rule is {figure.rule}, with a confidence of {figure.confidence:.3f}."]
    if names := [f"{term} is “{reply.labels[term]}”" for term in figure.predicates if term in reply.labels]:
        findings.append(f"{', '.join(names)}.")
    if group := figure.panels[-1].group:
        findings.append(f"The group is the subjects of {reply.labels.get(group, group)}.")
    key = (
        "The rule and group were chosen to show this clearly. Lines are expected values. Points are means "
        "over the draws, with one standard deviation."
    )
    return Section(f"Figure {figure.number}. {title}", f"{lesson} {key}", findings, plot_figure(figure))


def _expectations(reply: ExperimentReply) -> Section:
    first = reply.expectations[0]
    rows = [
        [f"{name}, by {unit}", *(f"{each.expected:.3f} ({each.mean:.3f})" for each in row)]
        for (name, unit), row in groupby(reply.expectations, lambda each: (each.mechanism, each.unit))
    ]
    header = "Mechanism", *dict.fromkeys(NAMES[each.estimator] for each in reply.expectations)
    return Section(
        "Expected values",
        "At each level of the taxonomy. With one predicate losing facts, SCAR per predicate is SCAR.",
        [f"The rule is {first.rule}, with a confidence of {first.confidence:.3f}."],
        tables=[Table("By formula, and in brackets the mean over the draws", header, rows, folded=False)],
    )


def _biases(reply: ExperimentReply) -> Section:
    header = "Rule", "conf", "Partial", "Valueless", "Uneven", "Product", "Simulated"
    names = list(dict.fromkeys(each.mechanism for each in reply.biases))
    best_first = sorted(reply.biases, key=lambda each: -each.support)
    tables = []
    for name in names:
        shown = [each for each in best_first if each.mechanism == name][:_RULES_SHOWN]
        rows = [
            [b.rule, *cells((b.confidence, b.partial, b.valueless, b.uneven, b.expected, b.mean), 3)]
            for b in shown
        ]
        tables.append(
            Table(f"The best supported rules, under {name}", header, rows, folded=name != names[-1])
        )
    gap = median(abs(each.expected - each.mean) for each in reply.biases)
    return Section(
        "PCA's three biases",
        "On the subject side. To first order, PCA's expected value is the confidence times three factors.",
        [
            "Partial: a subject has only some of its values recorded, so true predictions count as false.",
            "Valueless: predictions for subjects that truly have no value are wrong, and are not counted.",
            "Uneven: the rule is right more often, or less, for the subjects that are more often recorded.",
            f"Over all rules, the median gap between the product and the simulated PCA is {gap:.3f}.",
        ],
        tables=tables,
    )


def _spreadsheets(reply: ExperimentReply) -> dict[str, list[dict[str, object]]]:
    def dump(rows: Sequence[Model]) -> list[dict[str, object]]:
        return [row.model_dump() for row in rows]

    header = (
        "figure",
        "rule",
        "confidence",
        "rescaled",
        "group",
        "estimator",
        "propensity",
        "expected",
        "mean",
        "deviation",
    )
    points = [
        (figure.number, figure.rule, figure.confidence, figure.rescaled, panel.group, curve.estimator, *point)
        for figure in reply.figures
        for panel in figure.panels
        for curve in panel.curves
        for point in zip(panel.propensities, curve.expected, curve.mean, curve.deviation, strict=True)
    ]
    return {
        "table1": dump(reply.table1),
        "table1-supported": dump(reply.table1_supported),
        "table1-by-predicate": dump(reply.table1_by_predicate),
        "table2": dump(reply.table2),
        "figures": [dict(zip(header, point, strict=True)) for point in points],
        "expected": dump(reply.expectations),
        "pca-bias": dump(reply.biases),
    }
