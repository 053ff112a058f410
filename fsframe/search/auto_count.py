"""The "auto" count."""

from fsframe.search.walk import Walk


def walk_until_flat(walk: Walk) -> tuple[int, str]:
    curve: list[float] = []
    while len(curve) < 12 and (len(curve) < len(walk.steps) or walk.advance(reluctant=not walk.steps)):
        curve.append(walk.info.of_set(walk.picks[: len(curve) + 1]))
    peak = max(curve)
    count = next(i + 1 for i, value in enumerate(curve) if value >= peak - 0.02 * abs(peak))
    return max(count, walk.forced), "information ceased to rise"
