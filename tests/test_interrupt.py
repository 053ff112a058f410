import signal
import threading
from concurrent.futures import Future

import numpy as np
import pytest

from fsframe import Column
from fsframe.compiled.interrupt import stop_flag, watching
from fsframe.components import registry
from fsframe.stores.local import LocalStore, awaited
from fsframe.table import as_table


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_the_wait_for_long_work_and_tells_it_to_stop(threads):
    flags, release = [], threading.Event()

    def long():
        flags.append(stop_flag())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(20)

    with pytest.raises(KeyboardInterrupt):
        LocalStore(as_table(np.eye(2)), threads).fetch(long, [()], seconds=5)
    release.set()
    assert flags[0][0]
    assert not stop_flag()[0]


@pytest.mark.parametrize("name", ["knn", "neighborhood"])
def test_the_quadratic_kernels_heed_the_flag(name):
    X = np.random.default_rng(0).normal(size=(500, 3))
    estimator = registry.build("estimator", name)
    probe = estimator.probe(Column(1.0 * (X[:, 2] > 0), True)).extend(Column(X[:, 0], False))
    block, which = estimator.encode(as_table(X)), np.array([2])
    with watching(np.ones(1, bool)), np.errstate(all="ignore"):
        stopped = probe.information(block, which)
    assert stopped != probe.information(block, which)


def test_no_wait_for_a_thread_is_without_a_time_limit(monkeypatch):
    """On Windows, Ctrl-C could not end it."""
    limits, wait = [], threading.Condition.wait

    def recorded(self, timeout=None):
        limits.append(timeout)
        return wait(self, timeout)

    future = Future()
    threading.Timer(0.3, future.set_exception, [TimeoutError("its own")]).start()
    monkeypatch.setattr(threading.Condition, "wait", recorded)
    with pytest.raises(TimeoutError, match="its own"):
        awaited(future)
    assert limits
    assert None not in limits
