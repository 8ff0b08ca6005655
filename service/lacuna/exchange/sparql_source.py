"""What to import from a SPARQL endpoint."""

from pydantic import PositiveInt

from lacuna.model import Model


class SparqlSource(Model):
    url: str
    """The endpoint."""
    query: str | None = None
    """A CONSTRUCT, or a SELECT of subject, predicate and object. By default, all facts of all graphs."""
    page_size: PositiveInt = 50_000
    """The rows to ask for at once. An endpoint may send fewer."""
