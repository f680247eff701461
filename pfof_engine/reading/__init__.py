"""Stage 0: from an astronomer's files to a catalog.

A file is opened as a `Source` (formats, join); its columns get roles (roles), become clean arrays
(values) and lose unwanted rows (where, columns); `galaxies` makes the catalog of them.
"""

import lazy_loader

# Names load on first use: the command line needs the options alone to print its help.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
