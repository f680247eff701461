"""Fit halos one by one, each against the background and the halos accepted before it.

A halo is a central galaxy and λ satellites, expected at the density f = λ × profile(angle) ×
agreement(redshift). Where the density is already I, it raises the Poisson log-likelihood by
Σ ln(1 + f/I) − λ, and claims the share f/(f + I) of each galaxy.

Stored models rely on every constant here: a change needs a new model version.
"""

import math
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.jit import inline, kernel, summing_kernel
from pfof_engine.parallel import checkpoint, chunks, parallel_map
from pfof_engine.refined.sample import STEPS_PER_ROOT_Z, Sample
from pfof_engine.refined.zones import cone

# Columns of `Halos.fits`.
REDSHIFT, GAIN, SATELLITES, CONTESTED, CENTRE_FREE = range(5)

_MIN_SATELLITES = 3.0
_MIN_SCALE = (1 + _MIN_SATELLITES) ** (1 / 3)
_MAX_ITERATIONS = 5
_SEED_REACH = 0.45  # of the smallest halo's radius
_SEED_MARGIN, _MIN_SEED = 0.5, 1.3
_SEED_BRIGHTNESS = 0.75  # a known magnitude counts against a seed below this brightness
_CHANCE_CLAIM = 0.6  # for each background galaxy in that reach and one σ of redshift
_SPARE_REACH = 1.15  # so that a growing halo need not search again at every step
_MAX_SIGMAS = 4.0
_BRIGHTNESS_WEIGHT = 1.75
_RICHNESS_SCALE, _RICHNESS_SLOPE = 0.45, 0.74
_OUTSHINING = 3.0  # halves the claim on a satellite with 70% of the centre's flux
_T_NORM = 0.39235  # of Student's t with 15 degrees of freedom


class Template(NamedTuple):
    """The shape of a halo of N galaxies, and the evidence that it needs."""

    radius: float
    """Its edge, in units of s N^⅓, with s the mean separation."""
    core: float
    """Its core radius over its edge."""
    dispersion: float
    """Its scatter along the line of sight, in units of s N^⅓."""
    threshold: float
    """The gain in log-likelihood, with the centre's brightness, at which it is accepted."""


class Halos(NamedTuple):
    """The accepted halos, and their claims on each position of the sample."""

    centre: Ints
    fits: Floats
    host: Ints
    """For each position: the halo with the largest claim, or −1."""
    share: Floats
    """For each position: that claim over all of them and the background; 1 for a centre."""


class _Neighbours(NamedTuple):
    """Copied side by side, so that the loops over them use vector instructions."""

    position: Ints
    squared: Floats
    z: Floats
    variance: Floats
    density: Floats
    faintness: Floats
    claim: Floats

    @classmethod
    def room_for(cls, count: int) -> "_Neighbours":
        return cls(np.empty(count, np.int32), *np.empty((6, count)))


def fit_halos(sample: Sample, template: Template) -> Halos:
    """Try galaxies as centres, the most promising first, and keep the halos that pay their way."""
    n = len(sample.z)
    promise = np.empty(n)
    parallel_map(
        lambda s: _promise(sample, template, s.start, s.stop, _Neighbours.room_for(n), promise),
        chunks(n, 8192),
    )
    promise -= max(template.threshold - _SEED_MARGIN, _MIN_SEED)
    seeds = np.flatnonzero(promise > 0)
    seeds = seeds[np.argsort(-promise[seeds], kind="stable")]

    density, largest, host = sample.background.copy(), np.zeros(n), np.full(n, -1, np.int32)
    fits, near = np.full((len(seeds), 5), np.nan), _Neighbours.room_for(n)
    for part in chunks(len(seeds), 4096):
        checkpoint()
        claims = density, largest, host
        _pursue(sample, template, seeds, promise, part.start, part.stop, near, claims, fits)
    accepted = ~np.isnan(fits[:, GAIN])
    number = np.append(np.cumsum(accepted) - 1, -1).astype(np.int32)
    share = np.divide(largest, density, out=np.ones(n), where=np.isfinite(density))
    return Halos(seeds[accepted], fits[accepted], number[host], share)


@kernel
def _size(
    angle: Floats, window: Floats, limit: float, template: Template, z: float, satellites: float
) -> tuple[float, float]:
    """Return a halo's radius in degrees, and the variance of its members' true redshifts."""
    step = min(int(math.sqrt(z) * STEPS_PER_ROOT_Z), len(angle) - 1)
    scale = _MIN_SCALE if satellites == _MIN_SATELLITES else (1 + satellites) ** (1 / 3)
    radius = min(template.radius * scale * angle[step], limit)
    return radius, (template.dispersion * scale * window[step]) ** 2


@inline
def _search(
    sample: Sample,
    density: Floats,
    centre: int,
    radius: float,
    z: float,
    motion: float,
    near: _Neighbours,
) -> int:
    """Put the galaxies that might belong to a halo into `near`; return how many."""
    position, squared, near_z, near_variance, near_density, faintness, _ = near
    redshift, variance, flux_cubed = sample.z, sample.variance, sample.flux_cubed
    outshining = _OUTSHINING / flux_cubed[centre] if flux_cubed[centre] > 0 else 0.0
    # A curve's second peak may lie anywhere.
    kept, leeway = 0, math.inf if len(sample.curves) else variance[centre] + 2 * motion
    for k in range(cone(sample.zones, centre, radius, position, squared)):
        j, at = np.uint32(position[k]), np.uint32(kept)
        position[at], squared[at], near_density[at] = j, squared[k], density[j]
        near_z[at], near_variance[at] = redshift[j], variance[j]
        faintness[at] = 1 / (1 + outshining * flux_cubed[j])
        kept += (redshift[j] - z) ** 2 < _MAX_SIGMAS**2 * (variance[j] + leeway)
    return kept


@inline
def _tabulated(sample: Sample, j: int, z: float, blur: float) -> float:
    """Return a galaxy's curve at `z`, smoothed over the variance `blur` at three points."""
    row, total = sample.zones.row[j], 0.0
    for side in range(-1, 2):
        x = (z + side * math.sqrt(3 * blur) - sample.first_z) / sample.z_step
        if 0 <= x < sample.curves.shape[1] - 1:
            k = int(x)
            value = (k + 1 - x) * sample.curves[row, k] + (x - k) * sample.curves[row, k + 1]
            total += value * (1 / 6 if side else 2 / 3)
    return total / sample.z_step


@kernel
def _student(offset: float, variance: float) -> float:
    return _T_NORM / (math.sqrt(variance) * (1 + offset**2 / (15 * variance)) ** 8)


@kernel
def _claim(
    core: float, radius: float, z: float, blur: float, satellites: float, near: _Neighbours, n: int
) -> None:
    """Find f at each neighbour: a cored r⁻² profile that ends at `radius`, times Student's t."""
    _, squared, redshift, variance, _, faintness, claim = near
    core_squared = (core * radius) ** 2
    at_edge = 1 / (radius**2 + core_squared)
    amplitude = satellites / (math.pi * (math.log(1 + 1 / core**2) - 1 / (1 + core**2)))
    for k in range(n):
        profile = max(1 / (squared[k] + core_squared) - at_edge, 0.0) * faintness[k]
        claim[k] = amplitude * profile * _student(redshift[k] - z, variance[k] + blur)


@kernel
def _use_curves(sample: Sample, z: float, blur: float, near: _Neighbours, n: int) -> None:
    """Put each neighbour's tabulated p(z) in the place of Student's t, unless its z is exact."""
    position, _, redshift, variance, _, _, claim = near
    for k in range(n):
        if variance[k] > 0 and claim[k] > 0:
            claim[k] /= _student(redshift[k] - z, variance[k] + blur)
            claim[k] *= _tabulated(sample, position[k], z, blur)


@kernel
def _promise(
    sample: Sample, template: Template, begin: int, end: int, near: _Neighbours, promise: Floats
) -> None:
    """Add each galaxy's brightness to what a small halo around it would claim beyond chance."""
    for centre in range(begin, end):
        if sample.brightness[centre] < 0:  # the fainter 63% at their redshift
            promise[centre] = -np.inf
            continue
        z = sample.z[centre]
        radius, motion = _size(
            sample.angle, sample.window, sample.max_radius, template, z, _MIN_SATELLITES
        )
        n = _search(sample, sample.background, centre, _SEED_REACH * radius, z, motion, near)
        blur = sample.variance[centre] + 2 * motion
        _claim(template.core, radius, z, blur, _MIN_SATELLITES, near, n)
        if len(sample.curves):
            _use_curves(sample, z, blur, near, n)
        known = sample.flux_cubed[centre] > 0
        total = _BRIGHTNESS_WEIGHT * (sample.brightness[centre] - _SEED_BRIGHTNESS) * known
        crowd = sample.background[centre] * math.pi * (_SEED_REACH * radius) ** 2 * math.sqrt(blur)
        total -= _CHANCE_CLAIM * crowd
        for k in range(n):
            total += near.claim[k] / (near.claim[k] + near.density[k])
        promise[centre] = total


@summing_kernel
def _grow(
    sample: Sample, template: Template, centre: int, density: Floats, near: _Neighbours
) -> tuple[int, float, float]:
    """Let a halo's richness, size and redshift follow its claims, which are left in `near`.

    Returns the number of neighbours, the redshift and the gain in log-likelihood.
    """
    _, _, redshift, variance, before, _, claim = near
    z_centre = sample.z[centre]
    # A bright centre expects many satellites. That guess counts as much as one galaxy claimed.
    expected = _RICHNESS_SCALE * math.exp(_RICHNESS_SLOPE * sample.brightness[centre])
    trust = 1.0 if sample.flux_cubed[centre] > 0 else 0.0
    z, satellites, searched, n = z_centre, max(expected, _MIN_SATELLITES), 0.0, 0
    for iteration in range(_MAX_ITERATIONS):
        radius, motion = _size(
            sample.angle, sample.window, sample.max_radius, template, z, satellites
        )
        if radius > searched:
            searched = _SPARE_REACH * radius
            n = _search(sample, density, centre, searched, z, motion, near)
        own = sample.variance[centre] + motion
        # At first the halo's redshift is only as good as its centre's.
        blur = motion + own * (iteration == 0)
        _claim(template.core, radius, z, blur, satellites, near, n)
        if len(sample.curves):
            _use_curves(sample, z, blur, near, n)
        claimed, weight, moment = 0.0, 1 / own, z_centre / own
        for k in range(n):
            share, spread = claim[k] / (claim[k] + before[k]), variance[k] + motion
            pull = share / spread * ((redshift[k] - z) ** 2 < _MAX_SIGMAS**2 * (spread + own))
            claimed, weight, moment = claimed + share, weight + pull, moment + pull * redshift[k]
        wanted = max((claimed + trust) / (1 + trust / expected), _MIN_SATELLITES)
        shift = (moment / weight - z) ** 2 * weight  # squared, in units of its error
        settled = iteration > 0 and abs(wanted - satellites) < 0.05 * satellites and shift < 0.1
        if settled or iteration == _MAX_ITERATIONS - 1:
            break
        z, satellites = moment / weight, wanted

    # The centre must agree too, and a redshift that was free to move costs an Occam factor.
    gain = -satellites - 0.5 * (z_centre - z) ** 2 / own - 0.5 * math.log(weight * own)
    product = 1.0  # one logarithm serves many neighbours
    for k in range(n):
        product *= 1 + claim[k] / before[k]
        if product > 1e100:
            gain, product = gain + math.log(product), 1.0
    return n, z, gain + math.log(product)


@kernel
def _pursue(
    sample: Sample,
    template: Template,
    seeds: Ints,
    promise: Floats,
    begin: int,
    end: int,
    near: _Neighbours,
    claims: tuple[Floats, Floats, Ints],
    fits: Floats,
) -> None:
    density, largest, host = claims
    background = sample.background
    for halo in range(begin, end):
        centre = seeds[halo]
        free = math.log(background[centre] / density[centre])  # below 0 inside an earlier halo
        if promise[centre] + free < 0:
            continue
        n, z, gain = _grow(sample, template, centre, density, near)
        if not gain + free + _BRIGHTNESS_WEIGHT * sample.brightness[centre] > template.threshold:
            continue
        claimed = contested = 0.0
        for k in range(n):
            j, claim = near.position[k], near.claim[k]
            share = claim / (claim + density[j])
            claimed += share
            contested += share * (1 - background[j] / density[j])
            density[j] += claim
            if claim > largest[j]:
                largest[j], host[j] = claim, halo
        density[centre], largest[centre], host[centre] = np.inf, np.inf, halo
        fits[halo, REDSHIFT], fits[halo, GAIN], fits[halo, SATELLITES] = z, gain, claimed
        fits[halo, CONTESTED], fits[halo, CENTRE_FREE] = contested / (1 + claimed), free
