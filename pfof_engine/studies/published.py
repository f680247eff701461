"""The values that Jian et al. (2014, arXiv:1305.1891) state as numbers.

Their curves and maps are not tabulated, so only these can be drawn beside ours.
"""

PAPER = "Jian et al. (2014)"

BY_SIGMA = {0.01: (0.77, 0.70), 0.06: (0.54, 0.49), 0.07: (0.52, 0.47)}
"""Optimal p1 and c1 at i ≤ 24.1, by photo-z error."""
DECLINE = 0.19, 0.14
"""The share of p1 and of c1 that is lost from σ = 0.03 to 0.07."""
BY_DEPTH = {"i ≤ 24.1": BY_SIGMA[0.06], "i ≤ 25.8": (0.51, 0.45), "M_i ≤ −19": (0.62, 0.61)}
CLUSTERS = 112, 116
"""Halos above 10¹⁴ h⁻¹ M☉ in 7 deg²: those detected, and all."""
RECOVERED_RICHNESS = 0.6
"""At least this share of the members of groups of 10 or more."""

BY_REDSHIFT = {
    "PS1MD04": {
        "p1": ((12, 26), (40, 111), (53, 136), (54, 105), (8, 44), (2, 4)),
        "c1": ((7, 15), (39, 78), (40, 60), (35, 53), (7, 19), (1, 2)),
    },
    "PS1MD07": {
        "p1": ((1, 3), (31, 40), (31, 73), (38, 70), (43, 84), (15, 34)),
        "c1": ((0, 6), (26, 87), (41, 98), (41, 62), (27, 43), (11, 13)),
    },
}
"""Successes and trials in bins of 0.2 from z = 0, in two real fields with σ ≈ 0.05."""

BY_COLOUR = {
    "EGS": {"recovery": ((43, 63), (99, 147)), "contamination": ((32, 75), (143, 242))},
    "PS1MD07": {"recovery": ((89, 121), (264, 396)), "contamination": ((111, 200), (532, 796))},
}
"""Successes and trials for red and for blue galaxies at 0.5 < z < 1, in two real fields."""
