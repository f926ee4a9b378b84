import numpy as np
from scipy.signal import find_peaks

from tsllm.analysis.arrays import prominent_peaks


def test_prominent_peaks_are_those_that_scipy_finds():
    random = np.random.default_rng(0)
    for length in [*range(1, 40), 500] * 5:
        walk = random.normal(size=length).cumsum()
        for values in (walk, walk.round(), random.integers(3, size=length).astype(float)):  # with plateaus and ties
            for least in (0, 1, 2.5):
                assert prominent_peaks(values, least).tolist() == find_peaks(values, prominence=least)[0].tolist()
