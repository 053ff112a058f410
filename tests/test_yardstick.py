import numpy as np
import pytest
from scipy import stats

from fsframe import Column
from fsframe.information.yardstick import significance
from fsframe.information.yardstick.measure import Separation
from tests import reference, tables


def squares(column):
    values, is_text = column
    observed = max(1, (~np.isnan(values)).sum())
    apart = reference.column_distances(column, "rank") * len(values) / observed
    return np.minimum(12 * apart**2, 2 if is_text else 6 if observed < len(values) else 12)


def separation_by_row(columns, target, size, spread, power):
    n = len(target[0])
    loss = squares(target) / (2 if target[1] else 1)
    closeness = -power * np.log1p(sum(map(squares, columns)) / (spread * size * (n / 200) ** (-2 / (size + 4))))
    np.fill_diagonal(closeness, -np.inf)
    weights = np.exp(closeness - closeness.max(axis=1, keepdims=True))
    return 1 - (weights * loss).sum(axis=1) / weights.sum(axis=1) / (loss.sum() / n / (n - 1))


@pytest.mark.parametrize("seed", range(40))
def test_separation_and_gains_follow_the_formula(seed):
    given, labels, rng = tables.problem(seed, most_columns=5 if seed % 4 else 60)
    target = tables.column("rounded", labels, rng) if seed % 2 else (labels * 1.0, True)
    candidate, size = tables.column(rng.choice(tables.KINDS), labels, rng), len(given)
    probe = Separation().probe(Column(*target))
    for column in given:
        probe = probe.extend(Column(*column))
    assert probe.set_information() == pytest.approx(separation_by_row(given, target, size, 0.64, 64).mean(), abs=1e-3)
    with_it, without = (separation_by_row(each, target, size + 1, 1.6, 16) for each in ([*given, candidate], given))
    gains = with_it - without
    found = probe.gain(Separation().encode(Column(*candidate).as_table()), np.array([0]))[0]
    if found:
        assert abs(found) == pytest.approx(gains.mean(), abs=1e-4)
        errors = gains.mean() / gains.std() * len(gains) ** 0.5
        assert errors > 3.49 if found > 0 else 1.49 < errors < 3.51
    else:
        assert gains.mean() < max(1.51 * gains.std() / len(gains) ** 0.5, 1.01 / len(gains) / probe.chance)


def test_scores_of_noise_are_about_standard_normal():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 300)), np.sort(rng.integers(0, 3, 300)) * 1.0
    for scores in (
        significance.trend_scores(stats.rankdata(X, axis=1), y, True),
        significance.trend_scores(stats.rankdata(X, axis=1), rng.normal(size=300), False),
        [significance.dependence_score(Column(x, False), Column(y, True)) for x in X],
    ):
        assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.15)


def test_real_columns_are_counted_by_benjamini_and_hochberg():
    scores = np.random.default_rng(0).normal(size=500) + np.repeat([3, 0], [60, 440])
    assert (
        significance.count_real(scores, 0.05) == (stats.false_discovery_control(stats.norm.sf(scores)) < 0.05).sum() > 0
    )
