"""Each critical value against the finder itself, run on the whole catalog either side of it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from pfof_engine import Catalog, Groups, InputError, Truth, find_groups, judge_groups
from pfof_engine.groups.finder import regroup
from pfof_engine.inspection import (
    close_up,
    dendrogram,
    explain,
    inspect_group,
    merge_tree,
    worst_groups,
)
from pfof_engine.inspection.case import OTHER_METHOD
from pfof_engine.linking.links import connect, measure_pairs

KINDS = ["exact", "photo", "partial", "tabulated", "fixed"]


def components(case, **changed):
    return connect(case.groups.geometry, replace(case.groups.linking, **changed))


def host(case, component, real):
    """The component with more than half of a real group, or None."""
    labels, counts = np.unique(component[case.real_members(real)], return_counts=True)
    return labels[counts.argmax()] if 2 * counts.max() > counts.sum() else None


def either_side(case, threshold):
    """Components at the value, at the next tighter double, and at the offered setting."""
    name, value = threshold.parameter, threshold.value
    link = measure_pairs(case.groups.geometry, *threshold.link, case.groups.linking.b_z)
    assert value == (link.critical_b_p if name == "b_p" else link.probability)[0]
    tighter = math.nextafter(value, 0 if name == "b_p" else 1)
    offered = getattr(threshold.setting, name)
    return [components(case, **{name: v}) for v in (value, tighter, offered)]


def spread(ids, n=5):
    return np.unique(ids.to_numpy()[np.linspace(0, len(ids) - 1, n).astype(int)])


@pytest.mark.parametrize("kind", KINDS)
def test_merged_pairs_part_exactly_where_stated(run, kind):
    outcomes, breakups = run(kind, 0.13 if kind == "exact" else 0.08), set()
    for found in spread(worst_groups(outcomes, "overmerged").id):
        case = inspect_group(outcomes, found=found)
        for reason in explain(case, max_pairs=3).reasons:
            for threshold in (reason.b_p, reason.p_th) if len(reason.real) == 2 else ():
                if threshold.value is None:
                    a, b = (host(case, components(case, p_th=1), k) for k in reason.real)
                    assert kind == "exact" and a == b and a is not None
                    continue
                at, *past = (
                    {k: host(case, component, k) for k in reason.real}
                    for component in either_side(case, threshold)
                )
                assert len(set(at.values())) == 1 and None not in at.values()
                for hosts in past:
                    broken = tuple(k for k, label in hosts.items() if label is None)
                    assert broken == threshold.breaks_up
                    assert broken or len(set(hosts.values())) == 2
                breakups.add(bool(threshold.breaks_up))
    assert False in breakups and (kind == "exact" or True in breakups)


def is_joined(case, reason, component):
    if reason.pieces:
        return len({component[case.groups.members.of(k)[0]] for k in reason.pieces}) == 1
    label = host(case, component, case.id)
    covered = np.sum(component[case.judged.truth.covered] == label)
    return label is not None and covered >= case.judged.scores.min_partner_richness


@pytest.mark.parametrize("kind", KINDS)
def test_pieces_join_exactly_where_stated(run, kind):
    outcomes, seen = run(kind, 0.025), set()
    worst = worst_groups(outcomes, "fragmented")
    for real in {*spread(worst.id), *worst.id[worst.fragments >= 2][:2]}:
        case = inspect_group(outcomes, real=real)
        for reason in [r for r in explain(case).reasons if len(r.real) == 1][:3]:
            for threshold in reason.b_p, reason.p_th:
                name = threshold.parameter
                seen.add((bool(reason.pieces), threshold.value is None))
                if threshold.value is None:
                    loosest = getattr(case.groups.linking, name) * dendrogram.NEARBY[name]
                    assert not is_joined(case, reason, components(case, **{name: loosest}))
                else:
                    joined = [is_joined(case, reason, c) for c in either_side(case, threshold)]
                    assert joined == [True, False, True]
    assert {(True, False), (False, False), (False, True)} <= seen


@pytest.mark.parametrize("kind", ["photo", "partial"])
def test_two_way_intervals_match_reruns(run, kind):
    outcomes, n_edges = run(kind, 0.05), 0
    groups, real = outcomes.groups, outcomes.truth.groups
    for place in np.argsort(-real.richness)[:40:8]:
        tree = merge_tree(inspect_group(outcomes, real=real.id[place]))
        intervals = tree.two_way[real.id[place]]
        edges = [edge for pair in intervals for edge in pair if edge <= tree.end]
        n_edges += len(edges)
        probes = [*edges, *np.nextafter(edges, 0), *np.linspace(0.005, tree.end, 4)]
        offered = tree.nearest_match(real.id[place])
        for b_p in probes + ([offered.b_p] if offered else []):
            rerun = judge_groups(
                regroup(groups.geometry, replace(groups.linking, b_p=b_p)),
                min_partner_richness=outcomes.scores.min_partner_richness,
            )
            assert rerun.real.two_way[place] == any(a <= b_p < b for a, b in intervals)
        assert offered is None or rerun.real.two_way[place]
    assert n_edges >= 5


def test_merge_tree_at_the_current_value_is_the_found_group(run):
    outcomes = run("photo", 0.05)
    for found in 0, 5, 40:
        branches = merge_tree(inspect_group(outcomes, found=found)).branches
        now = branches[(branches.start <= 0.05) & (branches.stop >= 0.05)]
        assert outcomes.groups.richness[found] in now.richness.to_list()


def hand_made(points, halo, z=0.5, z_err=0.01, true_z=None):
    """Galaxies at (east, north) in units of about 0.1 h⁻¹ Mpc, linked at l_p = 0.105."""
    east, north = np.transpose(points) * 0.00435
    n = len(east)
    truth = Truth(np.array(halo), np.ones(n, bool), z=true_z)
    catalog = Catalog.from_arrays(east, north, np.broadcast_to(z, n), z_err, area=1, truth=truth)
    return find_groups(catalog, l_p=0.105, z_window=0.01, p_th=0.05)


def clump(east, n=4):
    return [(east, -0.1 * k) for k in range(n)]


def test_a_chain_far_from_the_group_is_found(monkeypatch):
    # Two clumps 4 apart; a hairpin of field galaxies, 1.2 apart, joins them 120 away.
    hairpin = [(east, 1.2 * k) for east in (0, 4) for k in range(1, 101)]
    hairpin += [(4 / 3, 120), (8 / 3, 120)]
    groups = hand_made([*clump(0), *clump(4), *hairpin, (900, 0)], [7] * 8 + [-1] * 203)
    reason = explain(inspect_group(groups, real=7)).reasons[0]
    assert reason.cause == "gap" and min(reason.b_p.link) >= 8
    assert reason.b_p.value == pytest.approx(0.133, rel=0.02)
    assert "202 interlopers" in reason.b_p.sentence

    monkeypatch.setattr(dendrogram, "MAX_CUTOUT", 10)  # it must not claim what it has not proven
    short = explain(inspect_group(groups, real=7)).reasons[0].b_p
    assert short.sentence == "No l_p up to 0.12 joins them."


@pytest.mark.parametrize(
    ("z", "z_err", "cause"),
    [(0.9, 0.01, "outlier"), (0.52, 0, "redshift"), (0.5, 0.3, "ceiling")],
)
def test_the_obstacle_is_named(z, z_err, cause):
    redshifts = np.array([0.5] * 3 + [z] * 2)
    groups = hand_made(clump(0, 5), [7] * 5, redshifts, z_err, true_z=np.full(5, 0.5))
    (reason,) = explain(inspect_group(groups, real=7)).reasons
    assert reason.cause == cause and reason.b_p.value is None
    assert "fails along the line of sight" in reason.why


def test_coincident_groups_never_part():
    groups = hand_made([(0, 0)] * 8, [1] * 4 + [2] * 4, z_err=0)
    case = inspect_group(groups, found=0)
    (reason,) = explain(case).reasons
    assert reason.b_p.setting is None and reason.p_th.setting is None
    assert merge_tree(case).two_way == {1: [], 2: []}


def test_every_pair_is_listed_or_counted(run):
    outcomes = run("photo", 0.08)
    worst = worst_groups(outcomes, "overmerged")
    case, n = inspect_group(outcomes, found=worst.id[0]), worst.swallowed[0]
    pairs = {frozenset(reason.real) for reason in explain(case, None).reasons}
    assert len(pairs) == n * (n - 1) // 2 > 1
    assert f"richest 1 of {len(pairs):,}" in explain(case, 1).note


def test_another_method_gets_no_link_rule_reasons(run):
    class Other(Groups):
        pass

    groups = run("photo", 0.08).groups
    other = Other.from_components(groups.geometry, groups.linking, groups.component, 4)
    explanation = explain(inspect_group(other, found=0))
    assert explanation.reasons == [] and explanation.note == OTHER_METHOD
    assert close_up(inspect_group(other, found=0)).links.empty
    with pytest.raises(InputError, match="paper's method only"):
        merge_tree(inspect_group(other, found=0))
