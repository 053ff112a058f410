"""What a comparison found on one table, as tidy records."""

import bisect
import collections
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from fsframe.evaluators.base import Evaluator
from fsframe.study.jobs import Picks, leading, subset
from fsframe.study.problems import Problem
from fsframe.study.statistics import stability

Record = dict[str, Any]


@attrs.frozen(eq=False)
class Outcome:
    """`rankings` has one per split for each method, or a single one that all splits share.

    `evaluators` are by label, as they score this table.
    """

    problem: Problem
    evaluators: dict[str, Evaluator]
    rankings: dict[str, list[Picks]] = attrs.Factory(dict)
    scores: dict[tuple[int, str], dict[Any, float]] = attrs.Factory(dict)

    def counts(self) -> list[int]:
        longest = (each["kept"] for rankings in self.rankings.values() for each in rankings)
        return self.problem.counts or list(range(1, max(1, *longest) + 1))

    def metric(self, evaluator: str) -> str:
        return self.evaluators[evaluator].metric(self.problem.target)

    def subsets(self, split: int) -> set[tuple[int, ...]]:
        """Every set of columns that needs a score. Methods that agree share it."""
        counts = [*self.counts(), None]
        found = (subset(self._ranking(method, split), count) for method in self.rankings for count in counts)
        return {each for each in [*found, self._everything()] if each is not None}

    def score_records(self) -> Iterator[Record]:
        counts = self.counts()
        for (split, evaluator), scores in self.scores.items():
            for method in self.rankings:
                for count in counts:
                    score = scores.get(subset(self._ranking(method, split), count), np.nan)
                    yield {
                        "method": method,
                        "evaluator": evaluator,
                        "split": split,
                        "picks": count,
                        "score": score,
                    }

    def fit_records(self) -> Iterator[Record]:
        for (split, evaluator), scores in self.scores.items():
            everything = scores.get(self._everything(), np.nan)
            for method in self.rankings:
                ranking = self._ranking(method, split)
                yield {
                    "method": method,
                    "evaluator": evaluator,
                    "split": split,
                    "kept": ranking["kept"],
                    "kept_score": scores.get(subset(ranking, None), np.nan),
                    "inner_score": np.nan if ranking["inner_score"] is None else ranking["inner_score"],
                    "all_columns": everything,
                    "seconds": ranking["seconds"],
                    "selected": [self.problem.table.names[j] for j in leading(ranking, ranking["kept"])],
                }

    def stability_records(self) -> Iterator[Record]:
        for method, rankings in self.rankings.items():
            for count in self.counts():
                subsets = [each for ranking in rankings if (each := subset(ranking, count)) is not None]
                kuncheva, nogueira = stability(subsets, self.problem.table.n_columns)
                yield {"method": method, "picks": count, "kuncheva": kuncheva, "nogueira": nogueira}

    def frequency_records(self) -> Iterator[Record]:
        table = self.problem.table
        for method, rankings in self.rankings.items():
            # A ranking of every column would say that each is always picked, so its better half counts.
            is_whole = all(len(leading(e, e["kept"])) == table.n_columns and not e["unordered"] for e in rankings)
            places = collections.defaultdict(list)
            for each in rankings:
                for position, column in enumerate(leading(each, (each["kept"] + 1) // 2 if is_whole else each["kept"])):
                    place = bisect.bisect(each["ends"], position) + 1
                    places[column].append(place if place > each["unordered"] else np.nan)
            for column, seen in sorted(places.items(), key=lambda item: (-len(item[1]), np.nansum(item[1]))):
                share = len(seen) / len(rankings)
                yield {
                    "method": method,
                    "column": table.names[column],
                    "frequency": share,
                    "place": np.mean(seen),
                }

    def _ranking(self, method: str, split: int) -> Picks:
        rankings = self.rankings[method]
        return rankings[split % len(rankings)]

    def _everything(self) -> tuple[int, ...] | None:
        return tuple(range(self.problem.table.n_columns)) if self.problem.has_baseline else None
