"""Repeated measures, time, several targets and survival, on simulated and real tables.

python -m benchmarks.designs DATA [patients] [shuffled] [new_groups] [walks] [later] [several] [hazards] [loss] [cost]
"""

import functools
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sksurv.linear_model.coxph import CoxPHOptimizer, CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from benchmarks.harness import THREADS, Report, duration, seconds, table
from benchmarks.practice import Split, load, pair
from fsframe import Selector
from fsframe.evaluators.concordance import concordance

SEEDS = range(20)
HAZARDS = {
    "linear": lambda X: X[:, :4] @ [0.5, 0.4, 0.3, 0.2],
    "not linear": lambda X: 0.4 * X[:, 0] + 0.4 * X[:, 1] ** 2 + 0.6 * np.sin(2 * X[:, 2]) + 0.8 * (abs(X[:, 3]) > 1),
}


def picks(X, y, count="auto", estimator="knn", **per_row):
    return Selector(estimator, n_features_to_select=count, n_jobs=THREADS).fit(X, y, **per_row).selected_.tolist()


def checked(report, label, value, form, least=-np.inf, most=np.inf):
    if not least <= value <= most:
        report.missed.append(
            f"{label}: {value:{form}}, but {f'at least {least:{form}}' if value < least else f'at most {most:{form}}'}"
        )
    return format(value, form)


def real(folder, name):
    """X, y, the groups or the time, and whether y is classes."""
    frame, about = load(folder, name)
    key = about["group"] or about["time"]
    X = frame.drop(columns=[*np.ravel(about["target"]), *filter(None, [key])])
    return X, frame[about["target"]], key and frame[key], about["task"] in ("classification", "multilabel")


def patients(report, folder):
    report.section(
        "80 patients with 15 visits, 20 constants each, and two markers",
        "estimator",
        "markers first",
        'others under "auto"',
    )
    for estimator in ("knn", "histogram", "neighborhood", "predictive"):
        are_first, others = [], []
        for rng in map(np.random.default_rng, SEEDS):
            groups = np.arange(80).repeat(15)
            y = groups % 2
            X = np.column_stack([y[:, None] + rng.normal(size=(1200, 2)), rng.normal(size=(80, 20))[groups]])
            are_first.append(set(picks(X, y, 2, estimator, groups=groups)) == {0, 1})
            others.append(len(set(picks(X, y, "auto", estimator, groups=groups)) - {0, 1}))
        first = checked(report, f"markers first under {estimator}", np.mean(are_first), ".0%", least=1)
        report.row(estimator, first, checked(report, f"others under {estimator}", np.mean(others), ".2f", most=0.99))


def shuffled(report, folder):
    report.section('"Nothing was informative", of 10 shuffles by group', "table", "with groups", "without")
    for name in ("mice_protein", "parkinsons_telemonitoring"):
        (X, y, groups, _), counts = real(folder, name), np.zeros(2, int)
        members = list(y.groupby(groups).indices.values())
        for rng in map(np.random.default_rng, range(10)):
            donors = np.empty(len(y), int)
            for own, other in zip(members, rng.permutation(len(members)), strict=True):
                donors[own] = rng.choice(members[other], len(own))
            fits = (Selector(n_jobs=THREADS).fit(X, y.to_numpy()[donors], groups=each) for each in (groups, None))
            counts += ["nothing was informative" in each.stop_reason_ for each in fits]
        report.row(name, checked(report, f"shuffles of {name}", counts[0], "d", least=9), counts[1])


def with_and_without(report, folder, title, argument, names, folds):
    report.section(
        f"{title}: LightGBM, linear", "table", "count", f"with `{argument}`", "kept", "without", "kept", "all columns"
    )
    for name in names:
        X, y, key, is_classes = real(folder, name)
        splits = [(Split(X, y, is_classes, *fold), {argument: key.iloc[fold[0]]}) for fold in folds(X, key)]
        everything = pair(np.mean([split.score(range(X.shape[1])) for split, _ in splits], axis=0))
        for count in ("auto", 5):
            cells = []
            for is_given in (True, False):
                kept = [picks(split.X, split.y, count, **(own if is_given else {})) for split, own in splits]
                scores = [split.score(own) for (split, _), own in zip(splits, kept, strict=True)]
                cells += [pair(np.mean(scores, axis=0)), f"{np.mean(list(map(len, kept))):.1f}"]
            report.row(name, count, *cells, everything)


def new_groups(report, folder):
    names, cv = ("mice_protein", "parkinsons_telemonitoring"), GroupKFold(5, shuffle=True, random_state=0)
    with_and_without(report, folder, "Score on new groups", "groups", names, lambda X, key: cv.split(X, groups=key))


def later(report, folder):
    def last_fifth(X, key):
        return [np.split(np.argsort(key.to_numpy(), kind="stable"), [len(X) * 4 // 5])]

    with_and_without(report, folder, "Score on the last fifth", "time", ("chicago", "hotel_rates"), last_fifth)


def walks(report, folder):
    report.section("One real column among 15 random walks, 1,000 rows", "`time`", "real one kept", "walks kept")
    for is_given in (True, False):
        kept = []
        for rng in map(np.random.default_rng, SEEDS):
            X = np.column_stack([rng.normal(size=1000), rng.normal(size=(1000, 15)).cumsum(axis=0)])
            y, order = X[:, 0] + rng.normal(size=1000).cumsum() / 5 + rng.normal(size=1000) / 2, rng.permutation(1000)
            kept.append(set(picks(X[order], y[order], time=order if is_given else None)))
        found, others = np.mean([0 in each for each in kept]), np.mean([len(each - {0}) for each in kept])
        others = checked(report, "walks kept with time", others, ".2f", most=1 if is_given else np.inf)
        report.row("given" if is_given else "not given", f"{found:.0%}", others)


def several(report, folder):
    report.section(
        "Mean score of the targets: LightGBM, linear", "table", "picks per target", "size", "together", "union"
    )
    for name in ("emotions", "atp1d"):
        X, Y, _, is_classes = real(folder, name)
        folds, leads = list(KFold(5, shuffle=True, random_state=0).split(X)), []
        for count in (1, 2, 4):
            scores, sizes = [], []
            for train, test in folds:
                splits = [Split(X, Y[target], is_classes, train, test) for target in Y]
                union = {column for split in splits for column in picks(split.X, split.y, count)}
                together = picks(X.iloc[train], Y.iloc[train], len(union))
                scores.append([np.mean([split.score(own) for split in splits], axis=0) for own in (together, union)])
                sizes.append(len(union))
            report.row(name, count, f"{np.mean(sizes):.1f}", *map(pair, means := np.mean(scores, axis=0)))
            leads.append(means[0] - means[1])
        report.row(f"**{name}**", "lead", "", checked(report, f"lead on {name}", np.mean(leads), "+.2f", least=0), "")


def censored(rng, hazard, rows, columns):
    """Columns 0 to 3 drive the hazard, and column 4 only the censoring."""
    X = rng.normal(size=(rows, columns))
    risk = hazard(X)
    lasts, leaves = rng.exponential(np.exp(risk.mean() - risk)), rng.exponential(np.exp(0.5 + X[:, 4]))
    return X, Surv.from_arrays(lasts < leaves, np.minimum(lasts, leaves))


def cox_score_tests(X, y):
    """Each column's chi-square, for times without ties."""
    order = np.argsort(-y["time"])
    X, events, at_risk = X[order], y["event"][order], np.arange(1, len(X) + 1)[:, None]
    means = X.cumsum(axis=0) / at_risk
    return (X - means)[events].sum(axis=0) ** 2 / ((X**2).cumsum(axis=0) / at_risk - means**2)[events].sum(axis=0)


def hazards(report, folder):
    report.section(
        "True columns among the first four, of 100",
        "hazard",
        "rows",
        "ours",
        "Cox score tests",
        'censoring kept by "auto"',
    )
    for name, hazard in HAZARDS.items():
        for rows in (300, 1000, 3000):
            found = []
            for X, y in (censored(np.random.default_rng(seed), hazard, rows, 100) for seed in SEEDS):
                orders = np.array([picks(X, y, 4), np.argsort(-cox_score_tests(X, y))[:4]])
                found.append([*(orders < 4).mean(axis=1), 4 in picks(X, y)])
            ours, theirs, censoring = np.mean(found, axis=0)
            ours = checked(report, f"{name} hazard, {rows} rows", ours, ".0%", least=theirs)
            report.row(name, rows, ours, f"{theirs:.0%}", f"{censoring:.0%}")


def loss(report, folder):
    report.section(
        "Held-out partial log likelihood saved per row, and concordance, against scikit-survival",
        *("times", "columns", "our information", "theirs", "our concordance", "theirs"),
    )
    X, exact = censored(np.random.default_rng(0), lambda X: 2 * HAZARDS["linear"](X), 5000, 5)
    tied = Surv.from_arrays(exact["event"], np.ceil(exact["time"] * 10))
    for name, y in (("distinct", exact), ("tied", tied)):
        for width in (1, 4):
            risks = cross_val_predict(CoxPHSurvivalAnalysis(), X[:, :width], y, cv=KFold(5))
            cox = CoxPHOptimizer(risks[:, None], y["event"], y["time"], np.zeros(1), "breslow")
            theirs = cox.nlog_likelihood(np.zeros(1)) - cox.nlog_likelihood(np.ones(1))
            ours = Selector(n_features_to_select=width).fit(X[:, :width], y).trace_[-1].information
            ours = checked(report, f"information of {width}, {name}", ours, ".4f", 0.95 * theirs, 1.05 * theirs)
            index = concordance_index_censored(y["event"], y["time"], risks)[0]
            own = checked(
                report,
                "concordance",
                concordance(risks, y["time"], y["event"], None),
                ".6f",
                index - 1e-6,
                index + 1e-6,
            )
            report.row(name, width, ours, f"{theirs:.4f}", own, f"{index:.6f}")


def cost(report, folder):
    """Three targets may take three times as long again."""
    for rows, columns in ((2000, 100), (20_000, 200)):
        report.section(f"Time of 10 picks of {rows:,} x {columns}", "design", "time", "against a plain fit")
        (X, quantity), rng = table(rows, columns, classes=0), np.random.default_rng(1)
        y, lasts, leaves = quantity > 0, rng.exponential(np.exp(-quantity / 2)), rng.exponential(2, rows)
        blocks = {f"block {j}": range(j, j + 3) for j in range(0, 30, 3)}
        designs = {
            "groups": (y, {"groups": np.arange(rows) // 10}, {}),
            "time": (y, {"time": np.arange(rows)}, {}),
            "sample_weight": (y, {"sample_weight": rng.lognormal(size=rows)}, {}),
            "class_weight": (y, {}, {"class_weight": {True: 5}}),
            "column_groups": (y, {}, {"column_groups": blocks}),
            "survival": (Surv.from_arrays(lasts < leaves, np.minimum(lasts, leaves)), {}, {}),
            "three targets": (quantity[:, None] + rng.normal(size=(rows, 3)) > 0, {}, {}),
        }
        make = functools.partial(Selector, n_features_to_select=10, n_jobs=THREADS)
        report.row("none", duration(plain := seconds(functools.partial(make().fit, X, y))), "")
        for name, (target, per_row, settings) in designs.items():
            own = seconds(functools.partial(make(**settings).fit, X, target, **per_row))
            most = 2 * (target.shape[1] if target.ndim == 2 else 1)
            report.row(name, duration(own), report.ratio(f"{name}, {rows:,} rows", own / plain, most=most))


PARTS = [patients, shuffled, new_groups, walks, later, several, hazards, loss, cost]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    report, by_name = Report(), {part.__name__: part for part in PARTS}
    for part in sys.argv[2:] or by_name:
        by_name[part](report, Path(sys.argv[1]))
    report.finish()
