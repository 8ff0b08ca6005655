"""The bias of some predicates as one HTML file with plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lacuna.exchange.exporting import destination
from lacuna.profile.bias.describing import band_name, group_name, percent
from lacuna.profile.bias.models import BiasReply, PredicateBias, Presence
from lacuna.reports import Section, Table, render_report
from lacuna.reports.plots import ACCENT, MUTED, as_svg, drawing, tick_text

_INTRODUCTION = (
    "For each predicate, the share of entities that have it, among those that could. Popularity is an "
    "entity's number of other links. Bars through the points are 95% intervals.",
    "A difference may lie in the world or in what was recorded: the KB alone cannot tell which.",
)


def write_report(reply: BiasReply, file: Path | str | IO[bytes]) -> None:
    """Write the report to a path, which only a whole report replaces, or to an open binary stream."""
    with destination(file) as stream:
        stream.write(render_bias(reply).encode())


def render_bias(reply: BiasReply) -> str:
    extent = f"Revision {reply.revision}. Predicates shown: {len(reply.predicates):,} of {reply.total:,}."
    uneven = [bias for bias in reply.predicates if bias.presence.share < 1]
    sections = [_section(bias, reply.labels) for bias in uneven]
    if complete := [bias for bias in reply.predicates if bias.presence.share == 1]:
        findings = [f"{reply.labels.get(b.predicate, b.predicate)}: {b.findings[0]}" for b in complete]
        sections.append(Section("Recorded for all", findings=findings))
    return render_report("Bias report", [*_INTRODUCTION, extent], sections)


def _section(bias: PredicateBias, labels: Mapping[str, str]) -> Section:
    title = labels.get(bias.predicate, bias.predicate)
    subtitle = "" if title == bias.predicate else bias.predicate
    plots = [_plot_popularity(bias), *([_plot_groups(bias, labels)] if bias.groups else [])]
    parts: list[tuple[str, Presence]] = [
        *((f"with popularity {band_name(band)}", band) for band in bias.popularity.bands),
        *((group_name(group, labels), group.inside) for group in bias.groups),
    ]
    rows = [(name, f"{part.entities:,}", f"{part.having:,}", percent(part.share)) for name, part in parts]
    table = Table("The figures", ("Entities", "Number", "Have it", "Share"), rows)
    return Section(title, subtitle, bias.findings, plots, [table])


def _plot_popularity(bias: PredicateBias) -> Markup:
    bands = bias.popularity.bands
    with drawing("Share that has it, by popularity", width=4.6) as axes:
        places = range(len(bands))
        axes.axhline(bias.presence.share, color=MUTED, linewidth=0.8, linestyle="--")
        axes.errorbar(places, [band.share for band in bands], _errors(bands), fmt="o", color=ACCENT)
        axes.set_xticks(places, [f"{band_name(band)}\n({band.entities:,})" for band in bands], fontsize=7.5)
        axes.set(xlim=(-0.5, len(bands) - 0.5), ylim=(-0.03, 1.03))
        axes.set_xlabel("Popularity (number of entities)")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return as_svg(axes)


def _plot_groups(bias: PredicateBias, labels: Mapping[str, str]) -> Markup:
    with drawing("Share that has it, by group", width=5.6) as axes:
        _points(axes, [group.inside for group in bias.groups], -0.1, ACCENT, "The group")
        _points(axes, [group.outside for group in bias.groups], 0.1, MUTED, "The rest")
        names = [tick_text(group_name(group, labels)) for group in bias.groups]
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(-0.03, 1.03), ylim=(len(names) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.figure.legend(loc="outside lower right", ncols=2, frameon=False)
        return as_svg(axes)


def _points(axes: Axes, parts: Sequence[Presence], shift: float, color: str, label: str) -> None:
    places = [place + shift for place in range(len(parts))]
    axes.errorbar([p.share for p in parts], places, xerr=_errors(parts), fmt="o", color=color, label=label)


def _errors(parts: Sequence[Presence]) -> list[list[float]]:
    return [[max(0, p.share - p.low) for p in parts], [max(0, p.high - p.share) for p in parts]]
