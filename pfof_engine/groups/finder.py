"""The group finder."""

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.groups import MIN_RICHNESS, Groups
from pfof_engine.linking.links import connect
from pfof_engine.linking.parameters import Linking
from pfof_engine.parallel import Progress, no_progress


def find_groups(
    catalog: Catalog,
    b_p: float | None = None,
    b_z: float | None = None,
    p_th: float | None = None,
    *,
    l_p: float | None = None,
    l_z: float | None = None,
    z_window: float | None = None,
    min_richness: int = MIN_RICHNESS,
) -> Groups:
    """Find groups by Probability Friends-of-Friends (Liu et al. 2008; Jian et al. 2014).

    Two galaxies are friends if their projected distance is at most l_p, and the probability that
    they lie within l_z along the line of sight is at least `p_th`. Groups are friends of friends.

    Parameters
    ----------
    b_p, b_z
        l_p and l_z in units of the mean galaxy separation at the pair's redshift.
    p_th
        The probability threshold, 0 < p_th ≤ 1.
    l_p, l_z, z_window
        In place of `b_p` and `b_z`: fixed comoving lengths in h⁻¹ Mpc, or l_p and a window in z.
    min_richness
        Galaxies in smaller components get the `group_id` −1.

    Examples
    --------
    >>> catalog = Catalog.from_arrays([10, 10.001, 11], [0, 0, 0], [0.5, 0.51, 0.5], 0.02, area=1)
    >>> find_groups(catalog, l_p=0.2, l_z=10, p_th=0.1, min_richness=2).group_id.tolist()
    [0, 0, -1]
    """
    linking = Linking.from_names(b_p=b_p, b_z=b_z, p_th=p_th, l_p=l_p, l_z=l_z, z_window=z_window)
    return regroup(measure(catalog, linking.lengths), linking, min_richness)


def regroup(
    geometry: Geometry,
    linking: Linking,
    min_richness: int = MIN_RICHNESS,
    progress: Progress = no_progress,
) -> Groups:
    """Find groups in a catalog that has been measured already."""
    if geometry.lengths != linking.lengths:
        geometry = measure(geometry.catalog, linking.lengths)
    component = connect(geometry, linking, progress)
    return Groups.from_components(geometry, linking, component, min_richness)
