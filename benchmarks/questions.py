"""Interview held-out entities from nothing, and count the true facts that each question model finds.

The answers are simulated from the entities' hidden facts, so a true but unrecorded fact gets a "no".

    python benchmarks/questions.py --data FOLDER
"""

import time
import zlib
from collections import defaultdict

import click
import numpy as np
from common import data_option, read_triples

from lacuna.interview.asking import claim_of
from lacuna.interview.choosing import MODELS, choose_questions
from lacuna.interview.evidence import gather_evidence
from lacuna.interview.models import Claim, QuestionsRequest
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of

QUESTIONS = 20
LEAST_FACTS = 5
REMAINDERS = {"test": 0, "validation": 1}


@click.command(help=__doc__)
@data_option
@click.option("--split", type=click.Choice(list(REMAINDERS)), default="test", show_default=True)
@click.option("--entities", type=click.IntRange(1), default=300, show_default=True)
@click.option("--model", "models", type=click.Choice(list(MODELS)), multiple=True, help="By default, all.")
def main(data, split, entities, models):
    profile, hidden = hold_out(read_triples(data), split, entities)
    print(f"{data.name}: {len(hidden)} {split} entities, simulated answers")
    print(f"{'model':24}{'facts@10':>10}{'facts@20':>10}{'mean p':>8}{'yes':>7}{'ECE':>7}{'CPU ms':>8}")
    for model in models or MODELS:
        start = time.process_time()
        probability, yes, found = np.stack([interview(profile, facts, model) for facts in hidden], axis=1)
        asked = ~np.isnan(probability)
        milliseconds = 1000 * (time.process_time() - start) / asked.sum()
        print(
            f"{model:24}{found[:, :10].sum(1).mean():10.2f}{found.sum(1).mean():10.2f}"
            f"{probability[asked].mean():8.3f}{yes[asked].mean():7.3f}"
            f"{calibration_error(probability[asked], yes[asked]):7.3f}{milliseconds:8.1f}",
            flush=True,
        )


def hold_out(triples, split, num_entities):
    """The KB without any mention of the held-out entities, and the facts of an even sample of them.

    The test entities are missing from the validation KB too, so that tuning never sees them.
    """
    facts = defaultdict(set)
    for subject, predicate, object_ in triples:
        facts[subject].add((predicate, object_))
    remainders = {s: zlib.crc32(s.encode()) % 10 for s in facts if len(facts[s]) >= LEAST_FACTS}
    removed = {subject for subject, remainder in remainders.items() if remainder <= REMAINDERS[split]}
    held = sorted(subject for subject in removed if remainders[subject] == REMAINDERS[split])
    sample = held[:: max(1, len(held) // num_entities)][:num_entities]
    kept = (triple for triple in triples if triple[0] not in removed and triple[2] not in removed)
    return profile_of(Snapshot.from_triples(kept)), [facts[subject] for subject in sample]


def interview(profile, facts, model):
    """Three rows with a column for each question: its probability, a "yes", and a "yes" to a fact."""
    catalog = profile.snapshot.catalog
    speakers = {p.term: catalog.predicates[profile.speaker(p.id)].term for p in catalog.predicates}
    facts = {(speakers.get(predicate, predicate), object_) for predicate, object_ in facts}
    true = facts | {(predicate, None) for predicate, _ in facts}
    request = QuestionsRequest(model=model)
    record = np.zeros((3, QUESTIONS))
    record[0] = np.nan
    for turn in range(QUESTIONS):
        evidence = gather_evidence(profile, request)
        for feature, probability in choose_questions(evidence, model, request.kinds, limit=1):
            claim = claim_of(profile.snapshot, evidence, feature)
            (request.yes if claim in true else request.no).append(Claim(predicate=claim[0], object=claim[1]))
            record[:, turn] = probability, claim in true, claim in facts
    return record


def calibration_error(probability, yes):
    """The mean gap between the stated chance and the share of "yes", over ten bins of equal width."""
    bins = np.minimum(probability * 10, 9).astype(int)
    return np.abs(np.bincount(bins, probability - yes)).sum() / len(yes)


if __name__ == "__main__":
    main()
