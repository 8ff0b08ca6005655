"""Hide one relation of a held-out entity, and count how often each suggester's first guess is another.

A suggester gets the entity's other relations, and its types if the folder has a types.tsv.gz. Each entity
with two relations or more counts once: with --draws 0, every relation is hidden in turn and the entity's
mean is taken, which is the expected result of a random draw. The peers are reimplemented from their sources.

    python benchmarks/recommender.py --data FOLDER
"""

import gzip
import time

import click
import numpy as np
from common import data_option, read_triples

from lacuna.experiments.interviews.holding_out import hold_out
from lacuna.interview.modelling import fit_question_model
from lacuna.interview.recommending.models import RecommenderRequest
from lacuna.interview.recommending.recommender import Recommender
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of

INSTANCE_OF = "P31"


@click.command(help=__doc__)
@data_option
@click.option("--split", type=click.Choice(["test", "validation"]), default="test", show_default=True)
@click.option("--entities", type=click.IntRange(1), help="An even sample. By default, all.")
@click.option("--draws", type=click.IntRange(0), default=0, help="Hide only so many relations of an entity.")
@click.option("--fit/--no-fit", default=True, help="Without the fit, Lacuna only counts.")
def main(data, split, entities, draws, fit):
    kept, cases = prepare(data, split, entities, draws)
    weights = np.array([weight for *_, weight in cases])
    profile = profile_of(Snapshot.from_triples(kept))
    recommender, peers = Recommender(profile), Peers(kept)
    suggesters = {
        "Most frequent first": lambda *_: peers.ranked(peers.superset([])),
        "PropertySuggester": peers.property_suggester,
        "SchemaTree, no back-off": peers.schema_tree,
        "SchemaTree, dropping the rarest": peers.schema_tree_dropping,
        "SchemaTree, splitting in two": peers.schema_tree_splitting,
        "Lacuna, before the fit": lambda *given: lacuna(recommender, None, *given),
    }
    if fit:
        model = fit_question_model(profile)
        model.prepare(profile)
        suggesters["Lacuna"] = lambda *given: lacuna(recommender, model, *given)
    print(f"{data.name}: {len(cases):,} hidden relations of {weights.sum():,.0f} {split} entities")
    print(f"{'':32}{'top-1 errors':>13}{'top-1':>8}{'top-5':>8}{'MRR':>7}{'CPU ms':>8}")
    for name, suggest in suggesters.items():
        start = time.process_time()
        ranks = np.array([rank(hidden, given, suggest(given, types)) for hidden, given, types, _ in cases])
        milliseconds = 1000 * (time.process_time() - start) / len(cases)
        top1, top5, mrr = np.average([ranks == 1, ranks <= 5, 1 / ranks], axis=1, weights=weights)
        errors = weights @ (ranks > 1)
        print(f"{name:32}{errors:13.1f}{top1:8.1%}{top5:8.1%}{mrr:7.3f}{milliseconds:8.1f}", flush=True)


def prepare(folder, split, num_entities, draws):
    """The facts to learn from, and the cases: a hidden relation, the given ones, the types and a weight.

    Types become facts of P31, as in a Wikibase. Only the entities that are subjects get them.
    """
    snapshot, facts = hold_out(Snapshot.from_triples(read_triples(folder)), split, num_entities)
    columns = (column.tolist() for column in (snapshot.subjects, snapshot.predicates, snapshot.objects))
    terms, predicates = snapshot.terms, snapshot.catalog.predicates
    kept = [(terms[s], predicates[p].term, terms[o]) for s, p, o in zip(*columns, strict=True)]
    types = {}
    if (path := folder / "types.tsv.gz").exists():
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for entity, type_ in map(str.split, lines):
                types.setdefault(entity, []).append(type_)
    kept += [(s, INSTANCE_OF, type_) for s in sorted({s for s, _, _ in kept}) for type_ in types.get(s, ())]
    cases, rng = [], np.random.default_rng(0)
    for entity, own in facts.items():
        relations = {predicate for predicate, _ in own}
        drawn = rng.permutation(sorted(relations))[: draws or None].tolist()
        for hidden in drawn if len(relations) > 1 else ():
            given = sorted(relations - {hidden} | ({INSTANCE_OF} if entity in types else set()))
            cases.append((hidden, given, types.get(entity, []), 1 / len(drawn)))
    return kept, cases


def rank(hidden, given, suggestions):
    new = [name for name in suggestions if name not in given]
    return new.index(hidden) + 1 if hidden in new else np.inf


def lacuna(recommender, model, properties, types):
    reply = recommender.recommend(RecommenderRequest(properties=properties, types=types), model)
    return [each.property for each in reply.recommendations]


class Peers:
    """Both peers count over the same table of entities and items, an item being a property or a type."""

    def __init__(self, triples):
        self.properties = sorted({predicate for _, predicate, _ in triples})
        types = sorted({f"t#{object_}" for _, predicate, object_ in triples if predicate == INSTANCE_OF})
        self.items = {name: place for place, name in enumerate(self.properties + types)}
        entities = {name: place for place, name in enumerate({subject for subject, _, _ in triples})}
        self.table = np.zeros((len(self.items), len(entities)), bool)
        for subject, predicate, object_ in triples:
            self.table[self.items[predicate], entities[subject]] = True
            if predicate == INSTANCE_OF:
                self.table[self.items[f"t#{object_}"], entities[subject]] = True
        self.support = self.table.sum(axis=1)
        self.has = self.table[: len(self.properties)].T.copy()
        self.pairs = np.array([self.superset([item]) for item in range(len(self.items))])

    def property_suggester(self, properties, types):
        """The sum of P(candidate | item). A classifying property counts by its values and not by itself."""
        items = self.find([name for name in properties if name != INSTANCE_OF], types)
        return self.ranked(self.pairs[items].sum(axis=0))

    def schema_tree(self, properties, types):
        items = self.find(properties, types)
        return self.ranked(self.superset(items))

    def schema_tree_dropping(self, properties, types):
        """The server's default. With nothing to suggest, drop 1 to 4 of the rarest items, until 5 come up."""
        items = self.find(properties, types)
        if not (shares := self.superset(items, items)).any():
            for dropped in range(1, 5):
                shares = self.superset(items[: max(len(items) - dropped, 1)], items)
                if np.count_nonzero(shares) > 4:
                    break
        return self.ranked(shares)

    def schema_tree_splitting(self, properties, types):
        """Its Workflow.json. With nothing to suggest, average over the odd and the even items."""
        items = self.find(properties, types)
        if not (shares := self.superset(items, items)).any():
            shares = (self.superset(items[::2], items) + self.superset(items[1::2], items)) / 2
        return self.ranked(shares)

    def find(self, properties, types):
        """The known items, the commonest first."""
        names = [*properties, *(f"t#{name}" for name in types)]
        return sorted((self.items[n] for n in names if n in self.items), key=lambda item: -self.support[item])

    def superset(self, items, known=()):
        """Each property's share among the entities that have all these items; 0 for the `known` ones."""
        rows = self.has[self.table[items].all(axis=0)]
        shares = rows.sum(axis=0) / max(len(rows), 1)
        shares[[item for item in known if item < len(shares)]] = 0
        return shares

    def ranked(self, scores):
        """The peers leave ties in no set order. Here the commoner property wins, which favours them."""
        order = np.lexsort((-self.support[: len(scores)], -scores))
        return [self.properties[place] for place in order[scores[order] > 0]]


if __name__ == "__main__":
    main()
