"""The same walker study on this machine's cores, and on as many Dask workers."""

import os
import tempfile
import time

from common import support
from dask_cluster import cluster
from neatscope.engines.executors import available_cores

STUDY = ["study", "experiment-2", "--seeds=1", "--generations=8", "--test-episodes=2"]


def seconds(*options):
    started = time.monotonic()
    support.cli(*STUDY, *options)
    return time.monotonic() - started


with tempfile.TemporaryDirectory() as scratch:
    os.environ["NEATSCOPE_SESSIONS"] = scratch
    local = seconds("--out=local")
    with cluster(available_cores()) as (address, _):
        remote = seconds("--out=dask", "--scheduler", address)
    print(f"local {local:.1f} s, Dask {remote:.1f} s: {local / remote:.0%} of the local rate")
