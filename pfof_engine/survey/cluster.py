"""All that is asked of Dask: to map a function over items, and to repeat the tasks it loses."""

import logging
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from pfof_engine.errors import InputError
from pfof_engine.output.recipe_file import software
from pfof_engine.parallel import Progress, checkpoint, threads

Each = Callable[[str, Callable[[Any], Any], Iterable[Any]], list[Any]]
"""Given a step's name, a function and items: the function's results, in order."""

_SETTINGS = {
    # Tasks leave nothing in Dask's memory, so a worker that paused to spill would never resume.
    **{f"distributed.worker.memory.{action}": False for action in ("target", "spill", "pause")},
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.comm.timeouts.connect": "20s",
}
_LEAST_MEMORY = 400e6


def require_dask(workers: int | None, memory: str | None, scheduler: str | None) -> None:
    """Refuse a cluster that cannot be had."""
    if (scheduler is None) == (workers is None) or (memory and scheduler is not None):
        raise InputError("Give either --workers, with --worker-memory if you like, or --scheduler.")
    if scheduler is not None and not scheduler.rpartition(":")[2].isdecimal():
        raise InputError(
            f"--scheduler takes an address such as tcp://HOST:8786, not {scheduler!r}."
        )
    if not all(map(find_spec, ("distributed", "cryptography") if workers else ["distributed"])):
        raise InputError(
            '--workers and --scheduler need Dask: in the clone, pip install ".[survey]". '
            "Without them, one process reads the whole folder."
        )
    from dask.utils import parse_bytes

    try:
        enough = memory is None or parse_bytes(memory) >= _LEAST_MEMORY
    except (ValueError, OverflowError):
        enough = False
    if not enough:
        raise InputError(f"--worker-memory takes a size from 400MB, such as 2GB, not {memory!r}.")


@contextmanager
def open_cluster(
    workers: int | None,
    memory: str | None,
    scheduler: str | None,
    scratch: Path,
    progress: Progress,
) -> Iterator[Each]:
    """Start a local cluster, or join one. `progress` hears of each step from 0 to 1."""
    import dask
    import distributed

    def each(step: str, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        progress(0, step)
        places, results = {}, {}
        for k, item in enumerate(items):
            places[client.submit(_task, function, item, pure=False)] = k
        total = len(places)
        for future in distributed.as_completed(places, loop=client.loop):
            checkpoint()
            results[places.pop(future)] = future.result()
            future.release()  # or Dask would redo it, should its worker die
            progress(len(results) / total, step)
        return [results[k] for k in range(total)]

    with ExitStack() as stack:
        progress(0, "Starting workers")
        if scheduler is None:
            stack.enter_context(dask.config.set({**_SETTINGS, "temporary-directory": str(scratch)}))
            client = stack.enter_context(_local_client(workers, memory))
        else:
            client = stack.enter_context(_remote_client(scheduler, scratch))
        try:
            yield each
        except distributed.KilledWorker:
            raise InputError(
                "Workers keep dying on the same task, most likely for lack of memory. "
                "Give them more (--worker-memory), or lower --tile-size or the linking lengths."
            ) from None
        except distributed.client.FutureCancelledError:
            raise InputError("The Dask scheduler was lost. Nothing was written.") from None


def _task(function: Callable[[Any], Any], item: Any) -> Any:
    import pyarrow as pa

    with threads(1):  # Dask fills the cores
        result = function(item)
    pa.default_memory_pool().release_unused()
    return result


@contextmanager
def _local_client(workers: int | None, memory: str | None) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory or 0,
            host="127.0.0.1",
            security=True,  # whoever can connect can run code, and loopback is open to all users
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "preload": [__name__]},
            preload=[__name__],
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def dask_setup(server: Any) -> None:
    """Close the HTTP port, which Dask opens even without a dashboard. Dask calls this by name."""
    server.http_server.stop()
    if current_thread() is main_thread():  # a worker: on Ctrl-C, the client stops it quietly
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _remote_client(address: str, scratch: Path) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout="10s", set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address} ({error})."
        ) from None
    with client:
        try:
            answers = set(client.run(_readiness, scratch).values())
        except ImportError:
            answers = {None}
        if answers - {(software(), True)}:
            raise InputError(
                f"--scheduler: each worker needs {software()}, and must see the catalog and --out "
                "under the same paths as this process, on a shared file system."
            )
        yield client


def _readiness(scratch: Path) -> tuple[str, bool]:
    return software(), scratch.is_dir()
