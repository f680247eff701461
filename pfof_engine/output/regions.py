"""Sky regions for other programs: groups for DS9, and the footprint as a MOC."""

from pathlib import Path

from astropy.io import fits

from pfof_engine.catalog.footprint import FINEST, Footprint
from pfof_engine.groups.groups import Groups

DS9_HEADER = "# Region file format: DS9 version 4.1\nglobal color=green\nicrs\n"
_SMALLEST = 1.0  # arcseconds: DS9 draws nothing for a radius of 0


def ds9_regions(groups: Groups, first: int = 0) -> str:
    """Return a region file with each group's circle, labelled with its id, richness and z.

    If the ids start at a `first` above 0, the text continues a file and has no header.
    """
    ra, dec, radius, z, _, richness = (column.tolist() for column in groups.circles)
    circles = (
        f'circle({ra[k]:.6f},{dec[k]:.6f},{max(radius[k] * 3600, _SMALLEST):.2f}") '
        f"# text={{{first + k}: N={richness[k]} z={z[k]:.3f}}}\n"
        for k in range(len(groups))
    )
    return ("" if first else DS9_HEADER) + "".join(circles)


def write_moc(footprint: Footprint, path: Path) -> None:
    """Write a MOC 2.0 of ranges, the form that `Footprint` has, without loading a MOC library."""
    header = {"MOCVERS": "2.0", "MOCDIM": "SPACE", "ORDERING": "RANGE", "COORDSYS": "C"}
    ranges = fits.Column("RANGE", "1K", array=footprint.bounds)  # some readers refuse a bare K
    table = fits.BinTableHDU.from_columns([ranges], fits.Header(header | {"MOCORD_S": FINEST}))
    table.writeto(path)
