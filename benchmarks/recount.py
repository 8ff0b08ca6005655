"""Recount a file of rules with Lacuna's matcher and with PyClause, and compare the times and the counts.

PyClause takes only path rules, under object identity. So both count those rules in that reading, on equal
threads, with the facts loaded and indexed beforehand. Each time is the best of the repeats.

    python benchmarks/recount.py --facts train.tsv --rules rules.txt --pyclause-python PYTHON
"""

import json
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from common import run

from lacuna.compiled import num_cores
from lacuna.exchange.text import read_text
from lacuna.kb.snapshot import Snapshot
from lacuna.rules.matcher import Matcher
from lacuna.rules.reading import RuleReader
from lacuna.rules.writing.miners import anyburl_rule
from lacuna.rules.writing.spelling import InexpressibleError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

PEER = """
import json, pathlib, sys, time
from c_clause import Loader, RulesHandler

folder, threads, repeats = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
loader = Loader({})
loader.load_data(str(folder / "facts.tsv"))
handler = RulesHandler(
    {"collect_predictions": "false", "collect_statistics": "true", "num_threads": threads, "verbose": "false"}
)
rules, times = json.loads((folder / "rules.json").read_text()), []
for _ in range(repeats):
    wall, cpu = time.perf_counter(), time.process_time()
    handler.calculate_predictions(rules=rules, loader=loader)
    times.append((time.perf_counter() - wall, time.process_time() - cpu))
(folder / "result.json").write_text(json.dumps([min(times), handler.get_statistics()]))
"""


@click.command(help=__doc__)
@click.option("--facts", type=FILE, required=True, help="Triples, as .tsv or .tsv.gz.")
@click.option("--rules", "rule_file", type=FILE, required=True, help="Rules, such as AMIE's output.")
@click.option("--pyclause-python", type=FILE, help="A Python that has PyClause.")
@click.option("--threads", type=click.IntRange(1), default=num_cores(), help="By default, all cores.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
def main(facts, rule_file, pyclause_python, threads, repeats):
    text = read_text(facts)
    snapshot = Snapshot.from_triples(line.split("\t") for line in text.splitlines())
    reader = RuleReader(snapshot.catalog, set(snapshot.terms).intersection, max_atoms=12)
    rules = reader.read(file_text=read_text(rule_file), source=rule_file.name).rules
    common = []
    for rule in rules:
        with suppress(InexpressibleError):
            meant = replace(rule, inequalities=()).all_different()
            common.append((meant, anyburl_rule(rule, snapshot.catalog)))

    matcher = Matcher(snapshot)
    matcher.cover(rules)  # Compiles, or loads what was compiled.
    print(f"| Tool | Rules | Seconds on {threads} threads | CPU seconds |\n|---|---|---|---|")
    report("Lacuna, all rules as written", *recount(matcher, rules, threads, repeats))
    times, counts = recount(matcher, [rule for rule, _ in common], threads, repeats)
    report("Lacuna, path rules", times, counts)
    if pyclause_python:
        lines = [line for _, line in common]
        peer_times, peer_counts = recount_by_peer(pyclause_python, text, lines, threads, repeats)
        report("PyClause, path rules", peer_times, peer_counts)
        print(f"\nLacuna takes {times[0] / peer_times[0]:.2f} of PyClause's time.")
        differences = [row for row in zip(lines, counts, peer_counts, strict=True) if row[1] != row[2]]
        print(f"The body size or support differs for {len(differences)} rules.", *differences[:10], sep="\n")
        sys.exit(bool(differences))


def recount(matcher, rules, threads, repeats):
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        counts = [[each.predictions, each.support] for each in matcher.cover(rules, threads=threads)]
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(times), counts


def recount_by_peer(python, facts, rules, threads, repeats):
    with TemporaryDirectory() as folder:
        Path(folder, "facts.tsv").write_text(facts, encoding="utf-8")
        Path(folder, "rules.json").write_text(json.dumps(rules))
        run(python, "-c", PEER, folder, threads, repeats)
        return json.loads(Path(folder, "result.json").read_text())


def report(tool, times, counts):
    print(f"| {tool} | {len(counts):,} | {times[0]:.3f} | {times[1]:.3f} |")


if __name__ == "__main__":
    main()
