"""`compare`: rank on every training split, then score each distinct subset once."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.base.progress import progress_bar
from fsframe.evaluators.base import Evaluator
from fsframe.fitting import config
from fsframe.fitting.fit import pick_range
from fsframe.fitting.settings import Settings
from fsframe.stores.threads import thread_count
from fsframe.study import jobs
from fsframe.study.archive import Archive
from fsframe.study.comparison import Comparison
from fsframe.study.methods import Method, as_evaluators, as_methods
from fsframe.study.outcome import Outcome
from fsframe.study.problems import Design, Problem
from fsframe.study.results import tabulate
from fsframe.study.workers import Job, Workers

_SURVIVAL_NEIGHBOURS = 25  # many rows have no event, so three would hardly show a risk


def compare(
    X: Any,
    y: Any = None,
    methods: Any = ("ig", "mrmr", "jmi", "jmim", "mcjmi_paper", "mcjmi"),
    *,
    evaluators: Any = None,
    scoring: Any = None,
    picks: Any = 20,
    cv: Any = 5,
    repeats: int = 1,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Any] | None = None,
    categorical: Any = None,
    task: Any = "auto",
    held_out: bool = True,
    resume: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    verbose: bool = False,
) -> Comparison:
    """Compare selectors on held-out rows. Each is refitted in every training split, and all share the splits.

    Parameters
    ----------
    X, y : a table and any target that `Selector.fit` takes; or, for X alone, a mapping from names to (X, y),
        (X, y, groups) or (X, y, {"time": ..., "sample_weight": ...}).
    methods : criterion names, configs, Selectors or scikit-learn selectors, in a list or by label.
    evaluators : names, mappings or scikit-learn models, likewise. By default "knn_nb" for classes, else "knn".
    scoring : a scikit-learn scorer or its name, for all evaluators. By default ROC AUC, R squared or concordance.
    picks : score 1 to this many picks; or a list of counts; "all"; or "auto" for each method's own count.
    cv : a number of folds, a test share, a scikit-learn splitter or a list of (train, test) rows.
    repeats : how many times the folds, or the test share, are drawn.
    groups, time, sample_weight : as for `Selector.fit`. The splits follow the first two, and scores are weighted.
    settings : a config that the methods given as names or configs start from. Its `class_weight` also weighs scores.
    sweep : one setting and its values, such as {"delta": [0.1, 0.2]}.
    categorical, task : as for Selector. `categorical` and `picks` may be mappings by table name.
    held_out : False selects once on all rows, as some papers do. The scores are then optimistic.
    resume : a folder that keeps finished work, for a later call to continue from.
    n_jobs : worker processes. An active `distributed.Client` is used instead. Never changes a score.
    random_state : the seed of the splits and the models.
    verbose : show progress bars.
    """
    shared = config.load({"class_weight": (settings or {}).get("class_weight")})
    design = Design(picks, cv, repeats, categorical, shared.class_weight, task, held_out, random_state)
    cores = thread_count(Settings(n_jobs=n_jobs).n_jobs)
    resolved = as_methods(methods, settings or {}, sweep)
    problems = design.problems(X, y, {"groups": groups, "time": time, "sample_weight": sample_weight})
    judges = as_evaluators(_default_evaluator(problems) if evaluators is None else evaluators)
    if scoring is not None:
        judges = {label: attrs.evolve(each, scoring=scoring) for label, each in judges.items()}
    for problem in problems:
        _check(problem, resolved, judges.values())
    study = _Study(design, resolved, Archive(resume), Workers(cores), verbose)
    outcomes = [Outcome(p, {label: e.for_folds(p.target, p.folds) for label, e in judges.items()}) for p in problems]
    study.rank(outcomes)
    study.score(outcomes)
    results = tabulate(outcomes, resolved, held_out, next(iter(sweep)) if sweep else None)
    return Comparison(**attrs.asdict(results, recurse=False))


def _default_evaluator(problems: Sequence[Problem]) -> Any:
    tasks = {part.task for problem in problems for part in problem.target.parts}
    if "survival" in tasks:
        return {"name": "knn", "k": _SURVIVAL_NEIGHBOURS}
    return "knn_nb" if tasks == {"classification"} else "knn"


def _check(problem: Problem, methods: Sequence[Method], evaluators: Iterable[Evaluator]) -> None:
    """Refuse what cannot work before hours go into what can."""
    target = problem.target
    try:
        for evaluator in evaluators:
            Settings(search={"name": "best_accuracy", "evaluator": evaluator}).check_target(target)
        for method in methods:
            if not isinstance(settings := method.how, Settings):
                if target.task not in ("classification", "regression"):
                    raise InputError(f"{method.label} takes one target of classes or a quantity, not {target.task}.")
                continue
            if any(settings.task not in ("auto", part.task) for part in target.parts):
                raise InputError(
                    f"A method has task={settings.task!r}, but the task is {target.task}. "
                    "Give the task to compare itself."
                )
            settings.check_target(target)
            settings.check_weights(problem.rows.weights is not None)
            problem.rows.with_class_weight(settings.class_weight)
            pick_range(settings, problem.table, problem.rows)  # here, since a worker process gets names but no labels
    except InputError as error:
        raise InputError(f"{problem.name}: {error}") from None


@attrs.frozen
class _Study:
    design: Design
    methods: list[Method]
    archive: Archive
    workers: Workers
    verbose: bool

    def rank(self, outcomes: Sequence[Outcome]) -> None:
        seed, pending, places = self.design.random_state, [], []
        for outcome, method in itertools.product(outcomes, self.methods):
            problem = outcome.problem
            splits = range(len(problem.folds)) if self.design.held_out else [None]
            how = attrs.evolve(method.how, n_jobs=1, verbose=False) if isinstance(method.how, Settings) else method.how
            longest = problem.counts and problem.counts[-1]
            keys = [self.archive.key(problem, split, "rank", how, longest, seed) for split in splits]
            rankings = outcome.rankings[method.label] = [self.archive.load(key) for key in keys]
            for slot, split in enumerate(splits):
                if rankings[slot] is None:
                    pending.append((problem, split, method, seed))
                    places.append((rankings, slot, keys[slot]))
        for position, ranking in self._run(jobs.rank, pending, "selecting"):
            rankings, slot, key = places[position]
            rankings[slot] = ranking
            self.archive.save(key, ranking)

    def score(self, outcomes: Sequence[Outcome]) -> None:
        seed, pending, places = self.design.random_state, [], []
        for outcome in outcomes:
            for split in range(len(outcome.problem.folds)):
                subsets, wanted, place = outcome.subsets(split), [], []
                for label, evaluator in outcome.evaluators.items():
                    key = self.archive.key(outcome.problem, split, "score", evaluator, seed)
                    known = {tuple(columns): value for columns, value in self.archive.load(key) or ()}
                    outcome.scores[split, label] = known
                    if missing := sorted(subsets - known.keys()):
                        wanted.append((evaluator, missing))
                        place.append((key, known, missing))
                if wanted:
                    pending.append((outcome.problem, split, wanted, seed))
                    places.append(place)
        for position, results in self._run(jobs.score, pending, "scoring"):
            for (key, known, missing), values in zip(places[position], results, strict=True):
                known.update(zip(missing, values, strict=True))
                self.archive.save(key, list(known.items()))

    def _run(self, function: Callable[..., Any], pending: Sequence[Job], what: str) -> Iterator[tuple[int, Any]]:
        with progress_bar(len(pending), what, self.verbose and bool(pending)) as progress:
            for result in self.workers.run(function, pending):
                yield result
                progress.update()
