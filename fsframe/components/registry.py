"""Finds components by name: built in, installed as plugins, or registered in this process."""

import contextlib
import importlib
import importlib.metadata
import inspect
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import cloudpickle
import pluggy

from fsframe.base.errors import InputError, unknown
from fsframe.components import hooks
from fsframe.components.component import KINDS, Component
from fsframe.components.validation import check_keys

C = TypeVar("C", bound=type[Component])

# The built-in components are plugins like any other, found by these names instead of by entry points.
_BUILT_IN = tuple(f"fsframe.{package}.builtin" for package in ("estimators", "criteria", "search", "evaluators"))
_THIS_PROCESS = "register()"
_CARRIED = "register() in another process"


@attrs.frozen
class Entry:
    component: type[Component]
    provider: str


class Registry:
    """Every plugin is loaded and called under its own guard, so a broken one cannot hide the others."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}
        for module in _BUILT_IN:
            self.entries += _offered(importlib.import_module(module), "fsframe")
        self._waiting: list[tuple[Any, list[Any]]] = [(point, []) for point in self._entry_points()]

    def _entry_points(self) -> list[Any]:
        """Package by package, since one malformed file makes `entry_points()` raise for all of them."""
        points: dict[str, Any] = {}
        for package in importlib.metadata.distributions():
            text = ""
            try:
                if "[fsframe]" in (text := package.read_text("entry_points.txt") or ""):
                    points.setdefault(package.name, package.entry_points.select(group="fsframe"))
            except Exception as error:
                if text:
                    self.failures[f"{package.name} (entry_points.txt)"] = f"{type(error).__name__}: {error}"
        return [point for each in points.values() for point in each]

    def load_plugins(self) -> None:
        """A plugin that uses the registry while it is imported is only half there, so it is tried again later."""
        while (point := self._next_ready()) is not None:
            provider = point.dist.name if point.dist else point.name
            who = f"{provider} ({point.value})"
            try:
                offered = _offered(point.load(), provider)  # first, since loading may itself add entries
                self.entries += offered
                self.failures.pop(who, None)
            except (Exception, SystemExit) as error:
                self.failures[who] = f"{type(error).__name__}: {error}"
                if unfinished := list(filter(_is_being_imported, list(sys.modules.values()))):
                    self._waiting.append((point, unfinished))

    def _next_ready(self) -> Any:
        """A plugin not yet tried, or one that failed during an import that has since ended."""
        for place, (_, unfinished) in enumerate(self._waiting):
            if not unfinished or not all(map(_is_being_imported, unfinished)):
                return self._waiting.pop(place)[0]
        return None

    def find(self, kind: str, name: object) -> type[Component]:
        of_kind = [entry for entry in self.entries if entry.component.kind == kind]
        found = [entry for entry in of_kind if entry.component.name == name]
        if not found:
            error = unknown(kind, name, dict.fromkeys(e.component.name for e in of_kind if e.component.listed))
            broken = "".join(f" The plugin {who} failed to load: {why}." for who, why in self.failures.items())
            raise InputError(f"{error}{broken}")
        if len({entry.component for entry in found}) > 1:
            raise _clash(found)
        return found[0].component

    def add(self, new: Entry, replacing: tuple[str, ...]) -> None:
        """Add an entry, whose name may be taken only from the providers in `replacing`."""
        key = (new.component.kind, new.component.name)
        rivals = [entry for entry in self.entries if (entry.component.kind, entry.component.name) == key]
        staying = [entry for entry in rivals if entry.provider not in replacing]
        if any(entry.component is not new.component for entry in staying):
            raise _clash([*staying, new])
        if not staying:
            self.entries = [*(entry for entry in self.entries if entry not in rivals), new]


def _is_being_imported(module: Any) -> bool:
    spec = inspect.getattr_static(module, "__spec__", None)  # a plain getattr would load a lazy module
    return getattr(spec, "_initializing", False) is True


def _clash(entries: list[Entry]) -> InputError:
    first = entries[0].component
    owners = " and ".join(f"{e.provider} ({e.component.__module__}.{e.component.__name__})" for e in entries)
    return InputError(f"The {first.kind} name {first.name!r} is claimed by {owners}. Remove or rename one.")


def _offered(plugin: object, provider: str) -> list[Entry]:
    manager = pluggy.PluginManager("fsframe")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    offers = manager.hook.fsframe_components()
    if not offers:
        raise InputError("it has no fsframe_components() marked with @fsframe.hookimpl")
    return [Entry(checked(component), provider) for offer in offers for component in offer]


def checked(cls: Any) -> type[Component]:
    """The class, if it can be registered."""
    if not (isinstance(cls, type) and issubclass(cls, Component) and getattr(cls, "kind", None) in KINDS):
        raise InputError(f"{cls!r} is not a subclass of Estimator, Criterion, Search or Evaluator.")
    if not isinstance(getattr(cls, "name", None), str):
        raise InputError(f"{cls.__name__} needs a class attribute `name`, without an annotation.")
    for attribute in ("needs", "provides"):
        if not isinstance(getattr(cls, attribute), tuple | list | property):
            raise InputError(f'{cls.__name__}.{attribute} must be a tuple, such as ("entropy",).')
    has_settings = any("ClassVar" not in str(hint) for hint in inspect.get_annotations(cls).values())
    if has_settings and "__attrs_attrs__" not in vars(cls):
        raise InputError(f"{cls.__name__} has settings, so it needs the decorator @attrs.frozen.")
    return cls


_lock = threading.RLock()
_registry: Registry | None = None


def registry() -> Registry:
    """This process's registry, loaded on first use."""
    global _registry
    with _lock:
        if _registry is None:
            _registry = Registry()
        _registry.load_plugins()
        return _registry


def register(cls: C) -> C:
    """Make a component class available by name in this process. Works as a decorator.

    Registering a name again replaces the earlier class, as when a notebook cell is run twice.
    """
    with _lock:
        registry().add(Entry(checked(cls), _THIS_PROCESS), replacing=(_THIS_PROCESS, _CARRIED))
    return cls


def registered_here() -> list[type[Component]]:
    """The classes given to `register`, which a worker process cannot find by itself."""
    entries = _registry.entries if _registry else []
    return [entry.component for entry in entries if entry.provider in (_THIS_PROCESS, _CARRIED)]


def pack() -> list[bytes]:
    """Those classes, for `unpack`. One that cannot travel stays behind, since the job may not use it."""
    packed = []
    for cls in registered_here():
        with contextlib.suppress(Exception):
            packed.append(cloudpickle.dumps(cls))
    return packed


def unpack(packed: list[bytes]) -> None:
    """Register another process's classes, except under names that this process has given out itself."""
    for each in packed:
        with _lock, contextlib.suppress(Exception):
            registry().add(Entry(cloudpickle.loads(each), _CARRIED), replacing=(_CARRIED,))


def names(kind: str) -> list[str]:
    """The registered names of one kind of component."""
    if kind not in KINDS:
        raise unknown("kind of component", kind, KINDS)
    classes = (entry.component for entry in registry().entries)
    return list(dict.fromkeys(cls.name for cls in classes if cls.kind == kind and cls.listed))


def is_built_in(cls: type) -> bool:
    return any(entry.component is cls and entry.provider == "fsframe" for entry in registry().entries)


def build(kind: str, spec: Any) -> Any:
    """The component for a name, a mapping with "name" and settings, or a component."""
    if isinstance(spec, Component) and spec.kind == kind:
        return spec
    if kind == "evaluator" and hasattr(spec, "fit"):
        spec = {"model": spec}
    if isinstance(spec, str):
        spec = {"name": spec}
    if not isinstance(spec, Mapping):
        raise InputError(f'{kind} must be a name, a mapping with "name", or an instance of one, not {spec!r}.')
    settings = {key: value for key, value in spec.items() if key != "name"}
    if kind == "evaluator" and "model" in settings and spec.get("name", "model") == "model":
        cls = registry().find(kind, "model")
    elif "name" in spec:
        cls = registry().find(kind, spec["name"])
    else:
        raise InputError(f"{kind}.name is missing. Valid: {', '.join(names(kind))}.")
    check_keys(cls, settings, f"{kind}.")
    return cls(**settings)


def resolved(kind: str, spec: Any) -> Any:
    """Like `build`, but a built-in component without settings stays its name, which says all there is to say."""
    component = build(kind, spec)
    return component.name if is_built_in(type(component)) and not component.settings() else component


def builder(kind: str) -> Callable[[Any], Any]:
    """An attrs converter for a setting that is itself a component."""
    return lambda spec: build(kind, spec)
