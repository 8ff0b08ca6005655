"""Names for blank nodes whose labels mean nothing beyond one reply or one run.

A name is a hash of the facts around the node, so reading the same data again gives the same names.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import islice

from lacuna.kb.encoding import Batch
from lacuna.kb.nodes import BATCH_SIZE
from lacuna.kb.terms import is_blank

Quad = tuple[str, ...]
"""Subject, predicate, object and graph."""

_MAX_ROUNDS = 32
"""Nodes are told apart by what lies within this many steps. It keeps the work linear for long lists."""


def batches_with_named_blanks(
    quads: Iterable[Quad], is_nameless: Callable[[str], bool] = is_blank
) -> Iterator[Batch]:
    """The facts in batches. Those with a nameless node are held in memory, and come last.

    Distinct nodes always get distinct names. Only in a very symmetric structure can names depend on the order
    of the facts.
    """
    return in_batches(_name_blanks(quads, is_nameless))


def in_batches(quads: Iterator[Quad]) -> Iterator[Batch]:
    while rows := list(islice(quads, BATCH_SIZE)):
        yield Batch(*zip(*rows, strict=True))


def _name_blanks(quads: Iterable[Quad], is_nameless: Callable[[str], bool]) -> Iterator[Quad]:
    around: defaultdict[str, set[Quad]] = defaultdict(set)
    for quad in quads:
        nameless = list(filter(is_nameless, quad))
        for node in nameless:
            around[node].add(quad)
        if not nameless:
            yield quad

    copies: Counter[str] = Counter()
    done: set[str] = set()
    for start in around:
        if start in done:
            continue
        nodes = _walk(start, around, lambda node: around[node])
        done.update(nodes)
        numbers = {node: f"\0{number}" for number, node in enumerate(_canonical_order(nodes, around))}
        facts = {quad for node in nodes for quad in around[node]}
        shape = _digest(sorted(_replace(quad, numbers) for quad in facts))
        copies[shape] += 1
        stem = _digest((shape, copies[shape]))[:16]
        names = {node: f"_:{stem}-{number[1:]}" for node, number in numbers.items()}
        yield from (_replace(quad, names) for quad in facts)


def _canonical_order(nodes: list[str], around: dict[str, set[Quad]]) -> list[str]:
    """Connected nodes in an order that their labels do not affect: colour refinement, then a walk."""
    if len(nodes) == 1:
        return nodes
    colours = dict.fromkeys(nodes, "\0")

    def seen_from(node: str, quad: Quad) -> Quad:
        return tuple("\0self" if term == node else colours.get(term, term) for term in quad)

    for _ in range(_MAX_ROUNDS):
        before = len(set(colours.values()))
        colours = {n: "\0" + _digest(sorted(seen_from(n, quad) for quad in around[n])) for n in nodes}
        if len(set(colours.values())) in (before, len(nodes)):
            break
    sizes = Counter(colours.values())
    start = min(nodes, key=lambda node: (sizes[colours[node]], colours[node]))
    return _walk(start, around, lambda node: sorted(around[node], key=lambda quad: seen_from(node, quad)))


def _walk(start: str, around: dict[str, set[Quad]], facts_of: Callable[[str], Iterable[Quad]]) -> list[str]:
    """The nameless nodes that are connected to `start`, breadth first."""
    order, seen = [start], {start}
    for node in order:
        for quad in facts_of(node):
            for term in quad:
                if term in around and term not in seen:
                    seen.add(term)
                    order.append(term)
    return order


def _replace(quad: Quad, names: dict[str, str]) -> Quad:
    return tuple(names.get(term, term) for term in quad)


def _digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=16).hexdigest()
