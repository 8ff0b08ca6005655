"""The kinds of evidence for a missing fact. Each proposes candidates, and describes any that it is given."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lacuna.kb.relation import Counts, Ids
from lacuna.predict.graph import Graph

Features = NDArray[np.float32]


class Queries(NamedTuple):
    """Where does one step lead from each of these terms?"""

    step: int
    terms: Ids


class Shortlists(NamedTuple):
    """Query `q` has the distinct terms `candidates[starts[q]:starts[q + 1]]`, in ascending order."""

    starts: Counts
    candidates: Ids


class Signal(Protocol):
    """What was learned from one graph, as a named tuple of arrays. Threads may share it.

    It is applied to that graph or to a later one, whose new facts count as evidence and whose new terms and
    predicates it must tolerate.
    """

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of `describe`."""

    def propose(self, graph: Graph, queries: Queries) -> Ids:
        """A row of likely answers for each query, padded with -1. Those in the graph are left out."""

    def describe(self, graph: Graph, queries: Queries, shortlists: Shortlists) -> Features:
        """A row for each candidate. It does not depend on which other candidates are listed."""
