"""What visitors to a server may do."""

import re
from dataclasses import dataclass

# The folders of an absolute path. Their names may hold spaces, though not at either end.
_FOLDERS = re.compile(
    r"""(?<![^\s'"(=])(?:[A-Za-z]:|~)?(?:[/\\]+[^\s/\\][^/\\\n'",;:]*(?<! ))+[/\\]+"""
)


@dataclass(frozen=True)
class Policy:
    """The defaults suit a server whose visitors are unknown, as under plain `panel serve`."""

    server_paths: bool = False
    """Files on the server may be opened and written by their path."""
    uploads: bool = True
    studies: bool = True
    """Studies and other long work may be started."""

    def redact(self, message: str) -> str:
        """Return `message` as a visitor may see it: with file names in place of server paths."""
        return message if self.server_paths else _FOLDERS.sub("", message)


LOCAL = Policy(server_paths=True)
"""For the one user of a server on loopback."""
