"""The mean of psi over all orders of the rows that tie on a radius."""

import math

import numpy as np

from fsframe.compiled.jit import helper, inline
from fsframe.estimators.knn.layout import (
    MEMO,
    Array,
)


@inline
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 6:
        shift, x = shift + 1 / x, x + 1
    inverse = 1 / (x * x)
    return math.log(x) - 0.5 / x - inverse * (1 / 12 - inverse * (1 / 120 - inverse / 252)) - shift


@inline
def even_mean_psi(inside: int, places: int, psi: Array) -> float:
    """The mean of psi(inside + 1), ..., psi(inside + places), by psi(1) + ... + psi(n) = n psi(n + 1) - n."""
    last = psi[np.uint64(inside + places + 1)]
    return last - 1 + inside * (last - psi[np.uint64(inside + 1)]) / places


@helper
def mean_psi(inside: int, j: int, marked: int, tied: int, psi: Array, memo: Array) -> float:
    """The mean of psi(inside + J), J being the place of the j-th of `marked` among `tied` shuffled rows."""
    if inside == 0:
        return psi[j] + psi[tied + 1] - psi[marked + 1]
    slot = (inside * 31 + j * 7 + marked * 353 + tied * 101) % MEMO
    if (memo[slot, 0] == inside) & (memo[slot, 1] == j) & (memo[slot, 2] == marked) & (memo[slot, 3] == tied):
        return memo[slot, 4]
    place = j * (tied + 1.0) / (marked + 1)
    variance = place * (tied - marked) * (marked + 1 - j) / ((marked + 1.0) * (marked + 2))
    spread = variance / (inside + place) ** 2
    if spread <= 0.02 and tied - marked > 8:
        mean = _digamma(inside + place) - math.log1p(spread) / 2
    else:
        chance, mean, mass = 1.0, 0.0, 0.0
        for i in range(j):
            chance *= (marked - i) / (tied - i)
        for t in range(j, tied - marked + j + 1):
            mean, mass = mean + chance * psi[inside + t], mass + chance
            if mass > 1 - 1e-9:
                break
            chance *= t / (t - j + 1) * (tied - t - marked + j) / (tied - t)
    memo[slot, 0], memo[slot, 1], memo[slot, 2], memo[slot, 3], memo[slot, 4] = inside, j, marked, tied, mean
    return mean


@helper
def marginal_psi(
    inside: int, on: int, shared: int, corners: int, j: int, marked: int, psi: Array, memo: Array
) -> float:
    """KSG's psi(n + 1) in one margin, as its mean under jitter.

    The j-th of `marked` rows on the joint ball's boundary sets the radius. `on` rows lie on it in this margin,
    `shared` of them marked. `corners` lie on it in both margins, so they need two small jitters to come first.
    """
    if on == 0:
        return psi[inside + 1]
    if shared == marked and not corners:
        return mean_psi(inside, j, marked, on, psi, memo)
    free, sides = on - shared, marked - corners
    # The quantile of jitter at which the radius falls: (sides + 1) t + corners t^2 = j.
    t = 2 * j / (sides + 1 + math.sqrt((sides + 1.0) ** 2 + 4.0 * corners * j))
    earlier = (j - 1) / (sides + corners * t)
    early_corners, sets_radius = corners * t * earlier, 2 * corners * t / (sides + 2 * corners * t)
    late_corners = max(0.0, corners - early_corners - sets_radius)
    mean = inside + 1 + free * t + (shared - corners) * earlier
    mean += early_corners + sets_radius / 2 + late_corners * t / (1 + t)
    spread = free * t * (1 - t) * (marked + 1 + free) / ((marked + 2) * mean * mean)
    return _digamma(mean) - spread / 2
