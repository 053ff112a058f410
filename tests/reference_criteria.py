"""Each criterion's formula, evaluated afresh for every candidate at every step."""

import functools

import numpy as np

from tests import reference, tables


class Formulas:
    def __init__(self, estimator, columns, target):
        self.columns, self.target, self.estimator = columns, target, estimator
        self.labels = target[0].astype(int)

    @functools.cache  # noqa: B019
    def info(self, *columns, about=None):
        target = self.target if about is None else self.columns[about]
        return tables.estimate(self.estimator, [self.columns[j] for j in columns], target) if columns else 0.0

    def pair(self, f, s):
        return max(self.info(s, f), self.info(f), self.info(s))

    def loss(self, f, s):
        return self.info(f) - (self.pair(f, s) - self.info(s))

    def entropy(self, *columns, target=False):
        """Only for categorical columns."""
        return reference.entropy(reference.same_cell([self.columns[j] for j in columns] + [self.target] * target))

    def score(self, name, f, S, rivals):
        own, shared = self.info(f), lambda g: np.mean([self.info(g, about=s) for s in S])
        if not S or name == "ig":
            return own
        return {
            "mrmr": lambda: own - shared(f),
            "mifs": lambda: own - 0.5 * len(S) * shared(f),
            "jmi": lambda: sum(self.pair(f, s) for s in S),
            "jmim": lambda: min(self.pair(f, s) for s in S),
            "phi_d": lambda: self.info(*S, f) - self.info(*S),
            "cmim": lambda: min(own, *(own - self.loss(f, s) for s in S)),
            "cife": lambda: own - sum(self.loss(f, s) for s in S),
            "icap": lambda: own - sum(max(0, self.loss(f, s)) for s in S),
            "disr": lambda: sum(self.pair(f, s) / self.entropy(f, s, target=True) for s in S),
            "njmim": lambda: min(self.pair(f, s) / self.entropy(f, s, target=True) for s in S),
            "nmifs": lambda: own - np.mean([self.info(f, about=s) / min(self.entropy(f), self.entropy(s)) for s in S]),
            "mifs_nd": lambda: (
                sum(own > self.info(g) + 1e-10 for g in rivals) - sum(shared(f) > shared(g) + 1e-10 for g in rivals)
            ),
        }[name]()

    def best(self, candidates, score):
        return sorted(candidates, key=lambda f: (-round(score(f), 9), -round(self.info(f), 9), f))

    def greedy(self, score, count, include=()):
        """Picks and scores, for score(f, picks, rivals)."""
        picks, scores = list(include), []
        while len(picks) < count:
            rivals = [f for f in range(len(self.columns)) if f not in picks]
            winner = self.best(rivals, lambda f, rivals=rivals: score(f, picks, rivals))[0]
            scores.append(score(winner, picks, rivals))
            picks.append(winner)
        return picks, scores

    def mcjmi(self, count, max_similar, tolerance, gain):
        picks = self.best(range(len(self.columns)), self.info)[:1]
        while len(picks) < count:
            jmim = {f: self.score("jmim", f, picks, ()) for f in range(len(self.columns)) if f not in picks}
            top = max(jmim.values())
            similar = [f for f in self.best(jmim, jmim.get)[:max_similar] if jmim[f] >= top - tolerance * abs(top)]
            picks.append(self.best(similar, lambda f: gain(f, picks))[0])
        return picks

    def numbers(self, j):
        """Scaled to [0, 1], text one-hot, and gaps as zero beside a marker."""
        values, is_text = self.columns[j]
        if is_text:
            return np.eye(len(values))[reference.labels_of([self.columns[j]])]
        return np.column_stack([np.nan_to_num(reference.rescale(values, "minmax")), np.isnan(values)])

    def lw(self, f, S, _=None, share=1.0):
        X, classes = np.hstack([self.numbers(j) for j in [*S, f]]), range(self.labels.max() + 1)
        v = [X[self.labels == c].mean(axis=0) for c in classes]
        spreads = [np.sort(np.linalg.norm(X[self.labels == c] - v[c], axis=1))[::-1] for c in classes]
        r = [d[: int(np.ceil(share * len(d)))].mean() for d in spreads]
        return np.mean([min(np.linalg.norm(v[i] - v[j]) - r[i] - r[j] for j in classes if j != i) for i in classes])

    def dependency(self, f, S, _=None, weights=None):
        weights = np.ones(len(self.columns)) if weights is None else weights
        apart = [reference.column_distances(self.columns[j], "minmax") * weights[j] for j in [*S, f]]
        near = np.linalg.norm(apart, axis=0) <= 0.15 + 1e-10
        return np.mean(~(near & (self.labels[:, None] != self.labels)).any(axis=1))

    def weighted_dependency(self, f, S, _=None):
        """Only for numbers without gaps."""
        X = np.column_stack([reference.rescale(values, "minmax") for values, _ in self.columns])
        w = np.abs(np.linalg.pinv(X) @ (self.labels + 1))
        return self.dependency(f, S, weights=w / w.mean())

    def self_information(self, f, S, _=None):
        R = 1 - np.minimum(1, reference.distances([self.columns[j] for j in [*S, f]], "minmax"))
        total = 0.0
        for c in range(self.labels.max() + 1):
            alpha = (1 - R[:, self.labels != c]).min(axis=1).sum() / R[:, self.labels == c].max(axis=1).sum()
            alpha = max(alpha, 1e-12)
            total += (1 - alpha) * np.log(alpha)
        return total
