"""Why one group came out as it did: close-ups, exact critical values, comparisons and marks."""

from pfof_engine.inspection.case import Case, inspect_group
from pfof_engine.inspection.closeup import close_up, member_flow
from pfof_engine.inspection.comparison import compare_runs
from pfof_engine.inspection.marks import Mark, mark_group, marks_table
from pfof_engine.inspection.merge_tree import merge_tree
from pfof_engine.inspection.pair import view_pair
from pfof_engine.inspection.reasons import explain
from pfof_engine.inspection.stability import group_stability
from pfof_engine.inspection.worst import worst_groups

__all__ = [
    "Case",
    "Mark",
    "close_up",
    "compare_runs",
    "explain",
    "group_stability",
    "inspect_group",
    "mark_group",
    "marks_table",
    "member_flow",
    "merge_tree",
    "view_pair",
    "worst_groups",
]
