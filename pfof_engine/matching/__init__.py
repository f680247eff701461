"""Groups against an outside list of clusters (Jian et al. 2014, Figures 13 to 16)."""
