"""What commands print: results on standard output, progress and errors on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


def say(lines: Iterable[str]) -> None:
    """Print lines as they are: names from files are never taken for markup."""
    for line in lines:
        print(line)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yield a `Progress` that draws a bar, if someone is watching."""
    if not sys.stderr.isatty():
        yield lambda fraction, step: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda fraction, step: bar.update(task, completed=fraction, description=step)
