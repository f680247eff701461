"""The baseline: PFOF as a competent SciPy user would write it."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import ndtr


def scipy_pfof(catalog, nz, b_p, b_z, p_th):
    """Return a component label for each galaxy. It is given n(z), which our engine must fit."""
    z, cosmology = catalog.z, catalog.cosmology
    grid = np.linspace(0, z.max(), 512)
    distance = CubicSpline(grid, cosmology.comoving_transverse_distance(grid).value * cosmology.h)(
        z
    )
    s = np.interp(z, *nz) ** (-1 / 3)
    w = s * cosmology.efunc(z) / 2997.92458
    ra, dec = np.radians(catalog.ra), np.radians(catalog.dec)
    xyz = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])

    i, j = _candidates(xyz, distance, s, b_p)
    angle = 2 * np.arcsin(np.linalg.norm(xyz[i] - xyz[j], axis=1) / 2)
    near = angle * (distance[i] + distance[j]) <= b_p * (s[i] + s[j])
    i, j = i[near], j[near]
    gap, window = z[i] - z[j], b_z * (w[i] + w[j]) / 2
    sigma = np.hypot(catalog.z_err[i], catalog.z_err[j])
    linked = ndtr((window - gap) / sigma) - ndtr((-window - gap) / sigma) >= p_th
    graph = coo_array((np.ones(linked.sum(), bool), (i[linked], j[linked])), (len(z), len(z)))
    return connected_components(graph, directed=False)[1]


def _candidates(xyz, distance, s, b_p):
    """Pair classes of galaxies by angular radius, so that a few near ones do not set it for all."""
    radius = s / distance
    level = np.maximum(np.ceil(np.log2(radius / np.percentile(radius, 85))), 0)
    classes = [np.flatnonzero(level == value) for value in np.unique(level)]
    trees = [KDTree(xyz[rows], balanced_tree=False, compact_nodes=False) for rows in classes]
    found = []
    for a, rows in enumerate(classes):
        reach = b_p * radius[rows].max()
        found.append(rows[trees[a].query_pairs(reach, output_type="ndarray")].T)
        for b, others in enumerate(classes[:a]):
            mixed = (s[rows].max() + s[others].max()) / (
                distance[rows].min() + distance[others].min()
            )
            pairs = trees[a].sparse_distance_matrix(
                trees[b], min(reach, b_p * mixed), output_type="ndarray"
            )
            found.append([rows[pairs["i"]], others[pairs["j"]]])
    return np.concatenate(found, axis=1)
