"""What visitors to a server may do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """The defaults suit a server whose visitors are unknown, as under plain `panel serve`."""

    server_paths: bool = False
    """Files on the server may be opened and written by their path."""
    uploads: bool = True
    studies: bool = True
    """Studies and other long work may be started."""


LOCAL = Policy(server_paths=True)
"""For the one user of a server on loopback."""
