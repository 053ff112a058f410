"""The tables that a comparison returns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import pandas as pd

from fsframe.base.errors import InputError, unknown
from fsframe.study.methods import Method
from fsframe.study.outcome import Outcome, Record
from fsframe.study.statistics import friedman

_KEYS = ["table", "method", "evaluator"]

NOT_HELD_OUT = (
    "Columns were selected on all rows, test rows included, so these scores are optimistic: "
    "they are not the accuracy to expect."
)


@attrs.frozen(eq=False, repr=False)
class Results:
    """Tidy pandas frames. docs/comparing.md describes their columns."""

    summary: pd.DataFrame
    curves: pd.DataFrame
    baseline: pd.DataFrame
    stability: pd.DataFrame
    frequency: pd.DataFrame
    overall: pd.DataFrame
    friedman: pd.DataFrame
    sweep: pd.DataFrame
    scores: pd.DataFrame
    fits: pd.DataFrame
    measure: str
    swept: str | None
    held_out: bool
    outcomes: Sequence[Outcome]

    @property
    def metric(self) -> str:
        """What the scores are, such as "ROC AUC". Where tables or evaluators differ in it, `summary` says how."""
        return " or ".join(self.summary["metric"].unique())

    def frames(self) -> dict[str, pd.DataFrame]:
        """Every frame that has rows, by name."""
        return {name: frame for name in FRAMES if len(frame := getattr(self, name))}

    def outcome(self, table: str | None = None) -> Outcome:
        """One table's rankings and scores. The first table is the default."""
        by_name = {outcome.problem.name: outcome for outcome in self.outcomes}
        if table is not None and table not in by_name:
            raise unknown("table", table, by_name)
        return self.outcomes[0] if table is None else by_name[table]

    def __repr__(self) -> str:
        text = self.summary.dropna(axis=1, how="all").to_string(index=False, float_format="{:.4f}".format)
        return text if self.held_out else f"{text}\n{NOT_HELD_OUT}"


FRAMES = [field.name for field in attrs.fields(Results) if field.type is pd.DataFrame]


def tabulate(outcomes: Sequence[Outcome], methods: Sequence[Method], held_out: bool, swept: str | None) -> Results:
    def frame(records: Callable[[Outcome], Iterable[Record]], *empty: str) -> pd.DataFrame:
        rows = [{"table": each.problem.name, **record} for each in outcomes for record in records(each)]
        return pd.DataFrame(rows, columns=None if rows else list(empty))

    scores, fits = frame(Outcome.score_records), frame(Outcome.fit_records)
    stability = frame(Outcome.stability_records)
    frequency = frame(Outcome.frequency_records, "table", "method", "column", "frequency", "place")
    curves = _spread(scores, [*_KEYS, "picks"], "score")
    baseline = _spread(fits[fits["method"] == methods[0].label], ["table", "evaluator"], "all_columns")
    without_baseline = [each.problem.name for each in outcomes if not each.problem.has_baseline]
    best = curves.groupby(["table", "evaluator"], sort=False)["score"].max().to_numpy()
    witness = baseline["score"].mask(baseline["table"].isin(without_baseline), best)
    for row in baseline[witness.isna()].itertuples():
        raise InputError(
            f"The score of {row.evaluator} is undefined on every split of {row.table}: each lacks a class "
            "or an event, or has too few rows. Use fewer folds or another scoring."
        )
    summary = _summary(curves, fits, stability, {o.problem.name: o.problem.table.n_columns for o in outcomes})
    metrics = {(each.problem.name, label): each.metric(label) for each in outcomes for label in each.evaluators}
    for each in (summary, baseline):
        keys = zip(each["table"], each["evaluator"], strict=True)
        each.insert(each.columns.tolist().index("evaluator") + 1, "metric", [metrics[key] for key in keys])
    own_counts = all(outcome.problem.counts is None for outcome in outcomes)
    measure = "kept_score" if own_counts else "mean" if held_out else "best"
    overall, tests = _over_tables(summary, measure)
    sweep = pd.DataFrame()
    if swept is not None:
        sweep = summary.copy()
        sweep.insert(2, "value", sweep["method"].map({each.label: each.value for each in methods}))
        sweep["method"] = sweep["method"].map({each.label: each.family for each in methods})
    frames = (summary, curves, baseline, stability, frequency, overall, tests, sweep, scores, fits)
    return Results(*frames, measure=measure, swept=swept, held_out=held_out, outcomes=outcomes)


def _spread(frame: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    return frame.groupby(keys, sort=False)[column].agg(score="mean", std="std").reset_index()


def _summary(curves: pd.DataFrame, fits: pd.DataFrame, stability: pd.DataFrame, widths: dict[str, int]) -> pd.DataFrame:
    # Rounded and sorted stably, so that the fewest picks win among equal scores.
    ordered = curves.dropna(subset="score").sort_values("score", key=lambda s: -s.round(12), kind="stable")
    best = ordered.drop_duplicates(_KEYS).rename(columns={"score": "best", "std": "best_std", "picks": "best_picks"})
    best["best_share"] = best["best_picks"] / best["table"].map(widths)
    kept = fits.groupby(_KEYS, sort=False).agg(
        kept=("kept", "mean"),
        kept_score=("kept_score", "mean"),
        kept_std=("kept_score", "std"),
        inner_score=("inner_score", "mean"),
        all_columns=("all_columns", "mean"),
        seconds=("seconds", "median"),
    )
    stable = stability.groupby(_KEYS[:2], sort=False)[["kuncheva", "nogueira"]].mean()
    # They differ only where Kuncheva's is undefined for some counts, and a mean of the rest would mislead.
    stable["kuncheva"] = stable["kuncheva"].where((stable["kuncheva"] - stable["nogueira"]).abs() < 1e-9)
    summary = curves.groupby(_KEYS, sort=False)["score"].mean().rename("mean").reset_index()
    summary = summary.merge(best[[*_KEYS, "best", "best_std", "best_picks", "best_share"]], "left", _KEYS)
    return summary.join(kept, on=_KEYS).join(stable, on=_KEYS[:2])


def _over_tables(summary: pd.DataFrame, measure: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Means over the tables with mean ranks, and a Friedman test per evaluator."""
    if summary["table"].nunique() < 2:
        return pd.DataFrame(), pd.DataFrame()
    overall = summary.drop(columns=["table", "metric"]).groupby(["evaluator", "method"], sort=False).mean()
    tests: list[dict[str, Any]] = []
    for evaluator, rows in summary.groupby("evaluator", sort=False):
        scores = rows.pivot(index="table", columns="method", values=measure).dropna(axis=1)
        if scores.shape[1] > 1:
            ranks, test = friedman(scores.to_numpy())
            overall.loc[[(evaluator, method) for method in scores.columns], "rank"] = ranks
            tests.append({"evaluator": evaluator, "tables": len(scores), "methods": len(ranks), **test})
    return overall.reset_index(), pd.DataFrame(tests)
