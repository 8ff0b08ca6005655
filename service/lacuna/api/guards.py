"""Who may call the API.

A page on any site can make its visitor's browser call a loopback port. The Host check stops a site that
points its own name at this machine, and the Origin check stops one that calls from elsewhere.
"""

import re
from hmac import compare_digest
from ipaddress import IPv4Address, IPv6Address, ip_address

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from lacuna import web
from lacuna.settings import Settings

OPEN_PATH = "/v1/health"
"""The one route that needs no token, so that a supervisor can watch the service."""

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?")


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._token = settings.token.get_secret_value().encode() if settings.token else None
        names = (name.strip() for name in settings.allowed_hosts.split(","))
        self._allowed = {_host_name(name) or name for name in names if name}

    def check(self) -> None:
        """Raise an HTTP error unless the current request may go on."""
        host = request.headers.get("Host", "")
        if not self._is_ours(_host_name(host)):
            raise Forbidden("The API does not answer under this Host. Add the name to LACUNA_ALLOWED_HOSTS.")
        if "Origin" in request.headers and not self._is_our_page(request.headers["Origin"], host):
            raise Forbidden("The API does not answer pages of another Origin. Call it from a program.")
        if self._token is not None and not _is_open() and not _carries(self._token):
            raise Unauthorized(
                "Send the value of LACUNA_TOKEN in the header Authorization: Bearer <token>.",
                www_authenticate=WWWAuthenticate("bearer"),
            )

    def _is_ours(self, name: str) -> bool:
        if address := _address(name):
            # With a token the server may listen anywhere, and under addresses that it cannot know.
            return address.is_loopback or self._token is not None or name in self._allowed
        return name == "localhost" or name in self._allowed

    def _is_our_page(self, origin: str, host: str) -> bool:
        authority = origin.partition("://")[2]
        # A proxy may replace the Host, and leave its own public name in the Origin.
        return authority.lower() == host.lower() or _host_name(authority) in self._allowed


def _is_open() -> bool:
    """Pages hold no data, and are where a token is typed."""
    return request.path == OPEN_PATH or request.blueprint == web.blueprint.name


def _carries(token: bytes) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    # WSGI hands over a header's bytes as Latin-1.
    return scheme.lower() == "bearer" and compare_digest(given.encode("latin-1").strip(), token)


def _host_name(authority: str) -> str:
    """The name or address in `host[:port]`; empty if it is malformed."""
    match = _AUTHORITY.fullmatch(authority.lower())
    return match[1] or match[2] if match else ""


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None
