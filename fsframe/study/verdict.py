"""A comparison in a sentence or two for each evaluator."""

import numpy as np
import pandas as pd
from scipy import stats

from fsframe.reporting.words import counted
from fsframe.study.outcome import Record
from fsframe.study.results import Results

_MEASURES = {
    "mean": "averaged over the numbers of picks",
    "kept_score": "of the columns that each method kept",
    "best": "at each method's best number of picks",
}


def verdicts(comparison: Results) -> list[tuple[str, str]]:
    """For each evaluator, which method leads, and how sure that is."""
    describe = _on_one_table if len(comparison.outcomes) == 1 else _over_tables
    scored = comparison.summary.dropna(subset=comparison.measure)
    return [describe(comparison, str(evaluator), rows) for evaluator, rows in scored.groupby("evaluator", sort=False)]


def _on_one_table(comparison: Results, evaluator: str, rows: pd.DataFrame) -> tuple[str, str]:
    measure = comparison.measure
    first, *others = rows.sort_values(measure, ascending=False, kind="stable").to_dict("records")
    name, kind = first["method"], "a held-out" if comparison.held_out else "an optimistic"
    what = f"{kind} {first['metric']} of {first[measure]:.3f}"
    if others:
        is_sure = _is_ahead(comparison, evaluator, name, others[0]["method"])
        head = _lead(first, others[0], measure, what, is_sure, f"{len(comparison.outcome().problem.folds)} splits")
    else:
        head = f"{name} has {what}."
    lines = [f"That is the score of the evaluator {evaluator}, {_MEASURES[measure]}."]
    if measure == "kept_score":
        lines.append(f"{name} keeps {first['kept']:.1f} columns on average.")
    else:
        lines.append(f"{name} peaks at {first['best']:.3f} with {counted(int(first['best_picks']), 'pick')}.")
    if not np.isnan(first["all_columns"]):
        lines.append(f"All {comparison.outcome().problem.table.n_columns:,} columns score {first['all_columns']:.3f}.")
    return head, " ".join(lines)


def _is_ahead(comparison: Results, evaluator: str, first: str, second: str) -> bool | None:
    """A paired t-test at 5%, with Nadeau and Bengio's allowance for splits that share their training rows."""
    frame, field = (
        (comparison.fits, "kept_score") if comparison.measure == "kept_score" else (comparison.scores, "score")
    )
    by_split = frame[frame["evaluator"] == evaluator].groupby(["method", "split"])[field].mean()
    gaps = (by_split[first] - by_split[second]).dropna()
    if not comparison.held_out or len(gaps) < 2:
        return None
    overlap = np.mean([len(test) / len(train) for train, test in comparison.outcome().problem.folds])
    return bool(gaps.mean() > stats.t.ppf(0.975, len(gaps) - 1) * gaps.std() * np.sqrt(1 / len(gaps) + overlap))


def _over_tables(comparison: Results, evaluator: str, rows: pd.DataFrame) -> tuple[str, str]:
    measure, overall = comparison.measure, comparison.overall[comparison.overall["evaluator"] == evaluator]
    metric, tables = " or ".join(rows["metric"].unique()), f"{len(comparison.outcomes)} tables"
    basis = f"That goes by the {metric} of the evaluator {evaluator} on {tables}, {_MEASURES[measure]}."
    if "rank" not in overall or overall["rank"].isna().all():
        first = overall.loc[overall[measure].idxmax()]
        return f"{first['method']} has a mean {metric} of {first[measure]:.3f}.", basis
    first, second = overall.sort_values("rank", kind="stable").to_dict("records")[:2]
    test = comparison.friedman.set_index("evaluator").loc[evaluator]
    is_sure = bool(test["p_value"] < 0.05 and second["rank"] - first["rank"] > test["critical_difference"])
    return _lead(first, second, "rank", f"a mean rank of {first['rank']:.2f} by {metric}", is_sure, tables), basis


def _lead(first: Record, second: Record, field: str, what: str, is_sure: bool | None, trials: str) -> str:
    """`is_sure` is None where the gap cannot be tested."""
    if abs(first[field] - second[field]) < 1e-12:
        return f"{first['method']} and {second['method']} tie for the lead, with {what}."
    rival = f"{second['method']} ({second[field]:.{2 if field == 'rank' else 3}f})"
    endings = {
        None: f"ahead of {rival}",
        True: f"ahead of {rival} by more than the luck of {trials}",
        False: f"but its gap to {rival} is within the luck of {trials}",
    }
    return f"{first['method']} leads with {what}, {endings[is_sure]}."
