"""Two runs on the same galaxies: two settings, two redshift errors or two methods."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pfof_engine.arrays import Bools
from pfof_engine.errors import InputError
from pfof_engine.inspection.case import real_verdicts
from pfof_engine.inspection.worst import real_table
from pfof_engine.scoring.outcomes import Outcome, Outcomes
from pfof_engine.scoring.real_groups import Halos, locate_halos
from pfof_engine.scoring.scores import SCORE_NAMES

_COUNTS = "n_found", "n_broken", "n_swallowed"
_GOOD_SIGN = {"g1": -1, "g1_tilde": -1, "n_found": 0, "n_broken": -1, "n_swallowed": -1}


class Comparison(NamedTuple):
    scores: pd.DataFrame
    """A row for each score: `before`, `after`, `change`, and `better` (1, −1, or 0 for neither)."""
    fixed: pd.DataFrame
    """Real groups whose outcome became two-way, richest first, with both verdicts."""
    broken: pd.DataFrame
    """Real groups whose outcome was two-way and no longer is."""


def compare_runs(before: Outcomes, after: Outcomes, halos: Halos | None = None) -> Comparison:
    """Return the change in each score, and the real groups that were fixed or broken.

    Both are results of `judge_groups` on the same real groups. Only groups that count in both
    runs are listed.
    """
    if not all(map(np.array_equal, before.truth.groups, after.truth.groups)):
        raise InputError("The two runs have different real groups, so they cannot be compared.")
    names = [*SCORE_NAMES, *_COUNTS]
    old, new = (np.array([getattr(run.scores, n) for n in names]) for run in (before, after))
    better = np.sign(np.nan_to_num(new - old)) * [_GOOD_SIGN.get(name, 1) for name in names]
    scores = {"before": old, "after": new, "change": new - old, "better": better.astype(int)}

    located = halos or locate_halos(after.groups.catalog, after.truth)
    was_right, is_right = (run.real.outcome == Outcome.TWO_WAY for run in (before, after))

    def listed(changed: Bools) -> pd.DataFrame:
        places = np.flatnonzero(changed & before.real.counted & after.real.counted)
        frame = real_table(after, places, located)
        frame.insert(2, "before", real_verdicts(before, places))
        frame.insert(3, "after", real_verdicts(after, places))
        return frame.sort_values("richness", ascending=False, kind="stable", ignore_index=True)

    return Comparison(
        pd.DataFrame(scores, names), listed(is_right & ~was_right), listed(was_right & ~is_right)
    )
