"""Draws Table 1 and Figures 5 to 7."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from lacuna.experiments.paper.models import Errors, Figure, Panel
from lacuna.experiments.paper.tables import INSIDE
from lacuna.reports.plots import ACCENT, MUTED, as_svg, drawing

NAMES = {
    "cwa": "CWA",
    "icw": "ICW",
    "ipw": "IPW",
    "pca_subject": "PCA",
    "pca_object": "PCA, inverse",
    "ipw_pca_subject": "IPW-PCA",
    "ipw_pca_object": "IPW-PCA, inverse",
}
_ORANGE, _GREEN, _PURPLE, _INK = "#d1701c", "#2e8b6a", "#8e5ba6", "#1d2430"
_LOOKS = {
    "cwa": (MUTED, "s"),
    "icw": (_GREEN, "^"),
    "ipw": (ACCENT, "o"),
    "pca_subject": (_ORANGE, "D"),
    "pca_object": (_PURPLE, "v"),
    "ipw_pca_subject": (ACCENT, "o"),
    "ipw_pca_object": (_GREEN, "^"),
}
_WIDTH, _HEIGHT = 5.2, 3.4


def plot_errors(title: str, rows: Sequence[Errors], limits: tuple[float, float]) -> Markup:
    """On a log scale between `limits`. An error below them is drawn at the edge."""
    with drawing(title, width=_WIDTH) as axes:
        for column, name in enumerate(("cwa", "pca_subject", "icw", "ipw")):
            color, marker = _LOOKS[name]
            errors = [max(row.figures[column], limits[0]) for row in rows]
            places = [place + 0.12 * (column - 1.5) for place in range(len(rows))]
            axes.plot(errors, places, marker, color=color, label=NAMES[name], clip_on=False)
        axes.set(xscale="log", xlim=limits, ylim=(len(rows) - 0.5, -0.5), xlabel="Squared error times 10,000")
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.set_yticks(range(len(rows)), [row.mechanism for row in rows])
        axes.set_yticks([place + 0.5 for place in range(len(rows) - 1)], minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(axis="y", which="minor", color="#e6e9ee")
        axes.figure.legend(loc="outside lower center", ncols=4, frameon=False)
        return as_svg(axes)


def plot_figure(figure: Figure) -> list[Markup]:
    panels = [_plot_panel(figure, panel) for panel in figure.panels]
    return [_plot_groups(figure), *panels] if figure.groups else panels


def _plot_panel(figure: Figure, panel: Panel) -> Markup:
    title = f"SAR by group, with {INSIDE} inside" if panel.group else "SCAR"
    with drawing(title, width=_WIDTH, height=_HEIGHT) as axes:
        for curve in panel.curves:
            color, marker = _LOOKS[curve.estimator]
            axes.plot(panel.propensities, curve.expected, color=color, linewidth=1.2)
            label = NAMES[curve.estimator]
            # Curves often coincide, so those that lie beneath get large, hollow marks.
            mark: dict[str, Any] = (
                {} if curve.estimator.startswith("ipw") else {"markersize": 8, "fillstyle": "none"}
            )
            axes.errorbar(
                panel.propensities,
                curve.mean,
                curve.deviation,
                fmt=marker,
                color=color,
                elinewidth=0.6,
                label=label,
                **mark,
            )
        if not figure.groups:
            axes.axhline(figure.confidence, color=_INK, linewidth=0.9, linestyle="--", label="conf")
            axes.set_ylim(bottom=0)
        if any("pca" in curve.estimator for curve in panel.curves):
            axes.axhline(
                figure.rescaled, color=_INK, linewidth=0.9, linestyle=":", label="conf x |R| / |R_s+|"
            )
        axes.set(xlabel="Propensity outside the group" if panel.group else "Propensity", ylabel="Estimate")
        axes.figure.legend(
            loc="outside lower center", ncols=3 if len(panel.curves) != 3 else 4, frameon=False
        )
        return as_svg(axes)


def _plot_groups(figure: Figure) -> Markup:
    with drawing("conf x |R| / |R_s+| on each side of the group", width=_WIDTH, height=_HEIGHT) as axes:
        sides = zip(("Inside", "Outside"), figure.groups, strict=True)
        names = [f"{name}\n{share.predictions:,} predictions" for name, share in sides]
        bars = axes.bar(names, [share.rescaled for share in figure.groups], 0.5, color=[ACCENT, MUTED])
        axes.bar_label(bars, fmt="%.2f")
        axes.axhline(figure.rescaled, color=_INK, linewidth=0.9, linestyle=":")
        axes.set(xlim=(-0.6, 1.6), ylim=(0, 1.08))
        return as_svg(axes)
