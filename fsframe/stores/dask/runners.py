"""Runs tasks on the user's cluster, or on Dask's local scheduler."""

import collections
import itertools
import weakref
from collections.abc import Sequence
from typing import Any

import dask
from dask.base import get_scheduler

from fsframe.stores.base import BLOCK_CELLS
from fsframe.stores.dask.tasks import Handle, itself, task
from fsframe.stores.threads import thread_count

Home = tuple[str, ...]  # workers' addresses; none for anywhere

_CELLS_PER_BYTE = 1 / 256  # a block is 1/32 of a thread's memory, since reading and encoding make copies
_MOST_CELLS = 1 << 28


class LocalRunner:
    spills = False
    call_seconds = 1e-3
    block_cells = BLOCK_CELLS

    def __init__(self, n_jobs: int | None) -> None:
        self.threads = thread_count(n_jobs)

    def persist(self, tasks: Sequence[Any], beside: Sequence[list[Any]]) -> list[Any]:
        return list(dask.persist(*tasks, num_workers=self.threads))

    def compute(self, tasks: Sequence[Any], beside: Sequence[list[Any]]) -> list[Any]:
        return list(dask.compute(*tasks, num_workers=self.threads))

    def close(self) -> None:
        """What was held goes with its handles."""


class ClusterRunner:
    """Nothing is scattered, so the scheduler can make again whatever a lost worker held.

    `beside` lists, for each task, the held results that it reads.
    """

    spills = True
    call_seconds = 0.02

    def __init__(self, client: Any) -> None:
        self._client = client
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        self.threads = max(1, sum(worker["nthreads"] for worker in workers))
        shares = [worker["memory_limit"] / worker["nthreads"] for worker in workers if worker["memory_limit"]]
        self.block_cells = min(int(min(shares) * _CELLS_PER_BYTE), _MOST_CELLS) if shares else BLOCK_CELLS
        self._futures: weakref.WeakSet[Any] = weakref.WeakSet()

    def persist(self, tasks: Sequence[Any], beside: Sequence[list[Any]]) -> list[Any]:
        held = self._wait(self._start(tasks, self._homes(beside)))
        moves = self._moves(held) if len(held) > 1 else {}
        moved = [task(itself, (Handle(held[place], itself),), holds=False) for place in moves]
        for place, copy in zip(moves, self._wait(self._start(moved, list(moves.values()))), strict=True):
            held[place] = copy
        return held

    def compute(self, tasks: Sequence[Any], beside: Sequence[list[Any]]) -> list[Any]:
        return self._client.gather(self._futures_of(self._start(tasks, self._homes(beside))))

    def _start(self, tasks: Sequence[Any], homes: Sequence[Home]) -> list[Any]:
        by_home = collections.defaultdict(list)
        for place, home in enumerate(homes):
            by_home[home].append(place)
        started: dict[int, Any] = {}
        for home, places in by_home.items():
            # Only a wish: a task that insisted on its worker would wait for ever once that had died.
            wish = {"workers": list(home), "allow_other_workers": True} if home else {}
            held = self._client.persist([tasks[place] for place in places], **wish)
            self._futures.update(self._futures_of(held))
            started.update(zip(places, held, strict=True))
        return [started[place] for place in range(len(tasks))]

    def _wait(self, held: list[Any]) -> list[Any]:
        """Until all are done, or the first has failed."""
        from distributed import as_completed

        for future in as_completed(self._futures_of(held), loop=self._client.loop):
            if future.status in ("error", "cancelled"):
                future.result()
        return held

    def _homes(self, beside: Sequence[list[Any]]) -> list[Home]:
        """Each task goes to its block, which is the input that the fewest tasks share.

        Left alone, the scheduler often moves a block to the probe.
        """
        uses = collections.Counter(each.key for inputs in beside for each in inputs)
        anchors = [min(reversed(inputs), key=lambda each: uses[each.key]) for inputs in beside if inputs]
        holders = iter(self._holders(anchors))
        return [next(holders) if inputs else () for inputs in beside]

    def _moves(self, held: list[Any]) -> dict[int, Home]:
        """New homes that even out the blocks. Every step waits for the worker that holds the most."""
        threads = self._client.nthreads()
        slots = [
            worker for turn in range(max(threads.values(), default=0)) for worker in threads if threads[worker] > turn
        ]
        room = collections.Counter(itertools.islice(itertools.cycle(slots), len(held)))
        surplus = []
        for place, holders in enumerate(self._holders(held)):
            if holders and room[holders[0]]:
                room[holders[0]] -= 1
            else:
                surplus.append(place)
        return {place: (worker,) for place, worker in zip(surplus, room.elements(), strict=False)}

    def _holders(self, held: list[Any]) -> list[Home]:
        holders = self._client.who_has(self._futures_of(held)) if held else {}
        return [tuple(holders.get(each.key, ())) for each in held]

    def _futures_of(self, held: list[Any]) -> list[Any]:
        return [self._client.futures_of(each)[0] for each in held]

    def close(self) -> None:
        """An error's traceback still refers to handles, so they cannot be left to the garbage collector."""
        for future in list(self._futures):
            future.release()


def current_runner(n_jobs: int | None) -> LocalRunner | ClusterRunner:
    """Where `compute()` would run."""
    client = getattr(get_scheduler(), "__self__", None)
    return ClusterRunner(client) if hasattr(client, "who_has") else LocalRunner(n_jobs)
