"""Which keyframe a full set can best do without."""

import numpy as np

_LEAST_WORTH = 0.2
"""Of a keyframe just like its neighbour, beside one unlike both. This bounds the gaps."""


def most_redundant(times: np.ndarray, features: np.ndarray, ranks: np.ndarray) -> int:
    """The index to drop, for keyframes in order of time.

    A keyframe is worth the gap that it would leave, times how much it differs from the more
    alike of its neighbours. The lowest rank goes first, and within a rank the set's ends go last.
    """
    steps = np.linalg.norm(np.diff(features, axis=0), axis=1)
    unlike = np.minimum(steps[:-1], steps[1:])
    unlike = np.minimum(unlike / (2 * np.median(steps) or 1), 1)
    worth = np.full(len(times), np.inf)
    worth[1:-1] = (times[2:] - times[:-2]) * (_LEAST_WORTH + (1 - _LEAST_WORTH) * unlike)
    return int(np.lexsort((worth, ranks))[0])
