"""The scheduler that a command works with: its own, inside the process, or the user's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from chalkwork.engine.parallel import thread_count
from chalkwork.errors import InputError
from chalkwork.language import _

_SECONDS = 10
_SETTINGS = {
    "dataframe.convert-string": False,  # It would turn labels that are numbers into text.
    # The embedded scheduler and its worker talk inside the process, and serve no pages.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # The worker's memory is the command's too. Paused for want of it, it would wait for ever.
    "distributed.worker.memory.pause": False,
}


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    try:
        import dask.dataframe
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError(
            _("A folder, a pattern or --scheduler needs Dask: pip install “chalkwork[dask]”.")
        ) from None
    # An error reaches the user once, from here.
    for name in "distributed", "distributed.client", "tornado", "tornado.application", "asyncio":
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with dask.config.set(_SETTINGS), TemporaryDirectory(prefix="chalkwork") as spilled:
        if address is None:
            client = Client(
                processes=False,
                n_workers=1,
                threads_per_worker=thread_count(),
                worker_dashboard_address="127.0.0.1:0",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                local_directory=spilled,
                silence_logs=logging.CRITICAL,
            )
        else:
            try:
                client = Client(address, timeout=_SECONDS)
                client.wait_for_workers(1, _SECONDS)
            except (OSError, ValueError):
                raise InputError(
                    _(
                        "No Dask scheduler with a worker answers at {address}: start them, or mend "
                        "--scheduler.",
                        address=address,
                    )
                ) from None
        with client:
            try:
                yield
            except KilledWorker:
                raise InputError(
                    _(
                        "The workers keep stopping on one file: give them more memory, or cut the files "
                        "smaller."
                    )
                ) from None
            except Exception as error:
                if client.status == "running" and not isinstance(
                    error, FutureCancelledError | CommClosedError
                ):
                    raise
                raise InputError(
                    _("The scheduler has gone. With --checkpoint, a fit resumes where it stopped.")
                ) from None
