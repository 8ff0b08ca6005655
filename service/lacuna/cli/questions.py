"""The command that says what to ask next."""

import re
import shutil
from typing import TYPE_CHECKING, Any

import click

from lacuna.cli.common import Invocation, common_options
from lacuna.cli.text import count, printable, warn
from lacuna.cli.wrapping import wrap

if TYPE_CHECKING:
    from lacuna.interview.models import Question, QuestionsReply

_CLAIM = re.compile(r"(<.*?>|[^=]+)(?:=(.+))?", re.DOTALL)
_METAVAR = "P[=O]"
_INDENT = " " * 8


def _read_claims(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> list[dict[str, str | None]]:
    claims = []
    for text in texts:
        if not (match := _CLAIM.fullmatch(text)):
            raise click.BadParameter(f"Write PREDICATE or PREDICATE=OBJECT, not {text!r}.")
        claims.append({"predicate": match[1], "object": match[2]})
    return claims


@click.command()
@click.argument("entity", required=False)
@click.option("--yes", multiple=True, metavar=_METAVAR, callback=_read_claims, help="What is true.")
@click.option("--no", multiple=True, metavar=_METAVAR, callback=_read_claims, help="What is false.")
@click.option(
    "--skip", "skipped", multiple=True, metavar=_METAVAR, callback=_read_claims, help="What not to ask."
)
@click.option("--kind", "kinds", multiple=True, metavar="KIND", help="fact or relation. [default: both]")
@click.option("--model", metavar="NAME", help="default, naive_bayes or naive_bayes_as_written.")
@click.option("--limit", type=int, default=5, show_default=True, help="The most questions to show.")
@common_options
def questions(run: Invocation, **options: Any) -> None:
    """Suggest what to ask about an entity, new or known.

    An answer is a predicate, or a predicate, = and an object. Repeat an option for each answer. Put a
    predicate that itself has = in angle brackets: '<http://example.org/?p=1>=Paris'.
    """
    with run.open() as kb:
        reply = kb.questions(**{name: value for name, value in options.items() if value not in (None, ())})
    for warning in reply.warnings:
        warn(warning)
    run.show(reply, render_questions)


def render_questions(reply: "QuestionsReply", *, spellings: bool = True) -> str:
    """Each question with its probability, its reasons and, with `spellings`, the way to write its answer.

    Sentences are wrapped to the terminal. A spelling is there to be copied, so it is never broken.
    """
    width = shutil.get_terminal_size().columns
    lines = []
    if reply.entity is not None:
        name = reply.labels.get(reply.entity, reply.entity)
        lines += wrap("", f"The KB has {count(reply.known_facts, 'fact')} about {name}.")
    for question in reply.questions:
        lines += wrap(f"{question.probability:6.1%}  ", question.text)
        if spellings:
            spelling = f"[{printable(_spell(question))}]"
            if len(beside := f"{lines[-1]}  {spelling}") <= width:
                lines[-1] = beside
            else:
                lines.append(_INDENT + spelling)
        for reason in question.because:
            lines += wrap(f"{_INDENT}- ", reason.text)
    return "\n".join(lines if reply.questions else [*lines, "There is nothing to ask."])


def _spell(question: "Question") -> str:
    """The inverse of `_read_claims`."""
    predicate = question.predicate
    if "=" in predicate and not (predicate[0] == "<" and predicate[-1] == ">"):
        predicate = f"<{predicate}>"
    return predicate if question.object is None else f"{predicate}={question.object}"
