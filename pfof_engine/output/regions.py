"""Groups as DS9 regions."""

from pfof_engine.groups.groups import Groups

_SMALLEST = 1.0  # arcseconds: DS9 draws nothing for a radius of 0


def ds9_regions(groups: Groups) -> str:
    """Return a region file with each group's circle, labelled with its id, richness and z."""
    ra, dec, radius, z, _, richness = (column.tolist() for column in groups.circles)
    circles = (
        f'circle({ra[k]:.6f},{dec[k]:.6f},{max(radius[k] * 3600, _SMALLEST):.2f}") '
        f"# text={{{k}: N={richness[k]} z={z[k]:.3f}}}\n"
        for k in range(len(groups))
    )
    return "# Region file format: DS9 version 4.1\nglobal color=green\nicrs\n" + "".join(circles)
