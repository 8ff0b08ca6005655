"""Time everyday work on a KB through the command line, Python and HTTP, with the database up.

    python benchmarks/commands.py FACTS [--labels FILE] [--rules FILE]

Each command is run once on a fresh import and then again.
"""

import argparse
import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import requests
from common import LACUNA, run, workspace

from lacuna import KnowledgeBase


def time_commands(home: Path, rules: Path | None) -> None:
    commands = [["--help"], ["stats"], ["profile"], ["constraints"], ["gaps"], ["search", "a"]]
    if rules:
        commands.insert(2, ["confidence", "--rules", rules])
    for command in commands:
        first, again = (run(LACUNA, "--home", home, *command).seconds for _ in range(2))
        print(f"lacuna {command[0]:12} first {first:5.2f} s   again {again:5.2f} s")


def time_searches(home: Path) -> None:
    """The texts are the starts of random entities' names, as someone typing would send them."""
    with KnowledgeBase(home) as kb:
        snapshot, rng = kb.store.snapshot(), random.Random(0)
        terms = [snapshot.terms[number] for number in rng.choices(snapshot.subjects, k=200)]
        texts = [name[: rng.randint(1, 12)] for name in kb.entities.names(terms).names.values()]
        report("search, Python", texts, kb.entities.search)
    serve = [LACUNA, "serve", "--home", home, "--port", "0", "--json"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server, requests.Session() as session:
        try:
            url = f"{json.loads(server.stdout.readline())['url']}/v1/search"
            report(
                "search, HTTP", texts, lambda text: session.get(url, params={"text": text}).raise_for_status()
            )
        finally:
            server.terminate()


def report(name: str, texts: list[str], call: Callable[[str], object]) -> None:
    times = []
    for text in texts:
        start = time.perf_counter()
        call(text)
        times.append(1000 * (time.perf_counter() - start))
    *_, slow = statistics.quantiles(times, n=20)
    print(f"{name:19} median {statistics.median(times):.0f} ms   p95 {slow:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--rules", type=Path)
    options = parser.parse_args()
    with workspace() as settings:
        labels = ["--labels", options.labels] if options.labels else []
        run(LACUNA, "import", options.facts, *labels, "--home", settings.home)
        time_commands(settings.home, options.rules)
        time_searches(settings.home)
