"""How sure a share is."""

import numpy as np
from numpy.typing import ArrayLike

from lacuna.kb.relation import Floats


def share_interval(having: ArrayLike, total: ArrayLike, z: float = 1.96) -> tuple[Floats, Floats]:
    """Wilson's interval for the share `having / total`, by default at 95%. `total` is positive."""
    some, size = np.asarray(having, float), np.asarray(total, float)
    middle, reach = some + z**2 / 2, z * np.sqrt(some * (size - some) / size + z**2 / 4)
    low, high = np.clip(np.array([middle - reach, middle + reach]) / (size + z**2), 0, 1)
    return low, high
