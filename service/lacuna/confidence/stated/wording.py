"""A sensitivity reply in words and rows, for the terminal and the report alike."""

from lacuna.confidence.stated.models import Curve, Point, SensitivityReply, Varied
from lacuna.confidence.wording import headline_text, percent

VALUE_NAMES: dict[Varied, str] = {"constant": "chance", "popularity": "k", "scale": "factor"}


def findings(reply: SensitivityReply) -> list[str]:
    """What does not move, and what the curves leave open."""
    result = reply.result
    if not result.predictions:
        return ["The rule predicts nothing."]
    texts = [
        f"{result.support:,} of {result.predictions:,} predictions are recorded. CWA "
        f"({percent(result.estimates.cwa)}) and PCA ({percent(result.estimates.pca)}) take no propensity.",
        f"The headline is now {headline_text(result.confidence)}, with the basis {result.confidence.basis}.",
    ]
    points = [point for curve in reply.curves for point in curve.points]
    values = [point.confidence.value or 0 for point in points if not point.too_low]
    if result.recursive:
        texts.append("The rule reads what it predicts. That biases IPW, so no propensity moves its headline.")
    elif len(set(values)) > 1:
        texts.append(f"Over these propensities it runs from {min(values):.1%} to {max(values):.1%}.")
    if len(values) < len(points):
        texts.append("Under a propensity marked too low, not even a perfect rule has so much recorded.")
    return texts


def rows_of(curve: Curve) -> list[list[str]]:
    """A heading, and a row for each point."""
    heading = [VALUE_NAMES[curve.vary], "mean", "confidence", "ICW", "IPW", "IPW-PCA", ""]
    return [heading, *map(_row, curve.points)]


def _row(point: Point) -> list[str]:
    return [
        f"{point.value:g}",
        "-" if point.mean_propensity is None else f"{point.mean_propensity:.2f}",
        headline_text(point.confidence),
        *map(percent, (point.estimates.icw, point.estimates.ipw, point.estimates.ipw_pca)),
        "too low" * point.too_low,
    ]
