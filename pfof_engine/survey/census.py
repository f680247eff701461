"""The first pass: read the input piece by piece, and learn what holds for the whole sample."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog, DensityTable
from pfof_engine.catalog.footprint import Footprint, thinned
from pfof_engine.catalog.report import Report
from pfof_engine.errors import InputError
from pfof_engine.geometry.density import count_redshifts, estimate_density
from pfof_engine.geometry.distances import Distances
from pfof_engine.groups.notices import N_PROBES
from pfof_engine.linking.parameters import Linking
from pfof_engine.output.properties import magnitude_balance
from pfof_engine.output.recipe import Recipe
from pfof_engine.output.spectra import final_catalog
from pfof_engine.reading import Columns, read_catalog, read_footprint
from pfof_engine.reading.galaxies import count_repeats
from pfof_engine.reading.questions import NoRows
from pfof_engine.reading.shards import Shards
from pfof_engine.reading.survey import find_area, find_cosmology, read_density
from pfof_engine.reading.values import label_array
from pfof_engine.survey.cluster import Each
from pfof_engine.survey.store import Rows, Store, by_hash, stack, take

if TYPE_CHECKING:
    from astropy.cosmology import FLRW


@dataclass(frozen=True)
class Survey:
    """What every task is told. A galaxy's *index* is its place among the usable rows."""

    store: Store
    recipe: Recipe
    tile_size: int
    first_index: Ints
    """Of each piece of the input; then the number of galaxies."""
    edges: Floats
    """The declinations between tiles. Tiles are zones, so neither RA = 0 nor a pole is a border."""
    area: float
    cosmology: FLRW
    nz: DensityTable | None
    z_range: tuple[float, float]
    typical_error: float
    magnitude_balance: int
    n_replaced: int
    has_text_ids: bool
    is_scored: bool

    @property
    def linking(self) -> Linking:
        return self.recipe.linking()

    @property
    def n_galaxies(self) -> int:
        return int(self.first_index[-1])

    @property
    def n_pieces(self) -> int:
        return len(self.first_index) - 1

    @property
    def n_tiles(self) -> int:
        return len(self.edges) + 1

    def tile_of(self, dec: Floats) -> Ints:
        return np.searchsorted(self.edges, dec, "right")

    def tiles_within(self, dec: Floats, radius: Floats) -> tuple[Ints, Ints]:
        """Return the first and last tile that each circle, in degrees, may touch."""
        reach = radius * (1 + 1e-9) + 1e-12
        return self.tile_of(dec - reach), self.tile_of(dec + reach)

    def piece(self, k: int) -> tuple[Catalog, Catalog] | None:
        """Return a piece as it was read and as it is linked; None if it has no usable row."""
        if self.first_index[k] == self.first_index[k + 1]:
            return None
        catalog = self.store.get(f"piece-{k}")
        if self.has_text_ids:  # also where a piece has only numbers
            catalog = replace(catalog, id=label_array(pa.array(catalog.id).cast(pa.string())))
        catalog = replace(catalog, area=self.area, cosmology=self.cosmology, nz=self.nz)
        return catalog, final_catalog(catalog, self.recipe)

    def catalog(self, rows: Rows, **more: Any) -> Catalog:
        """Return any galaxies as a catalog with the survey's n(z)."""
        return Catalog(
            **{name: rows.get(name) for name in _CARRIED},  # type: ignore[arg-type]
            **{"area": self.area, **more},
            row=rows["index"],
            cosmology=self.cosmology,
            nz=self.nz,
        )


_CARRIED = ("ra", "dec", "z", "z_err", "id", "mag", "z_spec")


def rows_of(catalog: Catalog, first_index: int) -> Rows:
    """Return what linking and the group table need of a piece."""
    rows = {name: own for name in _CARRIED if (own := getattr(catalog, name)) is not None}
    halo = {"halo": catalog.truth.group_id} if catalog.truth else {}
    return rows | halo | {"index": first_index + np.arange(len(catalog))}


class _Tally(NamedTuple):
    report: Report
    z_counts: Rows
    z_range: tuple[float, float]
    decs: Floats
    magnitude_balance: int
    n_replaced: int
    has_text_ids: bool
    kinds: dict[str, str]


def take_census(
    recipe: Recipe, shards: Shards, store: Store, tile_size: int, each: Each
) -> tuple[Survey, Catalog]:
    """Return the survey, and an even sample of it that carries its report and footprint."""
    options, whole = recipe.reading, shards.whole()
    cosmology = find_cosmology(whole, options)
    nz = read_density(options.nz, cosmology.h) if options.nz else None
    given = read_footprint(options.footprint) if options.footprint else None
    n_pieces = -(-len(shards) // tile_size)
    absolute = recipe.with_paths(lambda _, path: str(Path(path).expanduser().absolute()))
    store.put("shards", shards)
    results = each("Reading", partial(_read, store, absolute, nz, tile_size), range(n_pieces))

    sizes, reasons, tallies = zip(*results, strict=True) if results else ((), (), ())
    tallies = tuple(tally for tally in tallies if tally)
    dropped: dict[str, int] = dict(sum(map(Counter, reasons), Counter()))
    if not tallies:
        Columns(whole.name, len(shards), np.arange(0), {}, {}, {}, {}, dropped).require_rows()
    _require_alike(tallies)
    first_index, report = np.cumsum([0, *sizes]), tallies[0].report
    n_galaxies = int(first_index[-1])
    decs = np.sort(np.concatenate([tally.decs for tally in tallies]))
    n_tiles = -(-n_galaxies // tile_size)
    survey = Survey(
        store,
        recipe,
        tile_size,
        first_index,
        edges=np.unique(decs[np.arange(1, n_tiles) * len(decs) // n_tiles]),
        area=1.0,
        cosmology=cosmology,
        nz=nz,
        z_range=(min(t.z_range[0] for t in tallies), max(t.z_range[1] for t in tallies)),
        typical_error=store.median("error", n_pieces, n_galaxies),
        magnitude_balance=sum(tally.magnitude_balance for tally in tallies),
        n_replaced=sum(tally.n_replaced for tally in tallies),
        has_text_ids=any(tally.has_text_ids for tally in tallies),
        is_scored="halo_id" in report.columns and recipe.min_richness > 1,
    )

    drawn = filter(None, each("Sampling", partial(_draw, survey), range(n_pieces)))
    sky, probes = map(stack, zip(*drawn, strict=True))
    positions = Columns(whole.name, 0, np.arange(len(sky["ra"])), sky, report.columns, {}, {}, {})
    area, area_from, footprint = find_area(positions, whole, options, given)
    if nz is None and survey.linking.lengths == "scaled":
        counts = count_redshifts(np.empty(0))
        for tally in tallies:
            counts[tally.z_counts["bin"]] += tally.z_counts["count"]
        nz = estimate_density(counts, area, Distances.of(cosmology, survey.z_range[1] + 0.1))
    survey = replace(survey, area=area, nz=nz)
    repeats = each("Checking ids", partial(_repeats, store, n_pieces), range(n_pieces))
    return survey, survey.catalog(
        probes,
        area_is_estimate=area_from == "estimate",
        known_footprint=footprint or Footprint.from_positions(sky["ra"], sky["dec"]),
        report=replace(
            report,
            source=whole.name,
            n_rows=len(shards),
            n_galaxies=n_galaxies,
            dropped=dropped,
            area=area,
            area_from=area_from,
            cosmology=cosmology.name,
            n_duplicate_ids=sum(repeats),
            n_beyond_nz=sum(tally.report.n_beyond_nz for tally in tallies),
            notes=whole.notes,
        ),
    )


def _read(
    store: Store, recipe: Recipe, nz: DensityTable | None, size: int, k: int
) -> tuple[int, dict[str, int], _Tally | None]:
    """Store a piece. Return its number of galaxies, the rows that it dropped, and its tally."""
    rows = slice(k * size, (k + 1) * size)
    try:
        source = store.get("shards").rows(rows)
        catalog = read_catalog(source, recipe.reading, area=1.0, nz=None)
    except NoRows as error:
        store.put_arrays(**{f"z_{k}": np.empty(0), f"error_{k}": np.empty(0)})
        return 0, dict(error.dropped), None
    except InputError as error:
        raise InputError(f"In the part from row {rows.start + 1:,} on: {error}") from None
    report, linked = catalog.report, final_catalog(catalog, recipe)
    assert report is not None
    row = catalog.row + rows.start
    ids = catalog.id if "id" in report.columns else row
    store.put(f"piece-{k}", replace(catalog, row=row, id=ids, known_footprint=None))
    error_per_z = linked.z_err / (1 + linked.z)
    store.put_arrays(**{f"z_{k}": np.sort(linked.z), f"error_{k}": np.sort(error_per_z)})
    counts = count_redshifts(linked.z)
    tally = _Tally(
        replace(report, n_beyond_nz=nz.count_beyond(catalog.z) if nz else 0),
        {"bin": np.flatnonzero(counts).astype(np.int16), "count": counts[counts > 0]},
        (linked.z.min(), linked.z.max()),
        np.sort(catalog.dec)[:: max(1, size // 256)].copy(),
        0 if catalog.mag is None else magnitude_balance(catalog.mag),
        0 if linked is catalog else int(np.isfinite(np.asarray(catalog.z_spec)).sum()),
        ids.dtype.kind == "U",
        {name: values.dtype.kind for name, values in catalog.extra.items()},
    )
    return len(catalog), dict(report.dropped), tally


def _require_alike(tallies: tuple[_Tally, ...]) -> None:
    for name in tallies[0].kinds:
        if len({tally.kinds[name] for tally in tallies}) > 1:
            raise InputError(
                f"Column {name} holds text in some parts and only numbers or blanks in others. "
                "Leave it out of --keep, or run without --workers and --scheduler."
            )


def _draw(survey: Survey, k: int) -> tuple[Rows, Rows] | None:
    """Return a piece's share of the positions that give the footprint, and of the even sample."""
    if (piece := survey.piece(k)) is None:
        survey.store.deal("ids", k, {}, np.arange(0))
        return None
    rows = rows_of(piece[1], survey.first_index[k])
    survey.store.deal("ids", k, {"id": rows["id"]}, by_hash(rows["id"], survey.n_pieces))
    ra, dec = thinned(rows["ra"], rows["dec"], survey.n_galaxies)
    step = max(1, survey.n_galaxies // N_PROBES)
    return {"ra": ra, "dec": dec}, take(rows, rows["index"] % step == 0)


def _repeats(store: Store, n_pieces: int, hand: int) -> int:
    rows = store.collect("ids", hand, n_pieces)
    return count_repeats(rows["id"]) if rows else 0
