"""Selection on Dask gives the local answer, on a cluster of worker processes and without one."""

import contextlib
import datetime
import json
import os
import signal
import subprocess
import sys
import time

import attrs
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from click.testing import CliRunner

from benchmarks.harness import table
from fsframe import Selector, compare, interactions, mutual_information
from fsframe.base.errors import InputError
from fsframe.cli import cli
from fsframe.criteria.joint import Jmi
from fsframe.estimators.base import Estimator
from fsframe.stores.opening import open_store
from fsframe.table import as_table
from fsframe.table.hashing import row_hashes
from tests.tables import DESIGNS, study

dask = pytest.importorskip("dask")
da, dd, distributed = map(pytest.importorskip, ["dask.array", "dask.dataframe", "distributed"])

ESTIMATORS = ["knn", "histogram", "neighborhood"]


@pytest.fixture(scope="module")
def connection():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(connection):
    """The cluster, which every test must leave empty."""
    with connection.as_current():
        yield connection
    assert_empty(connection)


def held(client):
    tasks = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    data = client.run(lambda dask_worker: list(dask_worker.data))
    return tasks + [key for keys in data.values() for key in keys]


def assert_empty(client):
    deadline = time.monotonic() + 5
    while held(client) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert held(client) == []


def assert_same(lazy, local, *parts, **settings):
    settings = {"n_features_to_select": 3} | settings
    theirs, ours = Selector(*parts, **settings).fit(*lazy), Selector(*parts, **settings).fit(*local)
    assert theirs.selected_names_ == ours.selected_names_
    np.testing.assert_allclose(theirs.scores_, ours.scores_, rtol=0, atol=1e-12)
    np.testing.assert_allclose(theirs.relevance_, ours.relevance_, rtol=0, atol=1e-12)
    assert (theirs.column_kinds_, theirs.notes_) == (ours.column_kinds_, ours.notes_)
    return theirs


def partitioned(X, y, count=3):
    return dd.from_pandas(X, npartitions=count), dd.from_pandas(y, npartitions=count + 1)


@pytest.fixture
def numeric():
    return table(300, 21)


@attrs.frozen
class Correlation(Estimator):
    """A plugin of one function."""

    name = "correlation"

    def mutual_information(self, columns, target):
        return abs(np.corrcoef(sum(column.values for column in columns), target.values)[0, 1])


@attrs.frozen
class FailsOnPairs(Correlation):
    def mutual_information(self, columns, target):
        if len(columns) > 1:
            raise RuntimeError(f"no pairs in process {os.getpid()}") from KeyError("the cause")
        return super().mutual_information(columns, target)


@attrs.frozen
class FailsToEncode(Correlation):
    def encode(self, table):
        raise InputError("cannot encode")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_array_gives_the_local_answer(client, numeric, estimator):
    X, y = numeric
    assert_same((da.from_array(X, chunks=(110, 8)), da.from_array(y, chunks=70)), numeric, estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_mixed_frame_gives_the_local_answer(client, mixed, estimator):
    assert_same(partitioned(*mixed), mixed, estimator, categorical=["count"])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_copied_rows_and_class_weights(client, mixed, estimator):
    rows = np.random.default_rng(0).integers(0, 300, 400)
    X, y = (part.iloc[rows].reset_index(drop=True) for part in mixed)
    lazy = partitioned(X, y)[0], y
    fitted = assert_same(lazy, (X, y), estimator, "mrmr", class_weight={"no": 1, "yes": 3})
    assert "copies of other rows" in fitted.notes_[0]


def test_the_auto_count(client, mixed):
    assert_same(partitioned(*mixed), mixed, n_features_to_select="auto")


def test_a_plugin_needs_no_code_for_dask(client, numeric):
    X, y = numeric
    assert_same((da.from_array(X, chunks=100), y), numeric, Correlation(), "jmi")


def test_a_table_that_the_user_persisted_is_left_alone(client, numeric):
    X, y = numeric
    lazy = da.from_array(X, chunks=100).persist()
    assert_same((lazy, y), numeric, "histogram", "jmi")
    np.testing.assert_array_equal(lazy.compute(), X)


def test_only_what_was_encoded_is_kept(client):
    X = da.random.default_rng(0).normal(size=(20_000, 512), chunks=(5000, 128))
    sizes = []

    class Watched(Jmi):
        def term(self, info, f, s):
            sizes.append(
                client.run_on_scheduler(lambda dask_scheduler: sum(w.nbytes for w in dask_scheduler.workers.values()))
            )
            return super().term(info, f, s)

    Selector("histogram", Watched(), n_features_to_select=3).fit(X, X[:, 0] > 0)
    assert X.nbytes / 8 <= min(sizes) <= max(sizes) < X.nbytes / 4


def test_blocks_are_evened_out(client, numeric):
    on_one_worker = da.from_array(numeric[0][:, :16]).persist()
    with contextlib.closing(open_store(on_one_worker, None, None)) as store:
        kept = store.hold(row_hashes, [(block,) for block in store.blocks])
        holders = client.who_has(client.futures_of([handle.source for handle in kept]))
    for worker in client.nthreads():
        assert sum(worker in each for each in holders.values()) >= len(kept) // 2 - 1


def test_sums_are_taken_on_the_workers(client, numeric):
    X, _ = numeric
    with contextlib.closing(open_store(da.from_array(X, chunks=100), None, None)) as store:
        total = store.total(row_hashes, list(zip(store.blocks, store.starts.tolist(), strict=False)))
    np.testing.assert_array_equal(total, row_hashes(as_table(X)))


def test_an_error_on_a_worker_arrives_with_its_cause(client, numeric):
    X, y = numeric
    with pytest.raises(RuntimeError, match="no pairs in process") as caught:
        Selector(FailsOnPairs(), n_features_to_select=3).fit(da.from_array(X), y)
    assert int(str(caught.value).split()[-1]) in client.run(os.getpid).values()
    assert caught.value.__cause__.args == ("the cause",)
    assert_empty(client)  # while the traceback is still held
    with pytest.raises(InputError, match="cannot encode") as caught:
        Selector(FailsToEncode()).fit(da.from_array(X), y)
    assert_empty(client)


@pytest.mark.parametrize("form", ["file", "folder"])
def test_the_command_line(client, mixed, tmp_path, monkeypatch, form):
    X, y = mixed
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(int(9 * x)) for x in X["signal"]]
    frame = X.assign(day=days, label=y.mask(y.index % 50 == 0)).set_index("noise")
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere
    frame.to_parquet("data", partition_cols=["colour"] if form == "folder" else None)
    results = []
    for more in ([], ["--scheduler", client.scheduler.address]):
        typed = "select data -t label -k 3 --format json --output"
        ran = CliRunner().invoke(cli, [*typed.split(), f"{len(more)}.csv", *more], catch_exceptions=False)
        assert ran.exit_code == 0, ran.stderr
        results.append(json.loads(ran.stdout))
    assert "on the cluster" in ran.stderr
    assert results[0] == results[1]
    assert (tmp_path / "0.csv").read_text() == (tmp_path / "2.csv").read_text()


def test_a_killed_worker_changes_nothing(client, numeric):
    X, y = numeric
    killed = []

    class Killing(Jmi):
        def term(self, info, f, s):
            if len(info.picks) == 2 and not killed:
                blocks = {w: sum("encode" in str(key) for key in keys) for w, keys in client.has_what().items()}
                victim = max(blocks, key=blocks.get)
                killed.append(blocks[victim])
                os.kill(client.run(os.getpid)[victim], signal.SIGKILL)
            return super().term(info, f, s)

    survivor = Selector("knn", Killing(), n_features_to_select=5).fit(da.from_array(X, chunks=100), y)
    local = Selector("knn", "jmi", n_features_to_select=5).fit(X, y)
    assert killed[0] > 0
    assert survivor.selected_names_ == local.selected_names_
    np.testing.assert_array_equal(survivor.scores_, local.scores_)
    client.wait_for_workers(2, timeout=30)


def test_a_comparison_survives_the_worker_that_holds_its_table(client, numeric, monkeypatch):
    expected = compare(*numeric, ["ig", "jmi"], picks=2, n_jobs=1).scores
    killed = []

    def kill_the_holders(self, key, result):
        holders = [worker for worker, keys in client.has_what().items() if keys] if not killed else []
        for victim in holders:
            killed.append(victim)
            os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)

    monkeypatch.setattr("fsframe.study.workers._active_client", lambda: client)
    monkeypatch.setattr("fsframe.study.archive.Archive.save", kill_the_holders)
    pd.testing.assert_frame_equal(compare(*numeric, ["ig", "jmi"], picks=2).scores, expected)
    assert killed
    client.wait_for_workers(2, timeout=30)


# The rest runs on Dask's local scheduler.


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
@pytest.mark.parametrize("step", [lambda f: f.merge(f, on="k"), lambda f: f.shuffle("k")], ids=["merge", "shuffle"])
def test_an_array_from_a_shuffled_frame_is_refused(method, step):
    frame = dd.from_pandas(pd.DataFrame({"k": np.arange(100.0), "x": np.arange(100.0) % 2}), 4)
    with dask.config.set({"dataframe.shuffle.method": method}):
        array = step(frame).values
    with pytest.raises(InputError, match="X comes from a shuffle"):
        Selector().fit(2 * array, np.arange(100) % 2)
    with pytest.raises(InputError, match="y comes from a shuffle"):
        Selector().fit(np.eye(100), array[:, 1])


def test_an_array_in_a_fixed_other_order_is_taken(numeric):
    X, y = numeric
    order = np.random.default_rng(0).permutation(len(y))
    found = Selector("histogram", n_features_to_select=1).fit(da.from_array(X, chunks=200)[order], y[order])
    assert found.relevance_ == pytest.approx(Selector("histogram", n_features_to_select=1).fit(X, y).relevance_)


@pytest.mark.parametrize(
    ("estimator", "criterion"),
    [
        ("histogram", "disr"),
        ("knn", "lw"),
        ("neighborhood", "phi_d"),
        ("neighborhood", "weighted_dependency"),
    ],
)
def test_criteria_without_a_client(mixed, estimator, criterion):
    assert_same(partitioned(*mixed), mixed, estimator, criterion)


def test_unknown_and_empty_chunks():
    X, y = table(300, 21, "gappy", classes=0)
    rows, columns = np.arange(300) % 200 > 110, np.arange(21) != 4
    lazy = da.from_array(X, chunks=(50, 9))[:, da.from_array(columns, chunks=9)][da.from_array(rows, chunks=50)]
    local = X[rows][:, columns]
    fitted = assert_same((lazy, y[rows]), (local, y[rows]))
    assert np.isnan(lazy.shape).all()
    np.testing.assert_array_equal(fitted.transform(lazy).compute(), fitted.transform(local))


def test_sparse_chunks(numeric):
    X, y = np.maximum(numeric[0], 0), numeric[1]
    lazy = da.from_array(X, chunks=(100, 8)).map_blocks(scipy.sparse.csr_matrix)
    assert_same((lazy, y), (scipy.sparse.csr_matrix(X), y), "histogram")


def test_categories_that_differ_between_partitions(mixed):
    frame = mixed[0].assign(label=mixed[1]).sort_values(["count", "town"], ignore_index=True)
    types = dict.fromkeys(["town", "count", "label"], "category")
    lazy = dd.from_pandas(frame, npartitions=12)
    lazy, frame = lazy[lazy["count"] != 2].astype(types), frame[frame["count"] != 2].astype(types)
    assert not lazy["town"].cat.known
    assert_same(*[(each.drop(columns="label"), each["label"]) for each in (lazy, frame)])


def test_transform_is_lazy(mixed, numeric):
    def refuse(*_, **__):
        raise AssertionError("transform computed something")

    for (X, y), lazy in [(mixed, partitioned(*mixed)[0]), (numeric, da.from_array(numeric[0], chunks=9))]:
        fitted = Selector(n_features_to_select=2).fit(X, y)
        with dask.config.set(scheduler=refuse):
            reduced = fitted.transform(lazy)
        assert type(reduced) is type(lazy)
        assert pd.DataFrame(reduced.compute()).to_csv() == pd.DataFrame(fitted.transform(X)).to_csv()


def test_bad_tables_are_named(mixed):
    X, y = partitioned(*mixed)
    ordered = X.map_partitions(lambda part: part.assign(noise=pd.Categorical(part["noise"], ordered=True)))
    for bad, message in [
        (X["noise"], "1 dimension"),
        (da.zeros((300, 2, 2)), "3 dimension"),
        (X[X["count"] > 9], "no rows"),
        (X[[]], "no columns"),
        (X[X["count"] > 0], "different lengths"),
        (X.shuffle("count"), "no fixed order"),
        (ordered, "ordered categories of 'noise'"),
    ]:
        with pytest.raises(InputError, match=message):
            Selector().fit(bad, y)
    with pytest.raises(InputError, match="compute"):
        mutual_information(X, mixed[1])


def test_a_local_fit_does_not_import_dask():
    code = (
        "import sys, fsframe;"
        "fsframe.Selector('histogram').fit_transform([[0, 1], [1, 1]] * 5, [0, 1] * 5);"
        "print('dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def assert_same_explanation(X, y, per_row, **settings):
    lazy = dd.from_pandas(X, npartitions=3), (dd.from_pandas if hasattr(y, "iloc") else da.from_array)(y)
    lazy_rows = {name: dd.from_pandas(values, npartitions=2) for name, values in per_row.items()}
    theirs, ours = Selector(**settings).fit(*lazy, **lazy_rows), Selector(**settings).fit(X, y, **per_row)
    pd.testing.assert_frame_equal(theirs.explain(), ours.explain())
    pd.testing.assert_frame_equal(interactions(*lazy, top=3, **lazy_rows), interactions(X, y, top=3, **per_row))


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_gives_the_local_answer(design):
    X, y, per_row, settings = study(design)
    assert_same_explanation(X, y, per_row, n_jobs=1, **settings)


def test_all_relevant_with_several_designs_on_a_cluster(client):
    X, y, _, settings = study("column_groups")
    per_row = study("groups")[2] | study("sample_weight")[2]
    assert_same_explanation(X, y, per_row, search="all_relevant", **settings)


@pytest.mark.parametrize("command", ["select", "interactions"])
def test_roles_in_a_file_on_the_cluster(command, client, tmp_path):
    X, y, *_ = study("survival")
    frame = X.assign(event=y["event"], span=y["time"], patient=study("groups")[2]["groups"])
    frame.assign(span=frame["span"].mask(frame.index % 9 == 0)).to_parquet(file := tmp_path / "data.parquet")
    line = [command, str(file), "-t", "span", "--event", "event", "--groups", "patient"]
    here, there = (CliRunner().invoke(cli, line + more) for more in ([], ["--scheduler", client.scheduler.address]))
    assert (there.exit_code, there.stdout) == (0, here.stdout)
