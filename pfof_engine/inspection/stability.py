"""How much each group changes when the parameters are nudged. This needs no truth."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pfof_engine.arrays import Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.case import OTHER_METHOD, follows_link_rule
from pfof_engine.linking.links import connect

NUDGES = {"b_p": 1.1, "b_z": 1.25, "p_th": 1.25}
"""Each parameter in turn is divided and multiplied by its factor."""


def group_stability(groups: Groups) -> pd.DataFrame:
    """Rerun the finder at six nearby settings; return a row for each group, by `group_id`.

    Each setting has a column: the group's Jaccard index (shared members over members of either)
    with the component most like it. `stability` is their mean: 1 if nothing changes.
    """
    if not follows_link_rule(groups):
        raise InputError(OTHER_METHOD)
    columns = {}
    for (field, factor), name in zip(NUDGES.items(), groups.linking.named, strict=True):
        now = getattr(groups.linking, field)
        for sign, value in (("÷", now / factor), ("×", now * factor)):
            changed = {field: min(value, 1.0) if field == "p_th" else value}
            component = connect(groups.geometry, replace(groups.linking, **changed))
            columns[f"{name} {sign} {factor:g}"] = _best_jaccard(groups, component)
    frame = pd.DataFrame(columns)
    return frame.assign(stability=frame.mean(axis=1))


def _best_jaccard(groups: Groups, component: Ints) -> Floats:
    rows, n = groups.members.items, len(component)
    key = groups.group_id[rows].astype(np.int64) * n + component[rows]
    pairs, shared = np.unique(key, return_counts=True)
    group, label = np.divmod(pairs, n)
    best = np.zeros(len(groups))
    either = groups.richness[group] + np.bincount(component)[label] - shared
    np.maximum.at(best, group, shared / either)
    return best
