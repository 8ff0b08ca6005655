"""Run `lacuna experiment interview` on a benchmark's three splits together, without a database.

The answers are simulated from the entities' hidden facts, so a true but unrecorded fact gets a "no".

    python benchmarks/questions.py --data FOLDER
"""

from pathlib import Path
from typing import get_args

import click
from common import data_option, read_triples

from lacuna.cli.experiment import render_interviews
from lacuna.experiments.interviews.models import InterviewExperimentRequest, Split, Start, Strategy
from lacuna.experiments.interviews.running import interviews_on
from lacuna.kb.snapshot import Snapshot


@click.command(help=__doc__)
@data_option
@click.option("--split", type=click.Choice(get_args(Split)), default="test", show_default=True)
@click.option("--entities", type=click.IntRange(1), help="An even sample. By default, all.")
@click.option("--model", "models", type=click.Choice(get_args(Strategy)), multiple=True, help="Default: all.")
@click.option("--start", "starts", type=click.Choice(get_args(Start)), multiple=True, default=["new"])
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML report.")
def main(data, output, **options):
    request = InterviewExperimentRequest.parse({name: value for name, value in options.items() if value})
    reply = interviews_on(Snapshot.from_triples(read_triples(data)), request)
    print(f"{data.name}\n{render_interviews(reply)}\n\nFitting took {reply.fit_seconds:.1f} s.")
    for curve in reply.curves:
        options = curve.option_calibration_error
        more = "" if options is None else f", and an ECE of {options:.3f} over the options"
        print(f"{curve.start}, {curve.model}: {curve.cpu_ms:.1f} ms of CPU a question{more}")
    if output:
        from lacuna.experiments.interviews.report import write_report

        write_report(reply, output)


if __name__ == "__main__":
    main()
