"""A rule's sensitivity to the propensity as one HTML file with plots."""

from pathlib import Path
from typing import IO

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from lacuna.confidence.models import RuleResult
from lacuna.confidence.stated.models import Curve, SensitivityReply
from lacuna.confidence.stated.wording import VALUE_NAMES, findings, rows_of
from lacuna.exchange.exporting import destination
from lacuna.reports import Section, Table, render_report
from lacuna.reports.plots import ACCENT, MUTED, as_svg, drawing

_MOVING = {"icw": ("ICW", "#2a9d6f"), "ipw": ("IPW", "#d9730d"), "ipw_pca": ("IPW-PCA", "#8a4fb5")}
_MOST_TICKS = 12
_TOP = 1.25
"""ICW and IPW are not clipped, and may leave the plot."""


def write_report(reply: SensitivityReply, file: Path | str | IO[bytes]) -> None:
    """Write the report to a path, which only a whole report replaces, or to an open binary stream."""
    result, sections = reply.result, []
    for curve in reply.curves:
        heading, *rows = rows_of(curve)
        tables = [Table("The figures", heading, rows)]
        sections.append(Section(curve.title, plots=[_plot(curve, result)], tables=tables))
    introduction = [
        result.text,
        result.rule,
        *findings(reply),
        *reply.warnings,
        f"Revision {reply.revision}.",
    ]
    with destination(file) as stream:
        stream.write(render_report("How much the propensity matters", introduction, sections).encode())


def _plot(curve: Curve, result: RuleResult) -> Markup:
    places = [point.value for point in curve.points]
    value, low, high = np.array(
        [(p.confidence.value, p.confidence.low, p.confidence.high) for p in curve.points], float
    ).T
    with drawing("Share of the predictions that are true", width=7.5, height=3.4) as axes:
        if doubted := [point.value for point in curve.points if point.too_low]:
            axes.plot(doubted, [0.03] * len(doubted), "x", color="#b3261e", label="Too low a propensity")
        axes.fill_between(places, low, high, color=ACCENT, alpha=0.15, linewidth=0, label="Headline's range")
        axes.plot(places, value, "o-", color=ACCENT, linewidth=2, label="Headline", zorder=3)
        for field, (name, color) in _MOVING.items():
            shares = np.array([getattr(point.estimates, field) for point in curve.points], float)
            axes.plot(places, shares, ".--" if field == "ipw" else ".-", color=color, linewidth=1, label=name)
        for name, share, dashes in (("CWA", result.estimates.cwa, "--"), ("PCA", result.estimates.pca, ":")):
            if share is not None:
                axes.axhline(share, color=MUTED, linewidth=1, linestyle=dashes, label=name)
        if result.confidence.basis == "audit":
            axes.axhspan(result.confidence.low, result.confidence.high, color=MUTED, alpha=0.2, label="Audit")
        if curve.vary != "constant":
            axes.set_xscale("log")
            axes.minorticks_off()
        ticks = places[:: 1 + len(places) // _MOST_TICKS]
        axes.set_xticks(ticks, [f"{place:g}" for place in ticks])
        axes.set(xlabel=VALUE_NAMES[curve.vary], ylim=(0, _TOP))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(loc="outside right upper", frameon=False)
        return as_svg(axes)
