"""The one test of "could this gain be luck?", and the one measure of what a pick added."""

import collections
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.estimators.base import TARGET
from fsframe.information.coverage import Coverage
from fsframe.information.interactions import Interaction, Scanner
from fsframe.information.questions import Information
from fsframe.information.ties import best

# The chance that the best of all columns passes by luck. Each real column found raises it by as much again, which
# holds the expected share of false ones among them to the same level (Benjamini and Hochberg).
FALSE_ALARMS = 0.005

# The false discovery rate at which columns are counted as real, only to set that level for the others. Gene tables
# have hundreds that are each too faint to be sure of. On noise the count is nearly always 0 or 1.
_LIKELY_REAL = 0.2

# A pick is chosen for doing well on these very rows. Unless it is sure to add something, this much of its gain,
# in nats over all rows, is put down to that. It is the price of a parameter in Akaike's criterion.
CHOICE = 1.0

_OF_INTERACTIONS = 0.3  # pairs get this share of FALSE_ALARMS more, and so do triples
_NOMINEES = 8  # sets that are tested after a scan
_MOST_COMPARED = 200  # picks among which a column's closest is sought
_AT_ONCE = 16  # of them are copied out at a time, which bounds the memory

DEFAULT_JUDGE = "predictive"


def checked_judge(spec: Any) -> Any:
    """An attrs converter for a setting that names a judge."""
    if "losses" not in (estimator := registry.build("estimator", spec)).provides:
        raise InputError(
            f"The estimator {estimator.name!r} cannot be a judge, because it does not provide a loss per row "
            f'("losses"), as {DEFAULT_JUDGE!r} does.'
        )
    return registry.resolved("estimator", estimator)


class Added(NamedTuple):
    """What a pick added to those before it, in nats on held-out rows, and the information with it."""

    gain: float
    gain_se: float
    information: float


class Judge:
    """Asks an estimator that provides "losses". A surprise is -log p. `given` are picks, and `f` candidates."""

    def __init__(self, info: Information, estimator: Any = None) -> None:
        estimator = registry.build("estimator", estimator or DEFAULT_JUDGE)
        self._info, self._n_columns = info.through(estimator), len(info.candidates)
        self.has_tests = "tests" in estimator.provides
        self.coverage = Coverage.of(info.view.n_rows, self._n_columns)
        self.has_interactions = "interactions" in estimator.provides
        answers = self._answers = self._info.answers
        self._rows = self._info.view.ordered_rows
        self._losses = functools.lru_cache(2)(lambda columns: answers.about_rows("losses", (TARGET, *columns)))

    def information(self, columns: Sequence[int]) -> float:
        """What a set saves of the held-out loss."""
        if self.has_tests or not len(columns):
            return self._info.of_set(columns)
        return self._answers.once(("saved", *columns), lambda: self._change((), columns)[0])

    def added(self, picks: Sequence[int]) -> Added:
        """Of the last of these picks."""
        gain, error = self._answers.once(("added", *picks), lambda: self._change(picks[:-1], picks))
        return Added(gain, error, self.information(picks))

    def come_back_to(self, picks: Sequence[int]) -> None:
        """Say that these picks will be asked about after later ones, so that their models need not be fitted twice."""
        self._answers.pin((TARGET, *picks))

    def beats(self, columns: Sequence[int], others: Sequence[int]) -> bool:
        """Whether one set has clearly more held-out information than another."""
        needed = least_surprise(FALSE_ALARMS, 1, self._n_columns) / len(self._rows)
        return bool(self.information(columns) - self.information(others) > needed)

    def worth(self, picks: Sequence[int], is_sure: bool) -> float:
        """The gain of the last pick, as the "auto" count takes it.

        With few groups, or a drift, the held-out gain is mostly their noise. The test sees past that, so there a sure
        pick is worth at least what the test shows.
        """
        gain, n = self.added(picks).gain, len(self._rows)
        if not is_sure:
            return gain - CHOICE / n
        return max(gain, float(self.surprise(picks[-1], picks[:-1])) / n) if self._rows.are_related else gain

    def _change(self, before: Sequence[int], after: Sequence[int]) -> tuple[float, float]:
        return self._rows.mean(self._losses(tuple(before)) - self._losses(tuple(after)))

    def surprise(self, f: Any, given: Sequence[int]) -> np.ndarray:
        """An estimator without tests of its own gets a paired test of the losses, which refits for each f."""
        if self.has_tests:
            return self._info.ask("surprise", f, given)
        changes = [self.added([*given, each]) for each in np.ravel(f).tolist()]
        chances = [math.erfc(each.gain / (each.gain_se + 1e-300) / 2**0.5) / 2 for each in changes]
        return -np.log(np.maximum(chances, 1e-300)).reshape(np.shape(f))

    def surprise_alone(self, f: np.ndarray) -> np.ndarray:
        """Of any relation with the target, also one that does not help to predict it."""
        return self._info.ask("surprise_alone", f) if self.has_tests else self.surprise(f, [])

    def is_real(self, f: Any, given: Sequence[int], n_found: int) -> np.ndarray:
        """Whether each adds more than luck would, once `n_found` columns are known to be real."""
        return self.surprise(f, given) > least_surprise(FALSE_ALARMS, n_found + 1, self._n_columns)

    def is_real_alone(self, f: int) -> bool:
        """Whether a column is related to the target by itself. The more columns are, the less each must show."""
        surprise = float(self.surprise(f, []))
        if (is_sure := surprise > least_surprise(FALSE_ALARMS, 1, self._n_columns)) or not self.has_tests:
            return bool(is_sure)
        return bool(surprise > least_surprise(FALSE_ALARMS, 1, 1) and surprise > self.least_alone())

    def least_alone(self) -> float:
        """The surprise that makes a column real by itself."""

        def count_real() -> int:
            promising = self._promising(self._info.candidates, [], least_surprise(_LIKELY_REAL, 1, 1))
            return len(discoveries(self.surprise(promising, []), _LIKELY_REAL, self._n_columns))

        return least_surprise(FALSE_ALARMS, max(1, self._answers.once(("real alone",), count_real)), self._n_columns)

    def _promising(self, f: np.ndarray, given: Sequence[int], needed: float) -> np.ndarray:
        """Those that could reach a surprise, which is at most twice a glance's gain over all rows."""
        return f[2 * len(self._rows) * self.glance(f, given) > needed]

    def real_among(self, f: np.ndarray, given: Sequence[int], needed: float) -> np.ndarray:
        promising = self._promising(f, given, needed)
        return promising[self.surprise(promising, given) > needed]

    def gains_beside(self, f: np.ndarray, given: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """What each would gain by the test, and its standard error, which is that of half a chi-square."""
        n, gains = len(self._rows), self.glance(f, given)
        is_large = gains * n > np.log(self._n_columns)
        gains[is_large] = self.promise(f[is_large], given)
        return gains, np.sqrt(2 * n * gains + 0.5) / n

    def likeness(self, picks: Sequence[int], n_related: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each candidate, the other pick that it correlates with most, or -1, and that correlation's size.

        Third come the sizes of the correlations among the first `n_related` picks.
        """

        def correlations(some: np.ndarray) -> np.ndarray:
            lines = self._answers.store.share(self._answers.about_columns("lines", some))
            return self._answers.about_columns("correlations", self._info.candidates, lines)

        def compute() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            rising, everyone, first = np.sort(picks[:_MOST_COMPARED]), self._info.candidates, picks[:n_related]
            found = np.hstack([correlations(some) for some in np.array_split(rising, -(-len(rising) // _AT_ONCE))])
            among = np.minimum(found[np.ix_(np.searchsorted(everyone, first), np.searchsorted(rising, first))], 1)
            found[np.searchsorted(everyone, rising), np.arange(len(rising))] = 0
            closest = np.where(found.any(axis=1), rising[found.argmax(axis=1)], -1)
            return closest, np.minimum(found.max(axis=1), 1), among

        return self._answers.once(("likeness", n_related, *picks), compute)

    def pairs_among(self, picks: Sequence[int]) -> list[Interaction]:
        """The leading pairs of some picks that add more to their members than luck would, best first."""
        if not self.has_interactions or len(picks) < 2:
            return []

        def compute() -> list[tuple[Any, ...]]:
            scanner, needed = Scanner(self._info, []), least_surprise(FALSE_ALARMS, 1, math.comb(self._n_columns, 2))
            sets, rough = scanner.nominees(np.sort(picks), 2, _NOMINEES)
            tested = scanner.tested(sets[: int(np.sum(rough / 2 > needed))])
            return [tuple(each) for each in sorted(tested, key=lambda each: -each.surprise) if each.surprise > needed]

        return [Interaction(*each) for each in self._answers.once(("pairs among", *picks), compute)]

    def flat_and_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """Which candidates are constant, and which are text that differs in every row."""
        cells = self._info.ask("filled_cells", self._info.candidates)
        return cells == 1, (cells == len(self._rows)) & (cells > 2)

    def interaction(self, given: Sequence[int], order: int, least_gain: float = 0.0) -> Interaction | None:
        """The best set of columns that adds more to its parts and to the picks than the best of all would by luck.

        A scan's rough chi-square is about twice a set's surprise, so a set is tested only if that could lead.
        """
        among, once = self._paired, self._answers.once
        if not self.has_interactions or len(among) < order or (order == 3 and not self.coverage.has_triples):
            return None
        scanner = functools.cache(lambda: Scanner(self._info, given))

        def tested(own: tuple[int, ...]) -> tuple[Any, ...]:
            return tuple(scanner().tested([own])[0])

        sets, rough = once(("nominees", order, *given), lambda: scanner().nominees(among, order, _NOMINEES))
        needed = least_surprise(FALSE_ALARMS * _OF_INTERACTIONS, 1, math.comb(len(among), order))
        leader, needed = None, max(needed, least_gain * len(self._rows))
        for own, chi_square in zip(sets, rough, strict=True):
            if chi_square > needed * (1 if own == sets[0] else 2):
                found = Interaction(*once(("interplay", own, *given), functools.partial(tested, own)))
                leader, needed = (found, found.surprise) if found.surprise > needed else (leader, needed)
        return leader

    def surprise_in_pairs(self, rate: float) -> np.ndarray:
        """For each candidate, that of its best pair, allowing for its partners. 0 where it is far from `rate`."""
        among, everyone = self._paired, self._info.candidates
        surprises, partners = np.zeros(len(self._info.names)), math.log(max(1, len(among) - 1))
        if len(among) > 1:
            scanner, seen, wanted = Scanner(self._info, []), collections.Counter[int](), []
            for pair, rough in zip(*scanner.nominees(among, 2, 4 * len(among)), strict=True):
                if rough / 2 > partners - math.log(rate) and min(seen[j] for j in pair) < 2:  # each column's best two
                    seen.update(pair)
                    wanted.append(pair)
            for each in scanner.tested(wanted):
                surprises[list(each.columns)] = np.maximum(surprises[list(each.columns)], each.surprise - partners)
        return surprises[everyone]

    @functools.cached_property
    def _paired(self) -> np.ndarray:
        everyone = self._info.candidates
        if len(everyone := everyone[~self.flat_and_keys()[0]]) <= self.coverage.paired:
            return everyone
        return everyone[np.sort(best(self.glance(everyone, []), self.coverage.paired))]

    def pointed_to(self, candidates: np.ndarray, given: Sequence[int], count: int) -> np.ndarray:
        """The candidates that promise to explain most of what the picks leave, best first."""
        glances, size = self.glance(candidates, given), count
        if not self.has_tests:
            return candidates[best(glances, count)]
        while True:  # a glance overrates, so look closer until no other could lead
            ahead = best(glances, size + 1)
            promises = self.promise(candidates[ahead[:size]], given)
            if size >= len(candidates) or promises.max() >= glances[ahead[-1]]:
                return candidates[ahead[best(promises, count)]]
            size *= 4

    def with_leader_between(self, real: list[int], candidates: np.ndarray, given: Sequence[int]) -> list[int]:
        """Real columns, best first, and ahead of them one that tells more but shows only between groups or times.

        There the test has few observations, so its promise says nothing of how much a column would gain.
        """
        if not (self.has_tests and self._rows.are_related):
            return real
        glances = self._info.ask("glance_between", candidates, given)
        rival, needed = (
            int(candidates[best(glances, 1)[0]]),
            least_surprise(FALSE_ALARMS, len(given) + 1, self._n_columns),
        )
        if glances.max() * len(self._rows) < needed / 2 or real[:1] == [rival] or self.surprise(rival, given) <= needed:
            return real
        if real and self.information([*given, rival]) <= self.information([*given, real[0]]):
            return real
        return list(dict.fromkeys([rival, *real]))

    def promise(self, f: Any, given: Sequence[int]) -> np.ndarray:
        """Each gain by the test, with no model refitted."""
        return self._info.ask("promise", f, given)

    def glance(self, f: np.ndarray, given: Sequence[int]) -> np.ndarray:
        """A quick guess at each gain, which errs on the high side."""
        if self.has_tests:
            return self._info.ask("glance", f, given)
        return self._info.joint(f, given) - self._info.of_set(given)


def least_surprise(rate: float, rank: Any, n_tests: int) -> Any:
    """What the test with the `rank`-th largest surprise needs, under Benjamini and Hochberg's rule."""
    return np.log(n_tests / (rate * rank))


def discoveries(surprises: np.ndarray, rate: float, n_tests: int) -> np.ndarray:
    """Where the surprises that pass that rule are, largest first."""
    order = np.argsort(-surprises, kind="stable")
    passes = np.flatnonzero(surprises[order] >= least_surprise(rate, np.arange(1, len(order) + 1), n_tests))
    return order[: passes[-1] + 1 if len(passes) else 0]
