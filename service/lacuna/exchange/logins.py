"""The credentials for the servers that facts are imported from, and keeping them out of sight."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from lacuna.errors import InputError
from lacuna.settings import Settings

_PORTS = {"http": 80, "https": 443}
_BOLT_PORT = 7687


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url)
            if parts.hostname:
                return cls(parts.hostname, parts.port or _PORTS.get(parts.scheme, _BOLT_PORT))
        except ValueError:
            pass
        raise InputError("The URL has no valid host and port.", source=public_url(url))

    def is_named_by(self, entry: str) -> bool:
        """Whether `entry` is this host, alone or with this port."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return entry.strip().lower() in (self.host, host, f"{host}:{self.port}")


class Login(NamedTuple):
    user: str | None = None
    password: str | None = None
    token: str | None = None


def find_login(url: str, settings: Settings) -> Login:
    """The credentials of the settings, if they are for this URL's host."""
    password, token = (
        secret and secret.get_secret_value() for secret in (settings.source_password, settings.source_token)
    )
    if (password or token) and not settings.source_host:
        reason = "Set it to the host that the credentials are for, so that no other is sent them."
        raise InputError(reason, field="LACUNA_SOURCE_HOST")
    if Address.of(url).is_named_by(settings.source_host or ""):
        return Login(settings.source_user, password or None, token or None)
    return Login()


def public_url(url: str) -> str:
    """A URL without the parts that may hold a secret: its user, password, query and fragment.

    >>> public_url("https://ann:p@ss@example.org/sparql?key=1")
    'https://example.org/sparql'
    """
    # Greedy, because people do not escape the / or # in a password.
    return re.split("[?#]", re.sub(r"//(?:[^/:]*:(?!\d*/).*|[^/]*)@", "//", url, count=1))[0]
