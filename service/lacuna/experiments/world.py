"""An invented world whose truth is known, and a KB that records it with a bias towards the famous.

Only facts of `speaks` go unrecorded. Popularity leaves the head predicate out, so it is the same in the KB
as in the world, and `PROPENSITY` describes the bias exactly.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

from lacuna.confidence.models import PopularityPropensity
from lacuna.kb.snapshot import Snapshot
from lacuna.kb.terms import Triple
from lacuna.profile.building import profile_of
from lacuna.profile.popularity import Popularity, popularity_chances

HEAD = "speaks"
PROPENSITY = PopularityPropensity(kind="popularity", k=0.1)
NEWCOMER = "Wren Farthing"
"""Somebody of whom the KB knows nothing."""

_PATHS = (
    ("bornIn", "localTongue"),
    ("memberOf", "guildCant"),
    ("studiedAt", "teachesIn"),
    ("touredIn", "localTongue"),
    ("marriedTo", HEAD),
)
"""The body of each rule: a path from a person to a tongue."""

_TYPICAL_SEED = 57
"""Of the seeds from 0 to 100, the one with the median squared error of clipped IPW: a typical draw."""

_NUM_PEOPLE = 600
_NUM_BARDS = 60
_GIVEN_NAMES = [start + end for start, end in product(
    ("Al", "Bry", "Cor", "Dun", "El", "Fen", "Gar", "Hes", "Is", "Jor"), ("da", "ric", "wen", "mo")
)]  # fmt: skip
_FAMILY_NAMES = [start + end for start, end in product(
    ("Moss", "Thistle", "Ember", "Quill", "Puddle"), ("whistle", "foot", "brook", "spoon")
)]  # fmt: skip
_TONGUES = {
    "Gullhaven": "Tidespeak",
    "Saltwhistle": "Brinish",
    "Cinderdeep": "Rumble",
    "Anvilgate": "Clangish",
    "Mossmere": "Fennish",
    "Owlhollow": "Hootle",
    "Cloudperch": "Windsong",
    "Starfall": "Glimmerish",
}
_GUILDS = {
    "Kraken Ticklers": ("Knotsign", "net weaving", "otter"),
    "Dragon Farriers": ("Smokesign", "smithing", "salamander"),
    "Toadstool Wardens": ("Sporetalk", "potion brewing", "toad"),
    "Cloud Shepherds": ("Whistlecant", "sky charting", "griffin"),
}
"""The cant, the craft and the favourite animal of each guild. Each recruits in two neighbouring towns."""
_SCHOOLS = {"Lantern College": "Old Runic", "Upside Down Academy": "Mirrorish", "Moth Library": "Dustscript"}


@dataclass(frozen=True)
class World:
    truth: list[Triple]
    recorded: list[Triple]
    """What the KB holds."""

    @classmethod
    def generate(cls, seed: int = _TYPICAL_SEED) -> "World":
        """The same world for the same seed."""
        random = Random(seed)
        truth = list(dict.fromkeys(_invent(random)))
        snapshot = Snapshot.from_triples(truth)
        counts = Popularity(profile_of(snapshot)).apart_from(HEAD)
        chances = popularity_chances(counts, PROPENSITY.k, PROPENSITY.floor)
        chance = dict(zip(snapshot.terms, chances.tolist(), strict=True))
        return cls(truth, [(s, p, o) for s, p, o in truth if p != HEAD or random.random() < chance[s]])

    def true_confidences(self) -> dict[str, float]:
        """For each rule, the share of its predictions from the recorded facts that are true."""
        values = defaultdict(list)
        for subject, predicate, object_ in self.recorded:
            values[subject, predicate].append(object_)
        true = {(s, o) for s, p, o in self.truth if p == HEAD}
        confidences = {}
        for first, second in _PATHS:
            pairs = {(s, end) for s, p, o in self.recorded if p == first for end in values[o, second]}
            rule = f"{HEAD}(?a, ?b) :- {first}(?a, ?c), {second}(?c, ?b)"
            confidences[rule] = len(pairs & true) / len(pairs)
        return confidences


def _invent(random: Random) -> Iterator[Triple]:
    yield from ((town, "localTongue", tongue) for town, tongue in _TONGUES.items())
    yield from ((guild, "guildCant", cant) for guild, (cant, _, _) in _GUILDS.items())
    yield from ((school, "teachesIn", tongue) for school, tongue in _SCHOOLS.items())

    people = random.sample([" ".join(name) for name in product(_GIVEN_NAMES, _FAMILY_NAMES)], _NUM_PEOPLE)
    bards, folk = people[:_NUM_BARDS], people[_NUM_BARDS:]
    facts = [fact for bard in bards for fact in _bard(bard, random)]
    facts += (fact for person in folk for fact in _commoner(person, bards, random))
    yield from facts

    tongues = defaultdict(list)
    for person, predicate, tongue in facts:
        if predicate == HEAD:
            tongues[person].append(tongue)
    for couple in list(pairwise(random.sample(people, _NUM_PEOPLE // 2)))[::2]:
        for person, spouse in (couple, couple[::-1]):
            yield person, "marriedTo", spouse
            yield from ((person, HEAD, tongue) for tongue in tongues[spouse] if random.random() < 0.3)


def _bard(name: str, random: Random) -> Iterator[Triple]:
    """Famous, well travelled, and slow to learn the tongues of the towns on the way."""
    yield from _upbringing(name, random.choice(list(_TONGUES)), 0.7, random)
    yield name, "practises", "ballad singing"
    for town in random.sample(list(_TONGUES), 4):
        yield name, "touredIn", town
        yield from _learns(name, _TONGUES[town], 0.3, random)


def _commoner(name: str, bards: list[str], random: Random) -> Iterator[Triple]:
    """Little known, and most often in the guild of the home town."""
    number = random.randrange(len(_TONGUES))
    yield from _upbringing(name, list(_TONGUES)[number], 0.35, random)
    guild = list(_GUILDS)[number // 2] if random.random() < 0.85 else random.choice(list(_GUILDS))
    cant, craft, animal = _GUILDS[guild]
    if random.random() < 0.8:
        yield name, "memberOf", guild
        yield from _learns(name, cant, 0.75, random)
    if random.random() < 0.8:
        yield name, "practises", craft
    if random.random() < 0.5:
        yield name, "keeps", animal
    yield from ((name, "admires", bard) for bard in random.sample(bards, random.randint(1, 3)))


def _upbringing(name: str, town: str, chance_of_school: float, random: Random) -> Iterator[Triple]:
    yield name, "bornIn", town
    yield from _learns(name, _TONGUES[town], 0.9, random)
    if random.random() < chance_of_school:
        school = random.choice(list(_SCHOOLS))
        yield name, "studiedAt", school
        yield from _learns(name, _SCHOOLS[school], 0.55, random)


def _learns(name: str, tongue: str, chance: float, random: Random) -> list[Triple]:
    return [(name, HEAD, tongue)] if random.random() < chance else []
