"""The method, written slowly and plainly: all pairs, numerical integrals, Python sets."""

from collections import Counter

import numpy as np
from astropy.coordinates import angular_separation
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr

NODES, WEIGHTS = np.polynomial.legendre.leggauss(200)


def probability(z_1, sigma_1, z_2, sigma_2, window):
    """∫ dz G₁(z) ∫[z − w, z + w] G₂, integrating numerically over the narrower of the two."""
    if sigma_1 > sigma_2:
        z_1, sigma_1, z_2, sigma_2 = z_2, sigma_2, z_1, sigma_1
    if sigma_2 == 0:
        return float(abs(z_1 - z_2) <= window)
    x = 9 * NODES
    z = z_1 + sigma_1 * x
    inner = ndtr((z + window - z_2) / sigma_2) - ndtr((z - window - z_2) / sigma_2)
    return 9 * np.sum(WEIGHTS * np.exp(-x * x / 2) * inner) / np.sqrt(2 * np.pi)


def friends(catalog, b_p, b_z, p_th, lengths="scaled"):
    """Return the set of linked pairs (i < j). Scaled lengths need `catalog.nz`."""
    cosmology, z, z_err = catalog.cosmology, catalog.z, catalog.z_err
    distance = cosmology.comoving_transverse_distance(z).value * cosmology.h
    s = np.interp(z, *catalog.nz) ** (-1 / 3) if lengths == "scaled" else np.ones_like(z)
    w = s * cosmology.efunc(z) / 2997.92458 if lengths != "window" else np.ones_like(z)
    i, j = np.triu_indices(len(z), 1)
    ra, dec = np.radians(catalog.ra), np.radians(catalog.dec)
    angle = angular_separation(ra[i], dec[i], ra[j], dec[j])
    near = angle * (distance[i] + distance[j]) / 2 <= b_p * (s[i] + s[j]) / 2
    return {
        (a, b)
        for a, b in zip(i[near].tolist(), j[near].tolist(), strict=True)
        if probability(z[a], z_err[a], z[b], z_err[b], b_z * (w[a] + w[b]) / 2) >= p_th
    }


def components(n, pairs):
    i, j = np.array(list(pairs), int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(i)), (i, j)), (n, n)), directed=False)[1]


def partition(labels, covered=None):
    """Return the groups as a set of sets of rows; a negative label stands alone."""
    groups = {}
    for row, label in enumerate(np.asarray(labels).tolist()):
        if covered is None or covered[row]:
            groups.setdefault(label if label >= 0 else ("alone", row), set()).add(row)
    return {frozenset(group) for group in groups.values()}


def most(part, other):
    return len(part & other) > len(part) / 2


def verdict(found_labels, real_labels, covered, n_min, n_partner):
    """Return the sets of groups that each count of `Scores` counts."""
    pieces, halos = partition(found_labels, covered), partition(real_labels, covered)
    found, found_partners = ({g for g in pieces if len(g) >= n} for n in (n_min, n_partner))
    real, real_partners = ({g for g in halos if len(g) >= n} for n in (n_min, n_partner))
    pure = {f: r for f in found for r in real_partners if most(f, r)}
    complete = {r: f for r in real for f in found_partners if most(r, f)}
    overmerged = {f for f, n in Counter(complete.values()).items() if n >= 2}
    fragmented = {r for r, n in Counter(pure.values()).items() if n >= 2 and r in real}
    in_small_pieces = {row for piece in pieces if len(piece) < n_min for row in piece}
    shattered = {r for r in real if r not in complete and most(r, in_small_pieces)}
    return {
        "n_found": found,
        "n_real": real,
        "n_pure": pure,
        "n_complete": complete,
        "n_two_way_found": {f for f, r in pure.items() if most(r, f)},
        "n_two_way_real": {r for r, f in complete.items() if most(f, r)},
        "n_fragmented": fragmented,
        "n_overmerged": overmerged,
        "n_shattered": shattered,
        "n_swallowed": {r for r, f in complete.items() if f in overmerged},
        "n_broken": fragmented | shattered,
    }
