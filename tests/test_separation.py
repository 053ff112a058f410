import numpy as np
import pytest

from fsframe import Column
from fsframe.estimators.separation import Separation
from tests import reference, tables


def squares(column):
    values, is_text = column
    observed = max(1, (~np.isnan(values)).sum())
    apart = reference.column_distances(column, "rank") * len(values) / observed
    return np.minimum(12 * apart**2, 2 if is_text else 6 if observed < len(values) else 12)


def separation_by_row(columns, target):
    n, size = len(target[0]), len(columns)
    loss = squares(target) / (2 if target[1] else 1)
    closeness = -16 * np.log1p(sum(map(squares, columns)) / (1.6 * size * (n / 200) ** (-2 / (size + 4))))
    np.fill_diagonal(closeness, -np.inf)
    weights = np.exp(closeness - closeness.max(axis=1, keepdims=True))
    return 1 - (weights * loss).sum(axis=1) / weights.sum(axis=1) / (loss.sum() / n / (n - 1))


@pytest.mark.parametrize("seed", range(40))
def test_separation_follows_the_formula(seed):
    given, labels, rng = tables.problem(seed, most_columns=5 if seed % 4 else 60)
    target = tables.column("rounded", labels, rng) if seed % 2 else (labels * 1.0, True)
    candidate = tables.column(rng.choice(tables.KINDS), labels, rng)
    probe = Separation().probe(Column(*target))
    for column in given:
        probe = probe.extend(Column(*column))
    found = probe.information(Separation().encode(Column(*candidate).as_table()), np.array([0]))[0]
    assert found == pytest.approx(separation_by_row([*given, candidate], target).mean(), abs=1e-4)
