import numpy as np

from lacuna.kb.cache import Cache
from lacuna.version import __version__


def test_arrays_come_back_only_under_their_stamp(tmp_path):
    arrays = [np.array([True, False, True]), np.empty(0, np.int32), np.arange(6).reshape(2, 3)]
    Cache(tmp_path).put("key", "1", arrays)
    cache = Cache(tmp_path)
    assert [(a.dtype, a.tolist()) for a in cache.get("key", "1")] == [(a.dtype, a.tolist()) for a in arrays]
    assert cache.get("key", "2") is None


def test_a_broken_file_is_a_miss(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / f"arrays-{__version__}.sqlite").write_bytes(b"not a database" * 100)
    cache = Cache(tmp_path)
    cache.put("key", "1", [np.arange(3)])
    assert cache.get("key", "1") is None
