"""Hide a tenth of a KB's facts, and count how many of them belong to the entities at the top of the queue.

An entity's yield is its hidden facts: what a simulated expert who tells everything would add.

    python benchmarks/work_queue.py --data FOLDER
"""

import time

import click
import numpy as np
from common import data_option, read_triples

from lacuna.answers.state import Answers
from lacuna.interview.queue import page_of_queue
from lacuna.interview.queue_models import QueueRequest
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of

TOP = 100
UNITS = {
    "single facts": lambda fact: fact,
    "all values of a predicate": lambda fact: fact[:2],
}


@click.command(help=__doc__)
@data_option
@click.option("--seed", default=0, show_default=True)
def main(data, seed):
    triples = read_triples(data)
    print(f"{data.name}: hidden facts for each entity")
    print(f"{'hidden':28}{f'top {TOP}':>9}{'expected':>10}{'random':>8}{'fewest facts':>14}{'CPU s':>7}")
    for name, unit in UNITS.items():
        units = list(dict.fromkeys(map(unit, triples)))
        draws = np.random.default_rng(seed).random(len(units))
        hidden = {each for each, draw in zip(units, draws, strict=True) if draw < 0.1}
        snapshot = Snapshot.from_triples(fact for fact in triples if unit(fact) not in hidden)
        lost = [snapshot.id_of(fact[0]) for fact in triples if unit(fact) in hidden]
        yields = np.bincount([n for n in lost if n is not None], minlength=len(snapshot.terms))
        subjects, sizes = np.unique(snapshot.subjects, return_counts=True)
        profile, start = profile_of(snapshot), time.process_time()
        top = page_of_queue(profile, Answers(), QueueRequest(limit=TOP), lambda terms: {}).entities
        seconds = time.process_time() - start
        print(
            f"{name:28}{yields[[snapshot.id_of(each.entity) for each in top]].mean():9.2f}"
            f"{np.mean([each.expected for each in top]):10.2f}{yields[subjects].mean():8.2f}"
            f"{yields[subjects[np.argsort(sizes, kind='stable')[:TOP]]].mean():14.2f}{seconds:7.2f}"
        )


if __name__ == "__main__":
    main()
