"""A real Dask scheduler and its workers, on loopback."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from distributed import Client

from support import wait_for


@contextmanager
def cluster(workers=2):
    """Gives the address and the processes, the scheduler's first. They work in a folder of their own."""
    with tempfile.TemporaryDirectory() as folder:

        def start(*arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            processes.append(subprocess.Popen([sys.executable, "-m", "dask", *arguments, *local], cwd=folder, **quiet))

        processes, note = [], Path(folder) / "scheduler.json"
        try:
            start("scheduler", "--port", "0", "--scheduler-file", str(note))
            address = json.loads(wait_for(lambda: note.exists() and note.read_text()))["address"]
            for _ in range(workers):
                start("worker", address, "--nthreads", "1", "--no-nanny")
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=90)
            yield address, processes
        finally:
            for process in processes:
                process.kill()
                process.wait()
