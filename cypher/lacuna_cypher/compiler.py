"""Translates a rule into a Cypher query for the distinct bindings of its head variables.

Each atom gets a `MATCH` of its own, because within one `MATCH` a relationship binds only once, whereas a
rule may use one fact for two atoms. No query holds more in memory than a few lists of terms.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from textwrap import indent
from typing import NamedTuple

from lacuna_cypher.planning import Condition, Negation, choose_anchor, next_atom, split_groups
from lacuna_cypher.rule import Argument, Atom, Inequality, Rule, Variable, variables_of

_TYPE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


class Table(NamedTuple):
    """Where a predicate's facts are, and how many."""

    type: str
    facts: int


class Node(NamedTuple):
    """How to find a constant: by a label, and the value of an indexed property."""

    label: str
    property: str
    value: str


class Schema(NamedTuple):
    tables: Mapping[str, Table]
    node: Callable[[str], Node]

    def type_name(self, predicate: str) -> str:
        """A predicate's relationship type, checked to be safe in a query's text."""
        name = self.tables[predicate].type
        if not _TYPE_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not safe as a relationship type")
        return name


class Query(NamedTuple):
    text: str
    parameters: dict[str, str]


def compile_rule(rule: Rule, schema: Schema) -> Query:
    """A query that streams the bindings of a safe rule's head variables, each binding once.

    The columns are named after the canonical variables: `a` for the subject and `b` for the object.

    - With two variables, one column has an id and the other lists all the ids that go with it.
    - With one, a single row lists its ids.
    - With none, a single row has the column `holds`.

    Only relationship types enter the text. Constants are parameters.
    """
    writer = _Writer(rule.canonical(), schema)
    if not writer.outputs:
        return writer.query([f"RETURN {writer.test(writer.conditions, set())} AS holds"])

    anchor, path = choose_anchor(writer.rule.body, writer.outputs, writer.facts)
    others = [variable for variable in writer.outputs if variable != anchor]
    # The chain to the anchor is settled, unless its other variables are needed again.
    rest = [condition for condition in writer.conditions if condition not in path]
    if {*variables_of(rest), *others} & set(variables_of(path)) - {anchor}:
        rest = writer.conditions
    where, rest = writer.filter(rest, {anchor}, others) if others else (writer.where(rest, {anchor}), [])
    lines = [*writer.candidates(anchor, path), *where]
    if not others:
        return writer.query([*lines, f"RETURN collect({anchor.name}.id) AS {anchor.name}"])

    (other,) = others
    inner = [*writer.join(rest, {anchor}, others), f"RETURN collect(DISTINCT {other.name}.id) AS ids"]
    columns = {anchor: f"{anchor.name}.id", other: "ids"}
    returned = ", ".join(f"{columns[variable]} AS {variable.name}" for variable in writer.outputs)
    return writer.query(
        [*lines, f"CALL ({anchor.name}) {_block(inner)}", "WITH * WHERE ids <> []", f"RETURN {returned}"]
    )


def compile_small(rule: Rule, schema: Schema, limit: int) -> Query | None:
    """A query that gives up to `limit` pairs in one row, as two lists `a` and `b` of equal length.

    It is quicker to plan and to read than that of `compile_rule`. None if the head lacks two variables, or if
    the body is so long that duplicates would pile up between its atoms.
    """
    writer = _Writer(rule.canonical(), schema)
    if len(writer.outputs) < 2 or len(rule.body) > 2:
        return None
    lines = writer.join(writer.conditions, set(), writer.outputs)
    return writer.query(
        [*lines, f"WITH DISTINCT a, b LIMIT {limit:d}", "RETURN collect(a.id) AS a, collect(b.id) AS b"]
    )


class _Writer:
    """Writes the clauses of one query, and gathers its parameters."""

    def __init__(self, rule: Rule, schema: Schema) -> None:
        self.rule = rule
        self.outputs = variables_of([rule.head])
        self.facts = {predicate: schema.tables[predicate].facts for predicate in rule.predicates}
        bound = set(variables_of(rule.body))
        negations = [Negation(atom, tuple(v for v in atom.arguments if v in bound)) for atom in rule.negated]
        self.conditions: list[Condition] = list(dict.fromkeys([*rule.body, *rule.inequalities, *negations]))
        self._schema = schema
        self._parameters: dict[str, str] = {}

    def query(self, lines: list[str]) -> Query:
        parameters = {name: self._schema.node(term).value for term, name in self._parameters.items()}
        return Query("\n".join(["CYPHER 5", *lines]), parameters)

    def candidates(self, anchor: Variable, path: Sequence[Atom]) -> list[str]:
        """Follow a chain of atoms to the anchor, keeping one variable's distinct values at each step."""
        lines = []
        for number, atom in enumerate(path):
            later = variables_of(path[number + 1 : number + 2]) or (anchor,)
            kept = next(variable for variable in variables_of([atom]) if variable in later)
            lines += [f"MATCH {self._pattern(atom)}", f"WITH DISTINCT {kept.name}"]
        return lines

    def join(
        self, conditions: Sequence[Condition], given: set[Variable], outputs: Sequence[Variable]
    ) -> list[str]:
        """Clauses that bind `outputs` wherever the conditions hold, with `given` bound already.

        Conditions that lead to no output become tests, which stop at their first match.
        """
        lines: list[str] = []
        bound, carried = set(given), []
        while conditions:
            atom = next_atom(conditions, bound, outputs, self.facts)
            lines.append(f"MATCH {self._pattern(atom)}")
            carried += [variable for variable in variables_of([atom]) if variable not in bound]
            bound.update(carried)
            where, conditions = self.filter([each for each in conditions if each != atom], bound, outputs)
            lines += where
            needed = [v for v in carried if v in outputs or v in variables_of(conditions)]
            # Distinct values of one variable fit in memory. Distinct pairs might not.
            if conditions and len(needed) == 1 < len(carried):
                lines.append(f"WITH DISTINCT {needed[0].name}")
                carried = needed
        return lines

    def filter(
        self, conditions: Sequence[Condition], bound: set[Variable], outputs: Sequence[Variable]
    ) -> tuple[list[str], list[Condition]]:
        """A `WHERE` clause for the conditions that can be tested now, and those that are left to join."""
        groups = _groups_to_join(split_groups(conditions, bound), bound, outputs)
        ahead = [condition for group in groups for condition in group]
        return self.where([each for each in conditions if each not in ahead], bound), ahead

    def where(self, conditions: Sequence[Condition], bound: set[Variable]) -> list[str]:
        return [f"WHERE {self.test(conditions, bound)}"] if conditions else []

    def test(self, conditions: Sequence[Condition], bound: set[Variable]) -> str:
        """An expression that is true where the conditions can all hold."""
        return " AND ".join(self._test_group(group, bound) for group in split_groups(conditions, bound))

    def _test_group(self, group: list[Condition], bound: set[Variable]) -> str:
        match group:
            case [Inequality(left, right)]:
                return self._differ(left, right)
            case [Negation(atom, _)]:
                return f"NOT EXISTS {{ {self._pattern(atom)} }}"
            case [Atom() as atom]:
                return f"EXISTS {{ {self._pattern(atom)} }}"
        return f"EXISTS {_block([*self.join(group, bound, ()), 'RETURN 1'])}"

    def _differ(self, left: Argument, right: Argument) -> str:
        if not isinstance(left, Variable):
            return self._differ(right, left) if isinstance(right, Variable) else str(left != right).lower()
        if isinstance(right, Variable):
            return f"{left.name} <> {right.name}"
        # The constant may have no node, and a node of the other kind lacks the property.
        return f"coalesce({left.name}.{self._schema.node(right).property} <> {self._parameter(right)}, true)"

    def _pattern(self, atom: Atom) -> str:
        name = self._schema.type_name(atom.predicate)
        return f"({self._node(atom.subject)})-[:{name}]->({self._node(atom.object)})"

    def _node(self, argument: Argument) -> str:
        if isinstance(argument, Variable):
            return argument.name
        node = self._schema.node(argument)
        return f":{node.label} {{{node.property}: {self._parameter(argument)}}}"

    def _parameter(self, term: str) -> str:
        return "$" + self._parameters.setdefault(term, f"term{len(self._parameters) + 1}")


def _groups_to_join(
    groups: list[list[Condition]], bound: set[Variable], outputs: Sequence[Variable]
) -> list[list[Condition]]:
    """Those that bind an output. Within a test, a long chain goes on too, so that it can drop duplicates."""
    if outputs:
        return [group for group in groups if set(variables_of(group)) & set(outputs) - bound]
    chains = [group for group in groups if sum(isinstance(each, Atom) for each in group) > 1]
    return [max(chains, key=len)] if chains else []


def _block(lines: list[str]) -> str:
    return "{\n" + indent("\n".join(lines), "  ") + "\n}"
