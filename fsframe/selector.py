"""The scikit-learn face of a selection."""

import contextlib
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, ClassVar, Self

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from fsframe.base.errors import InputError
from fsframe.components import registry
from fsframe.components.component import Component
from fsframe.components.nested import all_settings, with_setting
from fsframe.components.validation import check_keys
from fsframe.fitting import config, pickles
from fsframe.fitting.fit import select
from fsframe.fitting.memory import Memory
from fsframe.fitting.selection import Selection
from fsframe.fitting.settings import Settings
from fsframe.fitting.updating.stream import Stream
from fsframe.table import take_columns
from fsframe.table.containers import as_array, as_container, check_shape, is_frame, is_sparse, labels_of

_COMPONENTS = ("estimator", "criterion", "search")
_SHOWN = {
    "selected_": "selected",
    "selected_names_": "names",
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
    categorical : names, positions, mask or "all"
        Columns to treat as categorical, besides those whose type says so.
    include : names, positions or mask
        Columns that are kept first and count as picks. Later picks are conditioned on them.
    exclude : names, positions or mask
        Columns that are never picked.
    column_groups : mapping from a name to names or positions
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
        Seeds an evaluator's folds. Estimators and criteria use no randomness.
    verbose : bool
        Draw a progress bar.

    Attributes
    ----------
    selected_, selected_names_ : positions and names of the picks, in pick order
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
            X = self._checked(X)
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
        self._labelled = labels is not None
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

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def transform(self, X: Any) -> Any:
        """The picked columns, in X's own order, container and types."""
        check_is_fitted(self)
        reduced = take_columns(self._checked(X), np.sort(self.selected_).tolist())
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if output == "pandas" and is_frame(reduced) and not hasattr(reduced, "iloc"):
            with contextlib.suppress(ImportError):  # without pyarrow, scikit-learn converts through objects
                return nw.from_native(reduced, eager_only=True).to_pandas()
        return reduced

    def inverse_transform(self, X: Any) -> Any:
        """An array of the fitted width, with zeros in the columns that were not picked."""
        support = self.get_support()
        X = X if is_sparse(X) else as_array(X)
        check_shape(X.shape)
        if X.shape[1] != support.sum():
            raise InputError(f"X has {X.shape[1]} columns, but {support.sum()} were selected.")
        if is_sparse(X):
            return X @ scipy.sparse.eye_array(len(support), dtype=X.dtype, format="csr")[support]
        restored = np.zeros((len(X), len(support)), X.dtype)
        restored[:, support] = X
        return restored

    def _checked(self, X: Any) -> Any:
        labels = labels_of(X)
        if labels is None:
            X = as_container(X)
            check_shape(X.shape)
        elif self._labelled:
            _check_same_names(list(self._selection.all_names), [str(label) for label in labels])
        width = X.shape[1]
        if width != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but Selector is expecting {self.n_features_in_} features as input."
            )
        return X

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


def _check_same_names(fitted: list[str], given: list[str]) -> None:
    if fitted == given:
        return
    message = "The feature names should match those that were passed during fit.\n"
    unseen, missing = sorted(set(given) - set(fitted)), sorted(set(fitted) - set(given))
    for title, names in [("unseen at fit time", unseen), ("seen at fit time, yet now missing", missing)]:
        if names:
            message += f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in names[:5])
            message += "- ...\n" * (len(names) > 5)
    if not unseen and not missing:
        message += "Feature names must be in the same order as they were in fit.\n"
    raise InputError(message)
