import gc
import weakref

import numpy as np
import pytest

from lacuna.interview.features import feature_table
from lacuna.kb.snapshot import Snapshot
from lacuna.profile.building import profile_of


@pytest.mark.parametrize("seed", range(5))
def test_sparse_sums_equal_dense_ones(seed, monkeypatch):
    monkeypatch.setattr("lacuna.interview.features._BLOCK_CELLS", 10 ** (seed + 1))
    random = np.random.default_rng(seed)
    facts = [(f"e{s}", f"p{p}", f"o{o}") for s, p, o in random.integers([25, 4, 40], size=(300, 3))]
    profile = profile_of(Snapshot.from_triples(facts))
    table, _ = feature_table(profile).leave_out(profile.snapshot.find(facts[0][0]))
    dense = np.delete(table.by_entity.toarray(), table.left_out, axis=0)
    given = random.choice(len(table.counts), 100, replace=False)

    def factor(answer, candidate, both):
        return np.log((answer - both + 1) / (candidate + 2))

    counts = dense.sum(axis=0)
    expected = factor(counts[given, None], counts, dense[:, given].T @ dense).sum(axis=0)
    assert table.sum_factors(given, factor) == pytest.approx(expected)
    assert (feature_table(profile).by_feature.data == 1).all()


def test_a_table_lives_as_long_as_its_profile():
    profile = profile_of(Snapshot.from_triples([("a", "p", "b")]))
    table = weakref.ref(feature_table(profile))
    assert feature_table(profile) is table()
    del profile
    gc.collect()
    assert table() is None
