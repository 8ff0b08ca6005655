"""The workbench's pages. They hold no data: their scripts call the public API, as any client does."""

from collections.abc import Callable

from flask import Blueprint, Response, render_template

from lacuna.version import __version__

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

SECTIONS = {
    "/": "Overview",
    "/rules": "Rules",
    "/entities": "Entities",
    "/ask": "Answer",
    "/review": "Review",
}
PAGES = {
    # Path: the name of its template, script and stylesheet; its title; and its section.
    "/": ("overview", "Overview", "/"),
    "/predicates": ("predicates", "Predicates", "/"),
    "/gaps": ("gaps", "Gaps", "/"),
    "/import": ("import", "Import", "/"),
    "/rules": ("rules", "Rules", "/rules"),
    "/rule": ("rule", "Rule", "/rules"),
    "/editor": ("editor", "Write a rule", "/rules"),
    "/entities": ("entities", "Entities", "/entities"),
    "/entity": ("entity", "Entity", "/entities"),
    "/ask": ("ask", "Interviews and audits", "/ask"),
    "/interview": ("interview", "Interview", "/ask"),
    "/audit": ("audit", "Audit", "/ask"),
    "/review": ("review", "Review", "/review"),
    "/reference": ("reference", "API reference", None),
}

blueprint = Blueprint("web", __name__, template_folder="templates", static_folder="static")


@blueprint.after_request
def _protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


def _view(name: str, title: str, section: str | None) -> Callable[[], str]:
    return lambda: render_template(
        f"{name}.html", page=name, title=title, section=section, sections=SECTIONS, version=__version__
    )


for _path, _page in PAGES.items():
    blueprint.add_url_rule(_path, _page[0], _view(*_page))
