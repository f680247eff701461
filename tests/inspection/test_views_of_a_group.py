import json
from dataclasses import replace

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from scipy.integrate import trapezoid

from pfof_engine import InputError, MockSettings, find_groups, judge_groups, make_mock
from pfof_engine.groups.finder import regroup
from pfof_engine.inspection import (
    close_up,
    compare_runs,
    explain,
    group_stability,
    inspect_group,
    mark_group,
    marks_table,
    member_flow,
    merge_tree,
    view_pair,
    worst_groups,
)
from pfof_engine.linking.links import list_links
from pfof_engine.scoring.outcomes import Outcome


def test_worst_lists_agree_with_the_scores(run):
    outcomes = run("photo", 0.05)
    broken, merged = worst_groups(outcomes, "fragmented"), worst_groups(outcomes, "overmerged")
    assert len(broken) == outcomes.scores.n_broken and broken.outside.is_monotonic_decreasing
    assert merged.swallowed.sum() == outcomes.scores.n_swallowed > 0
    members = outcomes.truth.group_id == broken.id[0]
    largest = np.bincount(outcomes.groups.component[members]).max()
    assert broken.outside[0] == members.sum() - largest
    for failure, side in ("spurious", "found"), ("missed", "real"):
        ids = worst_groups(outcomes, failure).id
        assert {inspect_group(outcomes, **{side: k}).verdict for k in ids} == {failure}


@pytest.mark.parametrize("kind", ["photo", "partial"])
def test_close_up_and_flow(run, kind):
    outcomes = run(kind, 0.05)
    groups, truth, catalog = outcomes.groups, outcomes.truth, outcomes.groups.catalog
    case = inspect_group(outcomes, found=1)
    view = close_up(case, max_links=10**6)
    rows = view.galaxies.row.to_numpy()
    found, real = groups.group_id == 1, np.isin(truth.group_id, case.real) & truth.covered
    expected = {
        "member": found & real,
        "interloper": found & ~real & truth.covered,
        "lost": real & ~found,
        "uncovered": found & ~truth.covered,
    }
    for role, wanted in expected.items():
        assert set(rows[view.galaxies.role == role]) == set(np.flatnonzero(wanted))

    centre = SkyCoord(case.circle.ra, case.circle.dec, unit="deg")
    angle = SkyCoord(catalog.ra[rows], catalog.dec[rows], unit="deg").separation(centre).rad
    distance = catalog.cosmology.comoving_transverse_distance(case.circle.z) * catalog.cosmology.h
    assert np.allclose(np.hypot(view.galaxies.east, view.galaxies.north), angle * distance.value)

    everywhere = list_links(groups.geometry, groups.linking)
    inside = (found | real)[everywhere.i] & (found | real)[everywhere.j]
    assert sorted(view.links.probability) == sorted(everywhere.probability[inside])
    thinned = close_up(case, max_links=len(case.rows))
    assert len(thinned.links) == len(case.rows) and "links" in thinned.note

    flow = member_flow(case)
    assert flow["count"].sum() == np.sum((found | real) & truth.covered)
    assert flow["count"][0] == np.sum(found & truth.covered & (truth.group_id == case.real[0]))


@pytest.mark.parametrize("kind", ["exact", "photo", "tabulated", "mixed", "mixed tabulated"])
def test_pair_view_agrees_with_the_finder_and_its_own_curves(run, kind):
    groups = run({"mixed": "photo"}.get(kind, kind.split()[-1]), 0.05).groups
    geometry, linking = groups.geometry, groups.linking
    rows = groups.members.of(0)[::3][:12]
    if "mixed" in kind:
        z_err = np.where(
            np.isin(np.arange(len(groups.catalog)), rows[::2]), 0, groups.catalog.z_err
        )
        geometry = replace(geometry, catalog=replace(groups.catalog, z_err=z_err))
    friends = set(map(frozenset, zip(*list_links(geometry, linking)[:2], strict=True)))
    views = [view_pair(geometry, linking, i, j) for n, i in enumerate(rows) for j in rows[:n]]
    assert len({view.linked for view in views}) == 2
    for view in views:
        assert view.linked == (frozenset(view.rows) in friends)
        assert ("on the sky" in view.sentence) == (view.distance > view.l_p)
        assert ("line of sight" in view.sentence) == (view.probability < linking.p_th)
        if view.difference.is_exact:
            assert view.probability == (abs(view.difference.z[0]) <= view.window)
        else:
            inside = np.linspace(-view.window, view.window, 99)
            area = trapezoid(np.interp(inside, *view.difference, left=0, right=0), inside)
            assert area == pytest.approx(view.probability, rel=0.1, abs=2e-4)


def test_comparison_lists_what_changed(run):
    before, after = run("photo", 0.025), run("photo", 0.05)
    scores, fixed, broken = compare_runs(before, after)
    was, now = (set(o.truth.groups.id[o.real.outcome == Outcome.TWO_WAY]) for o in (before, after))
    assert set(fixed.id) == now - was != set() and set(broken.id) == was - now != set()
    assert set(fixed.after) == set(broken.before) == {"two-way"}
    assert scores.change["c1"] == after.scores.c1 - before.scores.c1 > 0
    assert scores.better["c1"] == scores.better["n_broken"] == 1
    with pytest.raises(InputError, match="different real groups"):
        compare_runs(before, run("partial", 0.05))


def test_without_truth(run):
    judged = run("photo", 0.05).groups
    groups = find_groups(replace(judged.catalog, truth=None), **judged.linking.named)
    case = inspect_group(groups, found=2)
    assert set(close_up(case).galaxies.role) == {"member", "neighbour"}
    assert merge_tree(case).branches.own.max() == groups.richness[2]
    assert explain(case).reasons == []

    stability = group_stability(groups)
    nudged = regroup(groups.geometry, replace(groups.linking, b_p=0.05 / 1.1)).component
    for number in 0, 2, 30:
        own = groups.group_id == number
        overlaps = [np.sum(own & (nudged == k)) / np.sum(own | (nudged == k)) for k in nudged[own]]
        assert stability["b_p ÷ 1.1"][number] == max(overlaps)
    assert stability.stability.max() == 1 > stability.stability.min()


def test_marks_keep_their_meaning(run):
    groups = run("photo", 0.05).groups
    mark = mark_group(inspect_group(groups, found=9), "overmerged", "two cores")
    members = np.flatnonzero(groups.group_id == 9)
    (row,) = marks_table([mark]).to_dict("records")
    assert json.loads(row["members"]) == [str(k) for k in groups.catalog.id[members]]
    assert (row["b_p"], row["b_z"], row["remark"]) == (0.05, groups.linking.b_z, "two cores")

    looser = run("photo", 0.08).groups
    assert mark.follow(looser) == (looser.group_id[members[0]], len(members))
    assert len(mark.rows_in(make_mock(MockSettings(area=0.15, seed=4)))) == 0


def test_bad_requests_are_named(run):
    outcomes = run("photo", 0.05)
    groups = outcomes.groups
    bare = find_groups(replace(groups.catalog, truth=None), **groups.linking.named)
    for request, words in [
        (lambda: inspect_group(outcomes), "Name one group"),
        (lambda: inspect_group(outcomes, found=len(groups)), "no found group"),
        (lambda: inspect_group(outcomes, real=10**15), "no real group"),
        (lambda: inspect_group(bare, real=1), "needs real groups"),
        (lambda: worst_groups(outcomes, "odd"), "choose from"),
        (lambda: view_pair(groups.geometry, groups.linking, 0, -1), "two rows"),
        (lambda: mark_group(inspect_group(outcomes, found=0), "odd"), "choose from"),
    ]:
        with pytest.raises(InputError, match=words):
            request()


def test_a_run_with_no_groups(run):
    outcomes = judge_groups(find_groups(run("photo", 0.05).groups.catalog, 1e-5, 1, 0.5))
    assert worst_groups(outcomes, "overmerged").empty
    case = inspect_group(outcomes, real=worst_groups(outcomes, "fragmented").id[0])
    assert set(close_up(case).galaxies.role) == {"lost", "neighbour"}
    assert set(member_flow(case).target) == {"no group"}
    assert merge_tree(case).two_way == {case.id: []}
    assert explain(case).reasons[0].b_p.value is None
