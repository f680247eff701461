"""Probability Friends-of-Friends galaxy groups (Liu et al. 2008; Jian et al. 2014)."""
