import sys

import lightgbm
import numpy as np
import pytest

from lacuna.errors import UnavailableError
from lacuna.predict.trees import Trees, fit_trees


def rows(size=2000):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(size, 4)).astype(np.float32)
    features[:, 3] = rng.integers(3, size=size)
    return features, features[:, 0] * features[:, 1] + features[:, 3] + rng.normal(size=size) > 1


def test_the_arrays_score_as_lightgbm_does(monkeypatch):
    boosters, train = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *a, **k: boosters.append(train(*a, **k)) or boosters[0])
    features, labels = rows()
    scores = fit_trees(features, labels, rounds=20).predict(features)
    assert np.allclose(scores, boosters[0].predict(features, raw_score=True), atol=1e-5)


def test_the_number_of_cores_changes_nothing():
    one, two = (fit_trees(*rows(), rounds=10, num_threads=threads) for threads in (1, 2))
    assert all(map(np.array_equal, one, two))


def test_groups_teach_the_order_within_them():
    features, _ = rows()
    best = features[:, 2].reshape(-1, 10).argmax(axis=1)
    labels = (np.arange(10) == best[:, None]).ravel()
    scores = fit_trees(features, labels, np.full(200, 10), rounds=40).predict(features)
    assert (scores.reshape(-1, 10).argmax(axis=1) == best).mean() > 0.9


def test_a_rising_column_never_lowers_a_score():
    features, labels = rows()
    trees = fit_trees(features, labels, rising=[0], rounds=20)
    assert (trees.predict(features + np.float32([1, 0, 0, 0])) >= trees.predict(features)).all()


def test_no_trees_and_no_rows():
    features, labels = rows()
    assert not Trees.none().predict(features).any()
    assert len(fit_trees(features, labels, rounds=2).predict(features[:0])) == 0


def test_a_missing_openmp_runtime_is_named(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(UnavailableError, match="libgomp1"):
        fit_trees(np.zeros((2, 1), np.float32), np.array([True, False]))
