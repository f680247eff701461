"""Probability Friends-of-Friends galaxy groups (Liu et al. 2008; Jian et al. 2014)."""

import lazy_loader

# Names are listed in __init__.pyi and load on first use, so that `pfof --help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
