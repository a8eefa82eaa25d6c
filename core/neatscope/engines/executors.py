"""Where work is done: on threads for compiled code, in processes for Python, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from neatscope import trust
from neatscope.errors import NeatscopeError

CONNECT_SECONDS = 8
PARENT_POLL_SECONDS = 0.2
DASK_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application")
ONE_BLAS_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: Callable[[], int]  # a cluster can grow and shrink
    close: Callable[[], object]  # abandons whatever is under way
    shares_memory: bool = False
    check: Callable[[], None] = lambda: None  # raises if the work can never come back


def available_cores() -> int:
    """Respects a job scheduler's CPU affinity, and a container's quota."""
    from loky import cpu_count

    return int(cpu_count())


def threads(count: int) -> Workers:
    pool = ThreadPoolExecutor(count)
    return Workers(pool, lambda: count, lambda: pool.shutdown(wait=False, cancel_futures=True), shares_memory=True)


def processes(count: int) -> Workers:
    """loky's pool, since the standard one would run the user's script again in each worker."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),), env=ONE_BLAS_THREAD)
    return Workers(pool, lambda: count, lambda: pool.shutdown(kill_workers=True))


def _follow_parent(parent: int) -> None:
    """A worker leaves signals to its parent, which must save first, and never outlives it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.dup2(2, 1)  # What a user's code prints must not land among the parent's results.
    threading.Thread(target=watch, daemon=True).start()


def cluster(scheduler: trust.Scheduler) -> Workers:
    """Nothing else in neatscope makes a connection."""
    trust.require(scheduler.permission)
    address = scheduler.address
    try:
        from distributed import Client
    except ImportError as error:
        raise NeatscopeError("--scheduler needs Dask; install neatscope with its extra, [cluster]") from error
    for name in DASK_LOGGERS:  # They print tracebacks when a connection drops; `check` gives the cause in a line.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeatscopeError(
            f"no Dask scheduler answers at {address}; start one with `dask scheduler`, and give the address it prints"
        ) from error

    def check() -> None:
        if client.status != "running":
            raise NeatscopeError(f"lost the Dask scheduler at {address}; resume with another --scheduler, or `none`")

    def count() -> int:
        try:
            return sum(client.nthreads().values())
        except (OSError, AttributeError):  # The connection is gone, and `check` is about to say so.
            return 1

    return Workers(client.get_executor(pure=False), count, client.close, check=check)
