"""The fixed queries, kept in `queries/*.cypher`. A line `// name: x` starts the query `x`."""

import re
from functools import cache
from importlib.resources import files


def query(name: str) -> str:
    """The text of a query, named as `file.query`."""
    file, _, section = name.partition(".")
    return _sections(file)[section]


@cache
def _sections(file: str) -> dict[str, str]:
    text = (files("lacuna_cypher") / "queries" / f"{file}.cypher").read_text(encoding="utf-8")
    _, *parts = re.split(r"^// name: (\w+)\n", text, flags=re.MULTILINE)
    return {name: body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}
