"""The "auto" count: keep the real picks, as far as they raise the held-out information."""

import numpy as np

from fsframe.search.walk import Walk

MOST_PICKS = 200
# Each of these may be halved or doubled while the benchmarks' mean scores move by under 0.2 points.
NEAR_PEAK = 0.002  # the share of the information that may be left out
_NOISE_RUN = 4
_PATIENCE = 10


def auto_count(walk: Walk) -> tuple[list[int], str]:
    """Walk on until the picks are noise, or add no more. Returns the columns to keep, and why it stopped."""
    kept, why = real_picks(walk)
    return (kept, why) if why else (walk.picks[: max(1, walk.forced)], walk.found_nothing())


def real_picks(walk: Walk) -> tuple[list[int], str | None]:
    """The same, but with no column and no reason where nothing is real."""
    judge, real = walk.judge, list[int]()
    curve, last_real, size, flat_from = [0.0], 0, 0, 0
    while True:
        if size == len(walk.steps) and not (walk.advance(reluctant=not size) or walk.take_near_copy()):
            why = "no column was left to try" if flat_from == size else "further columns added no information"
            break
        *given, pick = picks = walk.picks[: (size := size + 1)]
        step = walk.steps[size - 1]
        is_sure = bool(step.together or judge.is_real(pick, given, len(real)))
        trusted = [each for place, each in enumerate(given) if each in real or place < walk.forced]
        if is_sure and not step.together and trusted != given and not judge.is_real(pick, trusted, len(real)):
            # It needs a pick that looked like noise, as in XOR. Or it only mends the harm that such a pick did.
            is_sure = judge.beats(picks, trusted)
            real += given[last_real:] if is_sure else []
        if is_sure or judge.is_real_alone(pick):
            real.append(pick)
            last_real = size
        worth = judge.worth(picks, is_sure) if last_real == size else 0
        curve.append(max(curve[-1] + worth, max(curve) + (step.interaction or -np.inf)))
        flat_from = next(i for i, value in enumerate(curve) if value >= (1 - NEAR_PEAK) * max(curve))
        if flat_from == size == len(real):
            judge.come_back_to(picks)
        if size >= max(last_real, walk.forced) + _NOISE_RUN:
            why = "further columns were no better than noise"
            break
        if size >= max(flat_from, walk.forced) + max(_PATIENCE, flat_from // 2):
            why = "further columns added no information"
            break
        if size >= max(MOST_PICKS, walk.forced):
            why = f'"auto" tries at most {MOST_PICKS} picks'
            break
    if not real:
        return [], None
    while 0 < flat_from < size and walk.steps[flat_from - 1].together and not walk.steps[flat_from - 1].interaction:
        flat_from += 1  # a set that entered together stays together
    kept = [pick for pick in walk.picks[:flat_from] if pick in real]
    return kept or ([] if walk.forced else real[:1]), why
