"""Asks an audit's questions, of a person at a terminal or of piped input. All of it goes to stderr."""

from contextlib import suppress
from typing import TYPE_CHECKING

from lacuna.cli import audit_text
from lacuna.cli.keys import Keys
from lacuna.cli.text import printable, say
from lacuna.confidence.audits.models import AuditReply
from lacuna.confidence.audits.sheets import read_verdict
from lacuna.errors import InputError

if TYPE_CHECKING:
    from lacuna.knowledge_base import KnowledgeBase

_KEYS = {"y": "yes", "n": "no", "s": "skip", "?": "skip", "u": "undo", "q": "pause", "p": "pause"}
_WORDS = {"u": "undo", "undo": "undo", "q": "pause", "quit": "pause", "p": "pause", "pause": "pause"}
_LEGEND = "[y] yes   [n] no   [s] skip   [u] undo   [q] pause"


def ask_questions(kb: "KnowledgeBase", reply: AuditReply, who: str) -> AuditReply:
    """Ask until the questions or the input end, or the person pauses. Gives the audit as it then stands."""
    if not reply.questions:
        return reply
    keys = Keys()
    with suppress(KeyboardInterrupt, EOFError):
        if keys.at_terminal:
            _ask_person(kb, reply, who, keys)
        else:
            _ask_lines(kb, reply, who, keys)
    return kb.audits.show(reply.id, who=who)


def _ask_person(kb: "KnowledgeBase", reply: AuditReply, who: str, keys: Keys) -> None:
    from rich.console import Console
    from rich.text import Text

    console, note = Console(stderr=True), "Each answer is stored at once, so you can pause at any time."
    with console.screen() as screen:
        while True:
            # The last answer can be undone too, so the screen stays until it is left.
            question = reply.questions[0] if reply.questions else None
            asked = printable(question.text) if question else "That was the last question."
            screen.update(
                Text.assemble(
                    audit_text.progress(reply, console.height - 12),
                    "\n\n",
                    (asked, "bold"),
                    (f"\n{audit_text.terms(question)}" if question else "\n", "dim"),
                    f"\n\n{_LEGEND if question else '[u] undo   [q] finish'}\n\n",
                    (printable(note), "dim"),
                )
            )
            action = _KEYS.get(key := keys.key())
            if action == "pause" or (not question and key == "\n"):
                return
            if action == "undo":
                reply, note = _undo(kb, reply, who)
            elif action and question:
                reply = kb.audits.answer(reply.id, [{"question": question.id, "answer": action}], who=who)
                note = f"{question.text} {action}"


def _ask_lines(kb: "KnowledgeBase", reply: AuditReply, who: str, keys: Keys) -> None:
    while reply.questions:
        question = reply.questions[0]
        say(f"{question.id}  {question.text}")
        text = keys.key()
        action = _WORDS.get(text.lower()) or read_verdict(text)
        if action == "pause":
            return
        if action == "undo":
            reply, note = _undo(kb, reply, who)
            say(note)
        elif action:
            reply = kb.audits.answer(reply.id, [{"question": question.id, "answer": action}], who=who)
        else:
            keys.refuse(f"“{text[:40]}” is not an answer. Write y, n, s, u or q.")


def _undo(kb: "KnowledgeBase", reply: AuditReply, who: str) -> tuple[AuditReply, str]:
    try:
        after = kb.audits.undo(reply.id, who=who)
    except InputError as error:
        return reply, str(error)
    after.questions.sort(key=lambda question: question.id not in after.undone)
    return after, "Took back your last answer." if after.undone else "You have no answer to take back."
