"""Slow, obvious versions of the estimators, straight from their definitions. Columns are (values, is_text)."""

import functools
import math

import numpy as np
from scipy.special import digamma
from scipy.stats import hypergeom, rankdata


def rescale(values, scale):
    seen = ~np.isnan(values)
    out = np.full(len(values), np.nan)
    if seen.any():
        v = values[seen]
        spread = {"rank": len(values), "minmax": np.ptp(v), "std": v.std()}[scale]
        out[seen] = (rankdata(v) if scale == "rank" else v - v.min()) / (spread or 1)
    return out


def column_distances(column, scale):
    values, is_text = column
    gaps = np.isnan(values)
    v = values if is_text else rescale(values, scale)
    apart = np.abs(v[:, None] - v)
    if is_text:
        apart = np.where(apart > 0, np.inf, 0.0)
    return np.where(gaps[:, None] | gaps, np.where(gaps[:, None] & gaps, 0.0, np.inf), apart)


def distances(columns, scale, norm=np.inf):
    return np.linalg.norm([column_distances(c, scale) for c in columns], ord=norm, axis=0).round(11)


def labels_of(columns):
    filled = np.column_stack([np.nan_to_num(values, nan=-9e99) for values, _ in columns])
    return np.unique(filled, axis=0, return_inverse=True)[1].ravel()


@functools.cache
def mean_psi(inside, j, marked, tied):
    places = range(j, tied - marked + j + 1)
    chances = [math.comb(t - 1, j - 1) * math.comb(tied - t, marked - j) / math.comb(tied, marked) for t in places]
    return float(np.dot(chances, digamma(inside + np.array(places))))


def ross(columns, labels, k=3, scale="rank"):
    apart = distances(columns, scale)
    kept = np.flatnonzero(np.bincount(labels)[labels] > 1)
    terms = []
    for i in kept:
        others = kept[kept != i]
        d, same = apart[i, others], labels[others] == labels[i]
        own_k = min(k, same.sum())
        radius = np.sort(d[same])[own_k - 1]
        counts = (
            (d < radius).sum(),
            own_k - (d[same] < radius).sum(),
            (d[same] == radius).sum(),
            (d == radius).sum(),
        )
        terms.append(digamma(own_k) - digamma(same.sum() + 1) - mean_psi(*map(int, counts)))
    return digamma(len(kept)) + np.mean(terms) if terms else 0.0


def ksg(columns, target, k=3, scale="rank", repeats=1):
    """The mean of KSG's first estimate over tiny jitters. A row alone in its categories adds zero."""
    rng, n = np.random.default_rng(0), len(target[0])

    def jittered(column):
        if column[1]:
            return column_distances(column, scale)
        v = np.nan_to_num(rescale(column[0], scale)) + rng.normal(size=n) * 1e-9
        return np.where(np.isinf(column_distances(column, scale)), np.inf, np.abs(v[:, None] - v))

    estimates = []
    for _ in range(repeats):
        dx, dy = np.max([jittered(c) for c in columns], axis=0), jittered(target)
        joint = np.sort(np.maximum(dx, dy), axis=1)
        own_k = np.minimum(k, np.isfinite(joint).sum(axis=1) - 1)
        radius, has = joint[np.arange(n), own_k][:, None], own_k > 0
        nx, ny = (dx < radius).sum(axis=1)[has], (dy < radius).sum(axis=1)[has]
        estimates.append((digamma(n) + digamma(own_k[has]) - digamma(nx) - digamma(ny)).sum() / n)
    return np.mean(estimates)


@functools.cache
def chance_level(n, class_size, m):
    a = np.arange(1, m + 1)
    return float(np.dot(hypergeom.pmf(a - 1, n - 1, class_size - 1, m - 1), np.log(a / m)))


def from_neighborhoods(near, same, correction):
    """mean[log(a / m) - g] from two boolean rows-by-rows matrices."""
    n, m, a, sizes = len(near), near.sum(axis=1), (near & same).sum(axis=1), same.sum(axis=1)
    g = [chance_level(n, int(c), int(b)) for c, b in zip(sizes, m, strict=True)] if correction else np.log(sizes / n)
    return float(np.mean(np.log(a / m) - g))


def same_cell(columns):
    labels = labels_of(columns)
    return labels[:, None] == labels


def ball(columns, delta=0.15, norm=2, scale="rank"):
    return distances(columns, scale, norm) <= delta + 1e-10


def entropy(near):
    return float(-np.mean(np.log(near.mean(axis=1))))
