"""Intervals for accuracies."""

import math

import numpy as np

_Z = 1.959964  # 95%


def accuracy_interval(right: np.ndarray, images: np.ndarray) -> tuple[float, float]:
    """A 95% Wilson interval in percent, for questions (N,) that are about `images` (N,).

    Questions about one image tend to succeed or fail together, so the number of questions is
    reduced by the design effect that the images show.
    """
    share, count = float(right.mean()), float(len(right))
    groups = np.unique(images, return_inverse=True)[1]
    if 0 < share < 1 and (clusters := groups.max() + 1) > 1:
        variance = (
            (np.bincount(groups, right - share) ** 2).sum() / count**2 * clusters / (clusters - 1)
        )
        count /= max(1.0, variance * count / (share * (1 - share)))
    middle = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = (
        _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    )
    return 100 * max(middle - half, 0.0), 100 * min(middle + half, 1.0)
