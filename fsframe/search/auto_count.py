"""The "auto" count: walk on until the picks are noise, or no longer separate the target any better."""

from fsframe.information.yardstick import yardstick
from fsframe.search.walk import Walk

MOST_PICKS = 100
_NEAR_PEAK = 0.995
_FALSE_ALARMS = 0.003  # the chance that the best of all columns passes one test by luck
_NOISE_RUN = 3
_PATIENCE = 6
_MARGIN = 4
_SMALL_SHARE = 1 / 3


def walk_until_flat(walk: Walk) -> tuple[int, str]:
    curve: list[float] = []
    informative = flat_from = 0
    while True:
        size = len(curve) + 1
        if size > len(walk.steps) and not walk.advance(reluctant=size == 1):
            why = "no column was left to try"
            break
        # A pick that follows noise would bring that noise along, so it must be surer.
        false_alarms = _FALSE_ALARMS / 10 ** max(0, size - 1 - max(informative, walk.forced))
        if yardstick(walk.info).beats_chance(walk.picks[size - 1], walk.picks[: size - 1], false_alarms):
            informative = size
        curve.append(yardstick(walk.info).separation(walk.picks[:size]))
        walk.steps[size - 1].record(separation=curve[-1])
        flat_from = next(i for i, value in enumerate(curve, 1) if value >= min(max(curve), _NEAR_PEAK * max(curve)))
        if size >= max(informative, walk.forced) + _NOISE_RUN:
            # Where few columns carry any signal, all are kept: a sample cannot show every weak one's gain.
            if informative <= _SMALL_SHARE * walk.available:
                flat_from = informative
            why = "further columns were no better than noise"
            break
        if size >= max(flat_from, walk.forced) + max(_PATIENCE, flat_from // 2):
            why = "further columns did not separate the target any better"
            break
        if size >= max(MOST_PICKS, walk.forced):
            why = f'"auto" tries at most {MOST_PICKS} picks'
            break
    if not informative:
        why = "nothing was informative: no column beat shuffled data"
    # On few rows the curve is rough and peaks early by luck, and a column too many costs less than one too few.
    generous = round(flat_from * (1 + _MARGIN / len(walk.target.values) ** 0.5))
    return max(1, walk.forced, min(generous, informative)), why
