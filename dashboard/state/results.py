"""The frozen stages between a catalog and the plots: source → field → run.

Those of the mock are shared between visitors, in bounded caches. A visitor's own catalog never
enters them, so it goes when the visitor does.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached

from dashboard.state.workers import stand_by
from pfof_engine import (
    Catalog,
    Groups,
    Linking,
    MockSettings,
    Sweep,
    judge_groups,
    make_mock,
    sweep,
)
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.notices import notices
from pfof_engine.mock.sigma import Errors, describe_errors, with_sigma
from pfof_engine.output.recipe import Recipe
from pfof_engine.scoring.outcomes import Outcomes
from pfof_engine.scoring.real_groups import Halos, locate_halos
from pfof_engine.scoring.scores import RichnessLimits
from pfof_engine.tuning.axes import default_axes

Value = TypeVar("Value")

CACHED_GALAXIES = 2_000_000
"""In the cache of mocks, in the one cache of all their fields, and in a visitor's own fields."""


class _Waiting(threading.Condition):
    """A wait that takes no turn on the cores, and that ends if its job is called off."""

    def wait(self, timeout: float | None = None) -> bool:
        stand_by()
        return super().wait(0.05)


class Memo:
    """A bounded cache in which callers who ask for the same thing wait for one computation."""

    def __init__(self, capacity: int, size: Callable[[Any], int] = lambda value: 1) -> None:
        store: LRUCache[Hashable, Any] = LRUCache(capacity, size)
        remember = cached(store, key=lambda key, compute: key, condition=_Waiting())
        self._get = remember(lambda key, compute: compute())

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        return self._get(key, compute)


class _CatalogMemo(Memo):
    """Holds sources or fields. One that is still in use is found even after it has been evicted."""

    def __init__(self) -> None:
        least = CACHED_GALAXIES // 32
        super().__init__(CACHED_GALAXIES, lambda held: max(len(held.catalog), least))
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        self._in_use[key] = held = super().get(key, lambda: self._in_use.get(key) or compute())
        return held


_mocks, _mock_fields = _CatalogMemo(), _CatalogMemo()


@dataclass(frozen=True, eq=False)
class Source:
    """A catalog as it was made or read."""

    name: str
    """Users' text: escape it."""
    catalog: Catalog
    origin: Any
    """Where it came from: the `MockSettings` of the mock, or the `Recipe` that read a file."""
    errors: Errors
    halos: Halos | None
    memo: Memo = field(default_factory=lambda: Memo(4), repr=False)
    """For results that depend on the source alone."""
    _fields: Memo = field(default_factory=_CatalogMemo, repr=False)

    @classmethod
    def of(cls, name: str, catalog: Catalog, origin: Any = None) -> "Source":
        halos = None if catalog.truth is None else locate_halos(catalog, catalog.truth)
        return cls(name, catalog, origin, describe_errors(catalog), halos)

    @classmethod
    def read(cls, recipe: Recipe) -> "Source":
        """Read the catalog of `recipe`, which becomes the `origin`."""
        from pfof_engine import read_catalog

        path = str(recipe.catalog)
        return cls.of(Path(path).name, read_catalog(path, recipe.reading), recipe)

    @property
    def is_mock(self) -> bool:
        return isinstance(self.origin, MockSettings)

    def at(self, sigma: float, seed: int) -> "Field":
        """Return the catalog as the finder sees it at a photo-z error of `sigma`."""

        def compute() -> Field:
            return Field(sigma, measure(with_sigma(self.catalog, self.errors, sigma, seed)))

        mock = self.origin if self._fields is _mock_fields else None
        return self._fields.get((mock, sigma, seed), compute)


@dataclass(frozen=True, eq=False)
class Field:
    """A source at one photo-z error."""

    sigma: float
    geometry: Geometry
    memo: Memo = field(default_factory=lambda: Memo(64), repr=False)
    """For small results that depend on the field and not on b_p or b_z."""

    @property
    def catalog(self) -> Catalog:
        return self.geometry.catalog

    def heat_map(self, p_th: float, limits: RichnessLimits) -> Sweep:
        def compute() -> Sweep:
            return sweep(self.catalog, *default_axes(self.geometry, p_th), p_th, **vars(limits))

        return self.memo.get(("heat map", p_th, limits), compute)


@dataclass(frozen=True, eq=False)
class Run:
    """Groups at one setting, with all that the plots need worked out."""

    source: Source
    field: Field
    limits: RichnessLimits
    linking: Linking
    """The sliders' setting, which the refined method does not use."""
    groups: Groups
    outcomes: Outcomes | None
    """None without truth."""
    notices: list[str]

    @classmethod
    def of(
        cls, source: Source, field: Field, limits: RichnessLimits, linking: Linking, groups: Groups
    ) -> "Run":
        _ = groups.circles  # cached here, off the page's thread
        outcomes = None
        if field.catalog.truth is not None:
            outcomes = judge_groups(groups, min_partner_richness=limits.min_partner_richness)
        said = notices(groups) if groups.linking == linking else []
        return cls(source, field, limits, linking, groups, outcomes, said)

    @property
    def is_refined(self) -> bool:
        return self.groups.linking != self.linking


def mock_source(settings: MockSettings) -> Source:
    name = f"Mock light cone, i ≤ {settings.mag_limit:g}, seed {settings.seed}"

    def compute() -> Source:
        return replace(Source.of(name, make_mock(settings), settings), _fields=_mock_fields)

    return _mocks.get(settings, compute)
