"""Constraints in plain words. A predicate's label may be a noun or a verb, so it is always quoted."""

from lacuna.model import Labels
from lacuna.profile.constraints.hierarchy import is_datatype
from lacuna.profile.constraints.models import Definition

_SENTENCES = {
    ("domain", False): "Whatever has {predicate} is of {classes}.",
    ("range", False): "Every value of {predicate} is of {classes}.",
    ("irreflexive", False): "Nothing is linked to itself by {predicate}.",
    ("at_most", False): "Nothing has more than {n} value{s}{of_classes} for {predicate}.",
    ("at_most", True): "Nothing is the value of {predicate} for more than {n} subject{s}{of_classes}.",
    ("disjoint", False): "Nothing has the same value for {predicate} and {other}.",
    ("disjoint", True): "If A has {predicate} B, then B never has {other} A.",
    ("excludes", False): "Nothing has both {predicate} and {other}.",
    ("needs", False): "Whatever has {predicate} also has {other}.",
}


def describe(definition: Definition, labels: Labels) -> str:
    def name(term: str) -> str:
        return f"“{labels.get(term, term)}”"

    noun = "datatype" if all(map(is_datatype, definition.classes)) else "class"
    classes = f"the {noun} {' or '.join(map(name, definition.classes))}"
    return _SENTENCES[definition.kind, definition.inverse].format(
        predicate=name(definition.predicate),
        other=name(definition.other or ""),
        classes=classes,
        of_classes=f" of {classes}" if definition.classes else "",
        n=definition.n,
        s="" if definition.n == 1 else "s",
    )
