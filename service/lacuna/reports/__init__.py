"""Reports as one HTML file that needs no other file, script or network. See also `plots`."""

from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


class Table(NamedTuple):
    """The first column names the rows, and the others hold figures."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    folded: bool = True
    """Whether only the caption shows until it is clicked."""


class Section(NamedTuple):
    title: str
    subtitle: str = ""
    findings: Sequence[str] = ()
    plots: Sequence[Markup] = ()
    tables: Sequence[Table] = ()


def render_report(title: str, introduction: Sequence[str], sections: Sequence[Section]) -> str:
    """The page. All text is escaped; only plots are markup."""
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report.html")
    return page.render(title=title, introduction=introduction, sections=sections)
