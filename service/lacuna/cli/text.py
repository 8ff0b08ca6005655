"""Words for the terminal."""

import re
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text with the characters that would steer a terminal spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str, **style: Any) -> None:
    """Print to stderr, in a style of click's if that is a terminal."""
    click.secho(printable(text), err=True, **style)


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def more_pages(cursor: str | None) -> list[str]:
    """The line that leads to the next page, if there is one. No full stop follows what is to be copied."""
    return [f"For more, add --cursor {cursor}"] if cursor else []
