"""The `pfof` command."""

import atexit
import errno
import gc
import io
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from pfof_engine.cli.find import find, tune
from pfof_engine.cli.match import match
from pfof_engine.cli.mock import mock
from pfof_engine.cli.study import study
from pfof_engine.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(mock)
app.command()(find)
app.command()(tune)
app.command()(match)
app.command()(study)

INTERRUPTED = 128 + signal.SIGINT


def _print_version(wanted: bool) -> None:
    if wanted:
        from pfof_engine.output.recipe_file import software

        print(software())
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find galaxy groups by Probability Friends-of-Friends (Jian et al. 2014)."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `app` and exit. A failure that the user can mend is one message, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # σ and ² must not break a narrow encoding
        sys.stdout.reconfigure(errors="replace")
    # The libraries make a million lasting objects; collecting among them took a sixth of a run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="pfof")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        full = error.errno == errno.ENOSPC or "Not enough space" in str(error)  # astropy's words
        cause = "The disk is full" if full else error.strerror or error
        _fail(f"{cause}: {error.filename}." if error.filename else f"{cause}.")
    except MemoryError:
        _fail("Out of memory. Select fewer galaxies with --where, or shorten the linking lengths.")
    except (SystemExit, KeyboardInterrupt) as leaving:
        # Once a command runs, typer passes Ctrl-C on as an exit status.
        if getattr(leaving, "code", INTERRUPTED) != INTERRUPTED:
            raise
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(INTERRUPTED) from None


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(1)
