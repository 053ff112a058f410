"""`compare`: rank on every training split, then score each distinct subset once."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from fsframe.base.errors import InputError
from fsframe.base.progress import progress_bar
from fsframe.fitting.config import COLUMN_SETTINGS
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
from fsframe.table import positions


def compare(
    X: Any,
    y: Any = None,
    methods: Any = ("ig", "mrmr", "jmi", "jmim", "mcjmi"),
    *,
    evaluators: Any = None,
    picks: Any = 20,
    cv: Any = 5,
    repeats: int = 1,
    groups: Any = None,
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
    X, y : a table and its target; or, for X alone, a mapping from names to (X, y) or (X, y, groups).
    methods : criterion names, configs, Selectors or scikit-learn selectors, in a list or by label.
    evaluators : names, mappings or scikit-learn models, likewise. By default "knn_nb"; "knn" for regression.
    picks : score 1 to this many picks; or a list of counts; "all"; or "auto" for each method's own count.
    cv : a number of folds, a test share, a scikit-learn splitter or a list of (train, test) rows.
    repeats : how many times the folds, or the test share, are drawn.
    groups : a label per row. Rows with the same label are never on both sides of a split.
    settings : a config that the methods given as names or configs start from.
    sweep : one setting and its values, such as {"delta": [0.1, 0.2]}.
    categorical, task : as for Selector. `categorical` and `picks` may be mappings by table name.
    held_out : False selects once on all rows, as some papers do. The scores are then optimistic.
    resume : a folder that keeps finished work, for a later call to continue from.
    n_jobs : worker processes. An active `distributed.Client` is used instead. Never changes a score.
    random_state : the seed of the splits and the models.
    verbose : show progress bars.
    """
    design = Design(picks, cv, repeats, categorical, task, held_out, random_state)
    cores = thread_count(Settings(n_jobs=n_jobs).n_jobs)
    resolved = as_methods(methods, settings or {}, sweep)
    problems = design.problems(X, y, groups)
    if evaluators is None:
        evaluators = "knn_nb" if all(problem.target.categorical for problem in problems) else "knn"
    study = _Study(design, resolved, as_evaluators(evaluators), Archive(resume), Workers(cores), verbose)
    study.check(problems)
    outcomes = [Outcome(problem) for problem in problems]
    study.rank(outcomes)
    study.score(outcomes)
    results = tabulate(outcomes, resolved, held_out, next(iter(sweep)) if sweep else None)
    return Comparison(**attrs.asdict(results, recurse=False))


@attrs.frozen
class _Study:
    design: Design
    methods: list[Method]
    evaluators: dict[str, Any]
    archive: Archive
    workers: Workers
    verbose: bool

    def check(self, problems: Sequence[Problem]) -> None:
        """Refuse what cannot work before hours go into what can."""
        ours = [method.how for method in self.methods if isinstance(method.how, Settings)]
        ours += [Settings(search={"name": "best_accuracy", "evaluator": e}) for e in self.evaluators.values()]
        for problem, settings in itertools.product(problems, ours):
            task = problem.target.task
            if settings.task not in ("auto", task):
                raise InputError(
                    f"A method has task={settings.task!r}, but {problem.name} is {task}. "
                    "Give the task to compare itself."
                )
            try:
                settings.check_needs(task)
                for name in COLUMN_SETTINGS:  # here, since a worker process gets names but no labels
                    positions(getattr(settings, name), problem.table.names, name)
            except InputError as error:
                raise InputError(f"{problem.name}: {error}") from None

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
                for label, evaluator in self.evaluators.items():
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
