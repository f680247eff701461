import numpy as np
import pytest

from pfof_engine.reading import Question, read_catalog


@pytest.fixture
def join(galaxies, tmp_path):
    def join(rows, group_id, **options):
        reference = galaxies["id", "ra", "dec"][rows]
        reference["group_id"] = group_id
        reference.write(tmp_path / "reference.csv", overwrite=True)
        return read_catalog(galaxies[:20], reference=tmp_path / "reference.csv", **options)

    return join


def test_only_halo_id_is_truth_and_text_works(galaxies):
    galaxies["group_id"] = ["b", "b", "", "-1", "a", "a"] * 5
    assert read_catalog(galaxies).truth is None
    truth = read_catalog(galaxies, columns={"halo_id": "group_id"}).truth
    assert list(truth.groups.richness) == [10, 10]
    assert list(truth.group_id[2:4]) == [-1, -1]


def test_zero_that_would_be_one_huge_group(galaxies):
    galaxies["halo_id"] = [1] * 4 + [0] * 26
    with pytest.raises(Question, match="--group-zero"):
        read_catalog(galaxies)
    assert list(read_catalog(galaxies, group_zero="field").truth.groups.richness) == [4]
    assert list(read_catalog(galaxies, group_zero="group").truth.groups.richness) == [26, 4]


@pytest.mark.parametrize("by", ["id", "position"])
@pytest.mark.parametrize("order", [1, -1])
def test_reference_rows_are_accounted_for(join, by, order):
    rows, groups = [0, 1, 1, 2, 3, 3, 25], ["5", "5", "5", "", "5", "6", "7"]
    catalog = join(rows[::order], groups[::order], reference_by=by)
    assert list(np.flatnonzero(catalog.truth.covered)) == [0, 1, 2]
    assert list(catalog.truth.group_id[:4]) == [5, 5, -1, -1]
    seen = catalog.report.reference
    assert (seen.n_matched, seen.n_unmatched, seen.n_duplicate, seen.n_conflicting) == (3, 1, 3, 1)


def test_reference_of_members_only(join):
    with pytest.raises(Question, match="members only"):
        join([0, 1, 2, 3], [1, 1, 2, 2])
    assert join([0, 1, 2, 3], [1, 1, 2, 2], reference_unlisted="field").truth.covered.all()
