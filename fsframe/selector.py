"""The scikit-learn face of a selection."""

import contextlib
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, ClassVar, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.components.component import Component
from fsframe.components.nested import all_settings, with_setting
from fsframe.components.validation import check_keys
from fsframe.fitting import applying, config, pickles
from fsframe.fitting.fit import select
from fsframe.fitting.memory import Memory
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.fitting.stability import kept_shares
from fsframe.fitting.updating.stream import Stream
from fsframe.reporting import plots
from fsframe.reporting.explanation import explanation_frame
from fsframe.reporting.notebook import as_html
from fsframe.reporting.report import TITLE, write_report
from fsframe.table.containers import is_frame, labels_of

_COMPONENTS = ("estimator", "criterion", "search")
_SHOWN = {
    "selected_": "selected",
    "selected_names_": "names",
    "support_": "support",
    "ranking_": "ranking",
    "scores_": "scores",
    "relevance_": "relevance",
    "trace_": "trace",
    "stop_reason_": "stop_reason",
    "task_": "task",
    "notes_": "notes",
}


class Selector(SelectorMixin, BaseEstimator):
    """Picks the few columns that tell most about the target, without the redundant ones.

    Parameters
    ----------
    estimator, criterion, search : name, mapping or component
        The parts to compose, such as "knn" or {"name": "knn", "k": 5}. `fsframe list` shows them all.
    n_features_to_select : int, float or "auto"
        A count, or a share in (0, 1). For a search that chooses its own size, the most it may keep.
    categorical : names, patterns, positions, mask or "all"
        Columns to treat as categorical, besides those whose type says so.
    include : names, patterns, positions or mask
        Columns that are kept first and count as picks. Later picks are conditioned on them.
    exclude : names, patterns, positions or mask
        Columns that are never picked. A pattern is a glob such as "future_*", and must match some column.
    column_groups : mapping from a name to names, patterns or positions
        Columns that are kept or dropped together, such as a one-hot block. Each group counts as one pick.
    copy_threshold : float or None
        A column whose rank correlation with a pick reaches this is passed over unless it adds something,
        as are relabellings and keys. None gives the textbook algorithms.
    class_weight : "balanced", mapping or None
        Weighs each row by its class, as `sample_weight` does.
    warm_start : bool
        Reuse the finished steps of earlier searches on the same data and settings, those of clones included.
    task : "auto", "classification" or "regression"
    n_jobs : int or None
        Threads. None uses the cores that this process may use. It never changes a result.
    random_state : int or None
        Seeds an evaluator's folds, and the resamples of `stability`. Estimators and criteria use no randomness.
    verbose : bool
        Draw a progress bar.

    Attributes
    ----------
    selected_, selected_names_ : positions and names of the picks, in pick order
    support_, ranking_ : a mask of the kept columns; and a rank for every column, the picks being 1, 2, 3, ...
    p_values_ : one for every column, after a search that gives them, such as "all_relevant"
    scores_ : the criterion's value at each pick
    relevance_ : I(f;C) of every column, in nats
    trace_ : a record of each step tried, which prints as a table and has `to_frame()`
    stop_reason_, task_, column_kinds_ : why it stopped, and what it took the target and each column to be
    notes_ : what else the fit found worth saying, such as copied rows or tiny classes
    """

    # Like scikit-learn's group splitters, take routed metadata without being asked to.
    __metadata_request__fit: ClassVar[dict[str, bool]] = dict.fromkeys(("groups", "time", "sample_weight"), True)
    __metadata_request__partial_fit = __metadata_request__fit

    def __init__(
        self,
        estimator: Any = "knn",
        criterion: Any = "mcjmi",
        search: Any = "forward",
        *,
        n_features_to_select: int | float | str = "auto",
        categorical: Any = None,
        include: Any = None,
        exclude: Any = None,
        column_groups: Mapping[str, Any] | None = None,
        copy_threshold: float | None = 0.98,
        class_weight: str | Mapping[Any, float] | None = None,
        warm_start: bool = False,
        task: str = "auto",
        n_jobs: int | None = None,
        random_state: int | None = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.search = search
        self.n_features_to_select = n_features_to_select
        self.categorical = categorical
        self.include = include
        self.exclude = exclude
        self.column_groups = column_groups
        self.copy_threshold = copy_threshold
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self._memory = Memory()

    def settings(self) -> Settings:
        """The parameters, checked and with their components resolved."""
        return Settings(**self.get_params(deep=False))

    @classmethod
    def from_config(cls, source: str | PathLike[str] | Mapping[str, Any]) -> Self:
        """A selector from a TOML file, a saved result or a mapping."""
        settings = config.load(source)
        return cls(**{name: getattr(settings, name) for name in cls._get_param_names()})

    def to_config(self) -> dict[str, Any]:
        """Plain data from which `from_config` builds an equal selector."""
        return config.dump(self.settings())

    def fit(self, X: Any, y: Any = None, groups: Any = None, time: Any = None, sample_weight: Any = None) -> Self:
        """Select columns of X. `y` is one target, a table of several, or a structured array of (event, time).

        The other arguments have an entry per row. `groups` name the subject of repeated measures, `time` orders a
        series, and `sample_weight` says how much a row matters.
        """
        settings = self.settings()
        if not settings.warm_start:
            self._memory = Memory()
        selection = select(
            X,
            y,
            settings,
            self._memory if settings.warm_start else None,
            groups=groups,
            time=time,
            sample_weight=sample_weight,
        )
        self._stream: Stream | None = None
        return self._adopt(selection, X)

    def partial_fit(
        self, X: Any, y: Any = None, groups: Any = None, time: Any = None, sample_weight: Any = None
    ) -> Self:
        """Add rows, and select as a fresh fit on all rows so far would. The selector keeps these rows."""
        stream, follows_fit = getattr(self, "_stream", None), hasattr(self, "selected_")
        if follows_fit:
            X = applying.like_the_fitted(X, self._selection, self._labelled)
        growing = stream or Stream()
        selection = growing.add(X, y, self.settings(), groups=groups, time=time, sample_weight=sample_weight)
        if follows_fit and not stream:
            note = "partial_fit after fit starts anew from this batch, because fit keeps no rows"
            selection = selection.with_note(note, warns=True)
        self._stream = growing
        return self._adopt(selection, X)

    def _adopt(self, selection: Selection, X: Any) -> Self:
        self._show(selection)
        labels = labels_of(X)
        self._labelled, self._fitted_params = labels is not None, self.get_params(deep=False)
        self.__dict__.pop("feature_names_in_", None)
        if labels and all(issubclass(kind, str) for kind in set(map(type, labels))):
            self.feature_names_in_ = np.array(selection.all_names, object)
        for warning in selection.warnings:
            warnings.warn(warning, UserWarning, stacklevel=3)
        return self

    def _show(self, selection: Selection) -> None:
        self._selection = selection
        for attribute, field in _SHOWN.items():
            setattr(self, attribute, getattr(selection, field))
        self.n_features_in_ = len(selection.relevance)
        self.__dict__.pop("p_values_", None)
        if selection.p_values is not None:
            self.p_values_ = selection.p_values

    @property
    def column_kinds_(self) -> dict[str, str]:
        return self._selection.column_kinds

    def _fitted(self) -> Selection:
        check_is_fitted(self)
        return self._selection

    def _get_support_mask(self) -> np.ndarray:
        return self._fitted().support

    def transform(self, X: Any) -> Any:
        """The kept columns in the training order, in X's container and types.

        After a fit on a frame, a frame needs only those columns, in any order. An array needs the fitted width.
        """
        reduced = applying.reduced(X, self._fitted(), self._labelled)
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if output == "pandas" and is_frame(reduced) and not hasattr(reduced, "iloc"):
            with contextlib.suppress(ImportError):  # without pyarrow, scikit-learn converts through objects
                return nw.from_native(reduced, eager_only=True).to_pandas()
        return reduced

    def inverse_transform(self, X: Any) -> Any:
        """An array of the fitted width, with zeros in the columns that were not picked."""
        return applying.restored(X, self.get_support())

    def explain(self) -> Any:
        """A pandas frame with a row for each column, in X's order. docs/explaining.md describes its fields.

        `kept`, `rank` and `reason` say what became of it. `relevance` is what it tells alone, and `gain` what it added
        when picked, or would add beside the kept columns, give or take `gain_se`.
        `closest` is the kept column that is most like it.
        """
        return explanation_frame(self._fitted())

    def stability(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        *,
        cv: Any = 3,
        repeats: int | None = None,
    ) -> Any:
        """A pandas series: the share of resamples that keep each column. It needs no fit, and changes none.

        The resamples are the training parts of `cv`: a number of folds or a share to leave out, drawn `repeats` times
        (by default 10), or a splitter. Groups and stretches of time are left out whole.
        """
        import pandas as pd

        per_row = {"groups": groups, "time": time, "sample_weight": sample_weight}
        names, shares = kept_shares(X, y, self.settings(), cv, repeats, **per_row)
        return pd.Series(shares, pd.Index(names[:], name="column"), name="stability")

    def plot(self) -> Any:
        """A matplotlib figure: information against picks, and the kept against the best dropped columns."""
        return plots.overview(self._fitted())

    def report(self, path: str | PathLike[str], title: str = TITLE, *, stability: Any = None) -> None:
        """Write one self-contained HTML page for a reviewer. `stability` is what the method of that name gave."""
        selection = self._fitted()
        params = getattr(self, "_fitted_params", None) or self.get_params(deep=False)  # format version 1 lacks them
        write_report(path, selection, Settings(**params), title, stability=stability)

    def _repr_html_inner(self) -> str:
        return as_html(self._selection) if hasattr(self, "_selection") else super()._repr_html_inner()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_inner()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self), **html}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep=False)
        for kind in _COMPONENTS if deep else ():
            with contextlib.suppress(ValueError):  # a bad name is reported by fit
                params |= _nested(kind, registry.build(kind, params[kind]))
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A nested one such as `estimator__k` works on a name, a mapping or a component."""
        check_keys(Settings, (key.partition("__")[0] for key in params))
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key, value in params.items():
            kind, _, path = key.partition("__")
            if path and kind not in _COMPONENTS:
                raise InputError(f"{kind} has no settings of its own, so {key} cannot be set.")
            if path:
                component = registry.build(kind, getattr(self, kind))
                if _nested(kind, component).get(key, _UNSET) is not value:
                    setattr(self, kind, with_setting(component, path.replace("__", "."), value))
        return self

    def __sklearn_clone__(self) -> Self:
        """With `warm_start`, clones share their results, so a grid over counts ranks each fold once."""
        twin = super().__sklearn_clone__()
        if self.warm_start is True:
            twin._memory = Memory(self._memory.shelf)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        attributes = {key: value for key, value in super().__getstate__().items() if key not in _SHOWN}
        selection, stream = attributes.pop("_selection", None), attributes.pop("_stream", None)
        memory = attributes.pop("_memory")
        return {
            "format_version": pickles.FORMAT_VERSION,
            # A grid search's worker lacks this process's registrations, and needs them to fit.
            "registered": registry.pack() if selection is None else [],
            "attributes": pickles.stored_parameter(attributes),
            "selection": selection and selection.to_state(),
            "warm_start": memory.fingerprint and (memory.fingerprint, memory.shelf.get(memory.fingerprint, {})),
            "stream": stream and stream.to_state(),
        }

    def __setstate__(self, state: Any) -> None:
        state = pickles.current(state)
        registry.unpack(state["registered"])
        Selector.__init__(self)  # a parameter that is newer than the pickle gets its default
        super().__setstate__(pickles.restored_parameter(state["attributes"]))
        if state["selection"]:
            self._show(Selection.from_state(state["selection"]))
            self._stream = state["stream"] and Stream.from_state(state["stream"])
        if state["warm_start"]:
            fingerprint, results = state["warm_start"]
            self._memory = Memory({fingerprint: results}, fingerprint)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


_UNSET = object()


def _nested(prefix: str, component: Component) -> dict[str, Any]:
    return {path.replace(".", "__"): value for path, value in all_settings(component, f"{prefix}.")}
