"""Refusals that the user can settle by choosing, so that a page can ask instead of failing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from pfof_engine.errors import InputError


class Question(InputError):
    """The input is ambiguous: set the `ReadOptions` field `option` to one of `candidates`."""

    def __init__(self, message: str, option: str = "", candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.candidates = tuple(candidates)


class ColumnQuestion(Question):
    """No column, or more than one, could take `role`. The answer goes in the mapping `option`."""

    def __init__(
        self, message: str, option: str = "", candidates: Sequence[str] = (), role: str = ""
    ) -> None:
        super().__init__(message, option, candidates)
        self.role = role


class NoRows(InputError):
    """Every row was left out, for the reasons that `dropped` counts."""

    def __init__(self, message: str, dropped: Mapping[str, int] | None = None) -> None:
        super().__init__(message)
        self.dropped = dropped or {}


def flag(option: str) -> str:
    """Return the command-line spelling of an option. A mapping is given one column at a time."""
    return "--" + option.replace("columns", "column").replace("_", "-")


@contextmanager
def as_flags(options: Iterable[str]) -> Iterator[None]:
    """Respell Python's keywords as the command line's options in this block's refusals."""
    try:
        yield
    except InputError as error:
        keyword = rf"(?<![\w-])({'|'.join(options)})\b"
        raise InputError(re.sub(keyword, lambda name: flag(name[0]), str(error))) from None


def listing(names: Sequence[str], limit: int = 20) -> str:
    """Return names for a message, which stays short whatever the file holds."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(name[:40] for name in names[:limit]) + more
