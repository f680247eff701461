import gzip
import pickle
import re

import h5py
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from pfof_engine.errors import InputError
from pfof_engine.reading import Question, column_names, read_catalog

FORMATS = {
    "fits": {},
    "parquet": {},
    "votable": {},
    "hdf5": {"path": "galaxies", "serialize_meta": True},
    **{
        f"ascii.{kind}": {}
        for kind in ["ecsv", "csv", "tab", "ipac", "mrt", "basic", "commented_header"]
    },
}


def assert_same(catalog, table):
    for name in table.colnames:
        np.testing.assert_array_equal(getattr(catalog, name), table[name])


def as_csv(table):
    return "\n".join(",".join(map(str, row)) for row in [table.colnames, *table]) + "\n"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_format_is_told_from_content_and_blanks_are_dropped(galaxies, tmp_path, format):
    galaxies["z"] = MaskedColumn(galaxies["z"], mask=np.arange(30) == 0)
    galaxies.write(tmp_path / "t", format=format, **FORMATS[format])
    assert_same(read_catalog(tmp_path / "t", area=1), galaxies[1:])
    assert column_names(tmp_path / "t") == galaxies.colnames


@pytest.mark.parametrize("format", ["fits", "parquet", "ascii.ecsv", "ascii.csv"])
def test_header_gives_area_and_cosmology(galaxies, tmp_path, format):
    galaxies.meta["OMEGA_M"] = 0.25
    if format == "ascii.csv":
        (tmp_path / "t").write_text("# AREA = 2.0\n# OMEGA_M = 0.25\n" + as_csv(galaxies))
    else:
        galaxies.write(tmp_path / "t", format=format)
    catalog = read_catalog(tmp_path / "t")
    assert (catalog.area, catalog.cosmology.Om0, catalog.known_footprint) == (2, 0.25, None)
    assert read_catalog(tmp_path / "t", area=3, cosmology="wmap9").cosmology.name == "WMAP9"
    assert read_catalog(tmp_path / "t", where="dec > -0.9").area_is_estimate


SAVED = {
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ",").encode(),
    "Windows": lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 tabs": lambda t: t.replace(",", "\t").encode("utf-16"),
    "title": lambda t: ("Données 2024,,,,\n,,,,\n" + t + ",,,,\n").encode("cp1252"),
    "totals": lambda t: (t + "Total,,,,\n").encode(),
    "upper case": lambda t: t.upper().encode(),
    "empty rows": lambda t: t.replace("\n", "\n\n").encode(),
    "padded": lambda t: t.replace(",", "    ").encode(),
    "quoted": lambda t: re.sub(r"[^,\n]+", r'"\g<0>"', t).encode(),
    "units row": lambda t: t.replace("\n", "\n,deg,deg,,\n--,--,--,--,--\n", 1).encode(),
    "gzip": lambda t: gzip.compress(t.encode()),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("rows", [1, 30])
def test_text_as_people_save_it(galaxies, tmp_path, how, rows):
    (tmp_path / "t").write_bytes(SAVED[how](as_csv(galaxies[:rows])))
    assert_same(read_catalog(tmp_path / "t", area=1), galaxies[:rows])


@pytest.mark.parametrize("name", ["t.fits", "t.fits.gz", "t.parquet", "t.csv", "t.ecsv", "t.vot"])
def test_file_cut_short_is_refused(galaxies, tmp_path, name):
    path = tmp_path / name
    galaxies[np.arange(600) % 30].write(path, format="votable" if name == "t.vot" else None)
    data = path.read_bytes()
    path.write_bytes(data[: -20 if "csv" in name else len(data) * 2 // 3])
    with pytest.raises(InputError, match="cut short"):
        read_catalog(path, area=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows|not a table"),
        (b"ra,dec,z\n", "no rows"),
        (pickle.dumps([1]), "pickle"),
        (b"ra,dec,z\n#DIV/0!,2,0.1\n1,2,0.1\n", "'#DIV/0!' in row 1"),
        (b"1" * 200_000, "limit"),
        (b"ra,dec,z\n1,2,0.1\n1,2,oops\n", "'oops' in row 2"),
        (b"ra;dec;cz\n1.5;2.5;3,000\n1.5;2.5;4,000\n", "thousands"),
        (b'ra,dec,z,id\n1,2,0.1,a\n1,2,0.1,"b\n1,2,0.1,c\n', "never closed"),
        (b'<VOTABLE><STREAM href="other.fits"/></VOTABLE>', "links to its data"),
        (b'<VOTABLE><STREAM rights=">" href="other.fits"/></VOTABLE>', "links to its data"),
    ],
    ids=range(10),
)
def test_refusal_names_the_cause(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_catalog(tmp_path / "t", area=1, sigma_z=0)


def test_cut_inside_the_last_value_is_pointed_out(galaxies, tmp_path):
    (tmp_path / "t").write_text(as_csv(galaxies)[:-2])
    assert "cut short" in str(read_catalog(tmp_path / "t", area=1).report)


def test_sexagesimal_units_below_the_header(tmp_path):
    (tmp_path / "t").write_text('RAJ2000;DEJ2000;z\n"h:m:s";"d:m:s"; \n10 00 00.0;-00 30 00;0.5\n')
    catalog = read_catalog(tmp_path / "t", area=1, sigma_z=0)
    assert [*catalog.ra, *catalog.dec] == [150, -0.5]


def test_several_tables_are_a_question(galaxies, tmp_path):
    tables = [fits.BinTableHDU(galaxies[:n], name=name) for n, name in [(2, "A"), (30, "B")]]
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(tmp_path / "t")
    with pytest.raises(Question, match="--hdu"):
        read_catalog(tmp_path / "t")
    assert len(read_catalog(tmp_path / "t", hdu="b")) == 30


def test_hdf5_group_and_data_frame(galaxies, tmp_path):
    with h5py.File(tmp_path / "t", "w") as file:
        for name in galaxies.colnames:
            file[f"galaxies/{name}"] = galaxies[name].data
    assert_same(read_catalog(tmp_path / "t", area=1), galaxies)
    assert_same(read_catalog(galaxies.to_pandas().set_index("id"), area=1), galaxies)


def test_hdf5_attributes_and_links(galaxies, tmp_path):
    with h5py.File(tmp_path / "t", "w") as file:
        file.update({"ra": [1.0], "dec": [0.5], "z": [0.1]})
        file["ra"].attrs["unit"], file["dec"].attrs["units"] = np.bytes_("h"), "rad"
        file.attrs["area"] = [2.0]
    catalog = read_catalog(tmp_path / "t", sigma_z=0)
    assert [*catalog.ra, *catalog.dec, catalog.area] == pytest.approx([15, np.degrees(0.5), 2])
    (tmp_path / "other").write_bytes(bytes(8))
    with h5py.File(tmp_path / "t", "a") as file:
        file.create_dataset("id", (1,), "i8", external=[(str(tmp_path / "other"), 0, 8)])
    with pytest.raises(InputError, match="links to its data"):
        read_catalog(tmp_path / "t", sigma_z=0)


@pytest.mark.parametrize("name", ["t.fits", "t.ecsv", "t.parquet"])
def test_sky_coordinates_are_two_columns(tmp_path, name):
    Table({"c": SkyCoord([1, 2], [3, 4], unit="deg"), "z": [0.5] * 2}).write(tmp_path / name)
    catalog = read_catalog(tmp_path / name, area=1, sigma_z=0, columns={"ra": "c.ra", "dec": 2})
    assert [*catalog.ra, *catalog.dec] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: re.sub(r"(?m)^(\d+) ", r"\1    ", text),
        lambda text: text.replace("# ---", "# ---\n#"),
        lambda text: text + "#1 150 0 0.5 0.01\n",
    ],
    ids=["aligned", "blank header line", "row commented out"],
)
def test_ecsv_as_people_edit_it(galaxies, tmp_path, edit):
    path, ids = tmp_path / "t.ecsv", galaxies["id"].astype(str)
    Table({**galaxies, "id": ids}).write(path)
    path.write_text(edit(path.read_text()))
    assert_same(read_catalog(path, area=1), galaxies)


CDS = """\
Byte-by-byte Description of file: table1.dat
--------------------------------------------------------------------------------
   Bytes Format Units   Label  Explanations
--------------------------------------------------------------------------------
   1-  2  I2    h       RAh    ? Right ascension
   4-  5  I2    min     RAm    ? Right ascension
   7- 10  F4.1  s       RAs    ? Right ascension
      12  A1    ---     DE-    ? Declination
  13- 14  I2    deg     DEd    ? Declination
  16- 17  I2    arcmin  DEm    ? Declination
  19- 20  I2    arcsec  DEs    ? Declination
  22- 24  F3.1  ---     z      Redshift
--------------------------------------------------------------------------------
10 00 36.0 -00 30 36 0.1
                     0.2
01 30 00.0 +02 15 00 0.3
02 00 00.0  02 00 00 0.4
"""


@pytest.mark.parametrize("seconds", [True, False])
def test_cds_positions(tmp_path, seconds):
    (tmp_path / "t").write_text(CDS if seconds else re.sub(r".* (RAs|DEs) .*\n", "", CDS))
    catalog = read_catalog(tmp_path / "t", area=1, sigma_z=0)
    assert catalog.ra == pytest.approx([150 + 0.15 * seconds, 22.5, 30])
    assert catalog.dec == pytest.approx([-0.5 - 0.01 * seconds, 2.25, 2])


def test_join(galaxies, tmp_path):
    galaxies["id", "z", "z_err"][:0:-1].write(tmp_path / "z.csv")
    catalog = read_catalog(galaxies["id", "ra", "dec"], join=[tmp_path / "z.csv"])
    assert_same(catalog, galaxies[1:])
    galaxies["id", "z"][[0, 0, 1]].write(tmp_path / "twice.csv")
    with pytest.raises(InputError, match="duplicate"):
        read_catalog(galaxies, join=[tmp_path / "twice.csv"])
