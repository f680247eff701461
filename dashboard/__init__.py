"""An interactive page on the PFOF engine: state, views and the launcher."""

import lazy_loader

# `show` loads on first use, so that `pfof --help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach("dashboard", submod_attrs={"notebook": ["show"]})
