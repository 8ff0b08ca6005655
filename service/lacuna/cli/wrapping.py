"""Sentences that fit the terminal."""

import shutil
import textwrap

from lacuna.cli.text import printable


def wrap(start: str, text: str) -> list[str]:
    """The lines of `start` and a text, with later lines indented as far. A term is never broken."""
    width = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(
        width, start, " " * len(start), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))
