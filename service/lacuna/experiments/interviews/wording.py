"""The words and tables of the interview experiment, for the terminal and the report."""

from lacuna.experiments.interviews.models import InterviewExperimentReply, Start, Strategy

NAMES: dict[Strategy, str] = {
    "frequent": "Most frequent first",
    "naive_bayes_as_written": "Naive Bayes as written",
    "naive_bayes": "Naive Bayes",
    "naive_bayes_tails": "Naive Bayes, tails only",
    "default": "Default, yes/no",
    "choices": "Default with choices",
    "oracle": "Oracle, yes/no",
}
STARTS: dict[Start, str] = {"new": "New entities", "half": "Half the facts known"}
KEY = (
    "Facts are the true ones found per entity, with the standard error of the last figure. Ratio compares "
    "that with Naive Bayes, and Match is the number of questions that find as much as all of its. Shown "
    "counts yes/no questions and options. ECE is the expected calibration error over the questions asked."
)


def describe_run(reply: InterviewExperimentReply) -> str:
    entities = f"{reply.entities:,} held-out {'entity' if reply.entities == 1 else 'entities'}"
    return (
        f"Simulated interviews of {entities} ({reply.split} split), with {reply.hidden_facts:.1f} facts each "
        f"on average. The models learned from the other {reply.facts:,} facts. A true fact that the KB lacks "
        'gets a "no", so a real expert would confirm more.'
    )


def table(reply: InterviewExperimentReply, start: Start) -> list[list[str]]:
    """The header, and a row for each model."""
    marks = sorted({(reply.questions + 1) // 2, reply.questions})
    header = [STARTS[start], *(f"Facts@{mark}" for mark in marks), "±", "Ratio", "Match", "Shown", "ECE"]
    rows = [
        [
            NAMES[curve.model],
            *(f"{curve.facts[mark - 1]:.2f}" for mark in marks),
            f"{curve.standard_error:.2f}",
            _cell(curve.ratio, ".2f"),
            _cell(curve.questions_to_match, "d"),
            f"{curve.options[-1]:.0f}",
            _cell(curve.calibration_error, ".3f"),
        ]
        for curve in reply.curves
        if curve.start == start
    ]
    return [header, *rows]


def starts_in(reply: InterviewExperimentReply) -> list[Start]:
    return list(dict.fromkeys(curve.start for curve in reply.curves))


def _cell(figure: float | None, form: str) -> str:
    return "-" if figure is None else format(figure, form)
