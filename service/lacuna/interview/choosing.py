"""Choose what to ask next, and in which form."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from lacuna.interview.census import ASKED_ROLES, Outlook, Slot, census_of
from lacuna.interview.dossier import Dossier, Said
from lacuna.interview.evidence import Evidence
from lacuna.interview.implied import classes_in, closed_predicates, follows
from lacuna.interview.modelling import Beliefs
from lacuna.interview.models import MAX_OPTIONS, Kind, ModelName
from lacuna.interview.naive_bayes import Scores, naive_bayes, naive_bayes_as_written
from lacuna.interview.regularities import regularities_of
from lacuna.kb.relation import Floats
from lacuna.kb.terms import as_literal
from lacuna.profile.labels import naming_of
from lacuna.profile.peers import MIN_PEERS

PAPER_MODELS: dict[ModelName, Callable[[Evidence], Scores]] = {
    "naive_bayes": naive_bayes,
    "naive_bayes_as_written": naive_bayes_as_written,
}
RELATION_WORTH = 0.05
"""What a "yes" to a relation is worth, in facts, if its value cannot be typed."""
TYPING = 0.5
"""The work of typing one value, in questions."""
GUESSABLE = 0.4
"""The share of a predicate's expected values that the options must cover, if values can be typed."""
HOPELESS = 0.005, 0.02
"""An option is left out below this probability, or below this share of the best option's."""
UNLIKELY = 0.25
"""Below this chance of a value, a yes/no question goes before the request to type one."""
ABSURD = 0.01
"""What a smaller share of the entity's peers has is not asked."""
LIKELY = 0.5

_OPENED, _PROMISED, _TYPE, _NAME, _SAME_TOPIC, _REST = range(6)


class Tail(NamedTuple):
    object: str
    probability: float
    place: int | None = None
    """In the beliefs' shortlist."""


class Plan(NamedTuple):
    """A question without its words."""

    kind: Kind
    slot: Slot
    tails: list[Tail]
    probability: float
    expected_facts: float
    worth: float
    """Expected facts for the work of one question."""
    turn: int = _REST
    """A lower one goes first, whatever its worth."""
    further: bool = False
    promised: bool = False
    peers: tuple[int, int] | None = None
    """How many of how many similar entities have such a value."""

    @property
    def is_due(self) -> bool:
        """Whether the user has asked for it."""
        return self.turn <= _PROMISED


def choose_by_score(evidence: Evidence, model: ModelName, kinds: Collection[Kind], limit: int) -> list[Plan]:
    """The open facts and relations that one of the paper's models scores highest. Ties go to the earlier."""
    table, terms = evidence.table, evidence.profile.snapshot.terms
    candidates = np.flatnonzero(evidence.open & np.where(table.is_fact, "fact" in kinds, "relation" in kinds))
    if not len(candidates):
        return []
    scores = PAPER_MODELS[model](evidence)
    plans = []
    for feature in candidates[_best(scores.worth[candidates], limit)].tolist():
        share, slot = float(scores.probability[feature]), Slot(int(table.predicates[feature]))
        if table.is_fact[feature]:
            plans.append(
                Plan("fact", slot, [Tail(terms[table.objects[feature]], share)], share, share, share)
            )
        else:
            plans.append(Plan("relation", slot, [], share, 0, share))
    return plans


class Planner:
    """Plans with the default model. Without value questions, it only looks for the most true facts."""

    def __init__(
        self, evidence: Evidence, dossier: Dossier, beliefs: Beliefs, kinds: Collection[Kind]
    ) -> None:
        self._evidence, self._dossier, self._beliefs, self._kinds = evidence, dossier, beliefs, kinds
        self._profile, self._terms = evidence.profile, evidence.profile.snapshot.terms
        self._regular = regularities_of(self._profile)
        self._closed = closed_predicates(evidence)
        implied = follows(evidence, beliefs.predicates, beliefs.objects)
        self._places = np.flatnonzero(~implied & ~np.isin(beliefs.predicates, list(self._closed)))
        self._num_denied = Counter(evidence.denied.subjects.tolist())
        self._by_predicate: dict[int, list[int]] = defaultdict(list)
        for place, predicate in zip(
            self._places.tolist(), beliefs.predicates[self._places].tolist(), strict=True
        ):
            self._by_predicate[predicate].append(place)

    def plan(self, limit: int) -> tuple[list[Plan], float]:
        """The best questions, and the number of facts that are expected to be left."""
        if "value" in self._kinds:
            found = list(self._for_every_slot())
            plans, remaining = [plan for plan, _ in found], sum(expected for _, expected in found)
        else:
            plans, remaining = list(self._guesses(limit)), self._beliefs.expected_remaining
        if opened := self._opened_fact():
            plans = [opened, *(plan for plan in plans if plan.slot != opened.slot)]
        return sorted(plans, key=lambda plan: (plan.turn, -round(plan.worth, 12)))[:limit], remaining

    def _guesses(self, limit: int) -> Iterator[Plan]:
        """Questions that need no typing."""
        beliefs, evidence, opening = self._beliefs, self._evidence, self._dossier.opening
        # After "other", the likeliest values have been denied, and more guesses would only waste turns.
        opened = opening.predicate if opening and not self._num_denied[opening.predicate] else None
        plans = []
        if "choice" in self._kinds:
            asked = [predicate for predicate in self._by_predicate if not self._dossier.is_ended(predicate)]
            plans += [self._pick(predicate, self._options(predicate)) for predicate in asked]
        elif "fact" in self._kinds:
            places = self._places[_best(beliefs.worth[self._places], limit)].tolist()
            for place in dict.fromkeys(
                places + self._by_predicate.get(-1 if opened is None else opened, [])[:1]
            ):
                plan = self._pick(int(beliefs.predicates[place]), [self._tail(place)])
                plans.append(plan._replace(worth=float(beliefs.worth[place])))
        if "relation" in self._kinds:
            every = np.flatnonzero(beliefs.more > 0)
            every = every[
                evidence.is_open(every, np.full(len(every), -1)) & (evidence.table.count(every) > 0)
            ]
            for predicate in sorted(set(every.tolist()) - self._closed):
                chance = float(beliefs.more[predicate])
                plans.append(Plan("relation", Slot(predicate), [], chance, 0, RELATION_WORTH * chance))
        for plan in plans:
            if plan.slot.predicate == opened:
                yield plan._replace(turn=_OPENED)
            elif plan.kind == "choice" and self._is_first_class(plan.slot.predicate, plan.probability):
                yield plan._replace(turn=_TYPE)
            else:
                yield plan

    def _for_every_slot(self) -> Iterator[tuple[Plan, float]]:
        """The best question for each slot that may have another value, with the number it may have."""
        evidence, dossier, profile = self._evidence, self._dossier, self._profile
        census = census_of(profile)
        values, empty, passed = self._slots()
        classes = [class_ for _, class_ in classes_in(profile, evidence.facts)]
        outlook = census.outlook(evidence.subject, classes, values, empty)
        every = np.arange(len(profile.roles))
        room = evidence.has_room(every, np.full(len(every), -1))
        opened = dossier.opening.predicate if dossier.opening else None
        last = next(reversed(dossier.yes), None)
        naming, by_term = naming_of(profile), profile.snapshot.catalog.by_term
        names = [by_term[term].id for term in naming.names + naming.given + naming.family]
        # The other languages go last, so that they are asked only of an entity that has the usual ones.
        split = {slot.predicate for slot in census.slots[len(every) :]}
        wanted = {*np.flatnonzero(outlook.with_more).tolist(), *self._by_predicate, *values, opened} - {None}

        for number in sorted(n for n in wanted if n is not None):
            slot = census.slots[number]
            predicate, further = slot.predicate, values.get(number, 0) > 0
            is_opened = predicate == opened
            ended = Said(predicate, None) in dossier.no or predicate in dossier.complete
            if ended or not room[predicate] or predicate in self._closed or number in empty:
                continue
            if profile.roles[predicate] not in ASKED_ROLES or (slot.language and further):
                continue
            if not is_opened and (number in passed or dossier.is_ended(predicate)):
                continue
            promised = Said(predicate, None) in dossier.yes and (is_opened or values.get(number) == 0)
            if not (found := self._for_slot(number, slot, outlook, further, is_opened or promised, promised)):
                continue
            plan, expected = found
            if is_opened or promised:
                plan = plan._replace(turn=_OPENED if is_opened else _PROMISED)
            elif self._is_first_class(predicate, float(self._beliefs.more[predicate])):
                plan = plan._replace(turn=_TYPE)
            elif predicate in names and not further and plan.probability >= LIKELY:
                plan = plan._replace(turn=_NAME, worth=-names.index(predicate) - number / len(census.slots))
            elif last and last.predicate == predicate and plan.probability >= UNLIKELY:
                plan = plan._replace(turn=_SAME_TOPIC)
            if predicate in split and not slot.language and dossier.values.get(predicate):
                plan = plan._replace(further=True)
            yield plan, expected

    def _for_slot(
        self, number: int, slot: Slot, outlook: Outlook, further: bool, due: bool, promised: bool
    ) -> tuple[Plan, float] | None:
        predicate = slot.predicate
        alike, with_more, extra = (float(column[number]) for column in outlook)
        is_knowledge = self._profile.roles[predicate] == "knowledge"
        options = self._options(predicate)
        if further and is_knowledge:
            absurd = not with_more and alike >= MIN_PEERS
        else:
            absurd = not with_more or (not further and with_more < ABSURD * alike)
        if absurd and not due and not (options and options[0].probability >= LIKELY and not further):
            return None
        size = extra / with_more if with_more else 1.0
        chance = float(self._beliefs.more[predicate]) if is_knowledge else (with_more + 0.5) / (alike + 1)
        chance = 1.0 if promised else max([chance, *(tail.probability for tail in options)])
        expected = chance * size
        # Its answer also fills each wider predicate, which then need not be asked.
        gain = 1 + len(self._regular.wider.get(predicate, ()))

        denied = self._num_denied[predicate]
        guessing = ("choice" in self._kinds or "fact" in self._kinds) and not (due and denied)
        if (
            guessing
            and denied < MAX_OPTIONS
            and sum(t.probability for t in options) >= GUESSABLE * expected > 0
        ):
            plan = self._pick(predicate, options)
        elif chance < UNLIKELY and "relation" in self._kinds and not (further or due or slot.language):
            plan = Plan("relation", slot, [], chance, 0, expected / (1 + chance + TYPING * expected))
        else:
            plan = Plan("value", slot, [], chance, expected, expected / (1 + TYPING * expected))
        peers = round(with_more), round(alike)
        return plan._replace(
            worth=gain * plan.worth, further=further, promised=promised, peers=peers
        ), expected

    def _slots(self) -> tuple[dict[int, int], set[int], set[int]]:
        """The number of values in each slot that is known to have any; the empty slots; the skipped ones."""
        evidence, dossier, roles = self._evidence, self._dossier, self._profile.roles
        census = census_of(self._profile)

        def slot_of(predicate: int, term: str | None) -> int:
            text = as_literal(term) if term else None
            return census.slot(predicate, text and text.language)

        def whole_slots(claims: Collection[Said]) -> set[int]:
            return {slot_of(*said) for said in claims if said.object is None or said.object.startswith('""@')}

        values = Counter({predicate: evidence.num_values.get(predicate, 0) for predicate in evidence.present})
        for predicate, terms in dossier.values.items():
            if roles[predicate] in ("label", "identifier"):
                values.update(slot_of(predicate, term) for term in terms)
        for predicate, term in dossier.yes:
            if (
                term is None
                and roles[predicate] in ("label", "identifier")
                and not dossier.values.get(predicate)
            ):
                values.setdefault(predicate, 0)
        return (
            values,
            (whole_slots(dossier.no) | evidence.absent) - values.keys(),
            whole_slots(dossier.skipped),
        )

    def _options(self, predicate: int) -> list[Tail]:
        """The likeliest values. Of classes with the same members, one stands for all."""
        places = self._by_predicate.get(predicate, [])
        if predicate in self._regular.typing:
            kept: dict[int, int] = {}
            for place in places[: 2 * MAX_OPTIONS]:
                class_, always = int(self._beliefs.objects[place]), self._regular.always
                if not any(
                    (predicate, k) in always(class_) and (predicate, class_) in always(k) for k in kept
                ):
                    kept[class_] = place
            places = list(kept.values())
        tails = list(map(self._tail, places[: MAX_OPTIONS if "choice" in self._kinds else 1]))
        least = max(HOPELESS[0], HOPELESS[1] * tails[0].probability) if tails else 0
        return tails[:1] + [tail for tail in tails[1:] if tail.probability >= least]

    def _tail(self, place: int) -> Tail:
        return Tail(
            self._terms[self._beliefs.objects[place]], float(self._beliefs.probabilities[place]), place
        )

    def _pick(self, predicate: int, tails: list[Tail]) -> Plan:
        """A choice, or a yes/no question if there is one tail."""
        expected = sum(tail.probability for tail in tails)
        # Some option holds with at most the chance of any value, which bounds tails that come together.
        more, all_values = self._beliefs.more[predicate], self._beliefs.expected[predicate]
        together = max(float(all_values / more), 1) if more else 1
        independent = 1 - float(np.prod([1 - tail.probability for tail in tails]))
        chance = max(tails[0].probability, min(float(more), max(independent, expected / together)))
        kind: Kind = "fact" if len(tails) == 1 and "fact" in self._kinds else "choice"
        further = predicate in self._evidence.num_values
        return Plan(kind, Slot(predicate), tails, min(chance, expected), expected, expected, further=further)

    def _is_first_class(self, predicate: int, chance: float) -> bool:
        """Whether the entity is likely to have a class and has none yet. Nothing else tells as much."""
        typing = self._regular.typing
        return (
            predicate in typing and chance >= LIKELY and self._evidence.num_values.keys().isdisjoint(typing)
        )

    def _opened_fact(self) -> Plan | None:
        evidence, dossier, opening = self._evidence, self._dossier, self._dossier.opening
        if not opening or opening.object is None or opening in dossier.yes or opening in dossier.no:
            return None
        predicate, table = opening.predicate, evidence.table
        value = self._profile.snapshot.id_of(opening.object)
        if opening.object in dossier.values.get(predicate, ()) or predicate in evidence.closed:
            return None
        if value is not None and not evidence.is_open([predicate], [value])[0]:
            return None
        listed = (
            place for place in self._by_predicate.get(predicate, ()) if self._beliefs.objects[place] == value
        )
        if (place := next(listed, None)) is not None:
            tail = self._tail(place)
        else:
            feature = None if value is None else table.fact(predicate, value)
            holders, total = table.count(np.array([predicate if feature is None else feature, predicate]))
            share = ((0 if feature is None else holders) + 0.5) / (total + 1)
            tail = Tail(opening.object, float(self._beliefs.more[predicate] * share))
        return self._pick(predicate, [tail])._replace(kind="fact", turn=_OPENED)


def _best(worth: Floats, limit: int) -> list[int]:
    """The places of the highest, best first."""
    worth, limit = worth.round(12), min(limit, len(worth))  # Rounding errors are not to break ties.
    if not limit:
        return []
    leading = np.flatnonzero(worth >= np.partition(worth, -limit)[-limit])
    best: list[int] = leading[np.argsort(-worth[leading], kind="stable")[:limit]].tolist()
    return best
