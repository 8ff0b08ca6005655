"""The interview experiment as one HTML file, with its curves as CSV beside it."""

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from lacuna.exchange.exporting import destination
from lacuna.exchange.tables import write_rows
from lacuna.experiments.interviews import wording
from lacuna.experiments.interviews.models import Curve, InterviewExperimentReply, Start, Strategy
from lacuna.experiments.interviews.wording import NAMES, STARTS
from lacuna.reports import Section, Table, render_report
from lacuna.reports.plots import ACCENT, MUTED, as_svg, drawing

_METHOD = (
    "A tenth of the entities is taken out of the KB, with every fact that mentions one. A simulated expert "
    "then answers each model's questions about them from their hidden facts. Naive Bayes is the model of "
    'Siebers and Hamann, "Interactive Knowledge Graph Completion with Naive Bayes", with add-one smoothing.'
)
_WARM = "#c2571a"
_LINES: dict[Strategy, tuple[str, str]] = {
    "frequent": (MUTED, "-"),
    "naive_bayes_as_written": (_WARM, ":"),
    "naive_bayes": (_WARM, "-"),
    "naive_bayes_tails": (_WARM, "--"),
    "default": (ACCENT, "-"),
    "choices": (ACCENT, "--"),
    "oracle": (MUTED, ":"),
}


def write_report(reply: InterviewExperimentReply, path: Path) -> list[Path]:
    """The files written: the page, and for report.html also report.curves.csv."""
    sections = [_section(reply, start) for start in wording.starts_in(reply)]
    page = render_report("Facts found by interviews", [_METHOD, wording.describe_run(reply)], sections)
    with destination(path) as stream:
        stream.write(page.encode())
    rows = (
        [curve.start, curve.model, number, *point]
        for curve in reply.curves
        for number, point in enumerate(zip(curve.facts, curve.options, strict=True), 1)
    )
    with destination(beside := path.with_suffix(".curves.csv")) as stream:
        write_rows(["start", "model", "questions", "facts", "shown"], rows, stream, "csv")
    return [path, beside]


def _section(reply: InterviewExperimentReply, start: Start) -> Section:
    curves = [curve for curve in reply.curves if curve.start == start]
    header, *rows = wording.table(reply, start)
    findings = [
        f"{NAMES[curve.model]}: {curve.ratio:.2f} times the facts of Naive Bayes, and as many as it finds in "
        f"all by question {curve.questions_to_match}."
        for curve in curves
        if curve.model in ("default", "choices") and curve.questions_to_match
    ]
    plots = [_plot_facts(curves)]
    if calibrated := [curve for curve in curves if curve.bins]:
        plots.append(_plot_calibration(calibrated))
    return Section(
        STARTS[start], wording.KEY, findings, plots, [Table("Figures", header, rows, folded=False)]
    )


def _plot_facts(curves: Sequence[Curve]) -> Markup:
    with drawing("True facts found", width=6.2, height=3.4) as axes:
        for curve in sorted(curves, key=lambda curve: -curve.facts[-1]):
            color, style = _LINES[curve.model]
            axes.plot([0, *curve.facts], color=color, linestyle=style, label=NAMES[curve.model])
        axes.set(xlabel="Questions", xlim=(0, len(curves[0].facts)), ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        return as_svg(axes)


def _plot_calibration(curves: Sequence[Curve]) -> Markup:
    with drawing("Calibration", width=3.4, height=3.4) as axes:
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8)
        for curve in curves:
            color, style = _LINES[curve.model]
            stated, true = [each.probability for each in curve.bins], [each.yes for each in curve.bins]
            axes.plot(stated, true, color=color, linestyle=style, marker="o", label=NAMES[curve.model])
        axes.set(xlabel="Stated chance", ylabel='Share of "yes"')
        axes.legend(frameon=False, loc="upper left")
        return as_svg(axes)
