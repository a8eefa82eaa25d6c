"""Where compiled code is kept between runs. An installed package may be read-only, so it is not there."""

import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import numba
import platformdirs
from numba.core.registry import cpu_target

UNUSED_SECONDS = 30 * 24 * 3600  # after which the folder of another installation is deleted
DIGEST_LENGTH = 8  # of each half of a folder's name


def target_cpu() -> str:
    """The system, the model and the features of the CPU that Numba compiles for."""
    return ",".join(cpu_target.target_context.codegen().magic_tuple())


@cache
def cache_folder() -> Path | None:
    """The folder for this installation, CPU and source code; None if it cannot be written.

    Its name covers all the compiled sources, since Numba only watches an entry point's own file.
    """
    package = Path(__file__).parents[2]
    installation = _digest(package, sys.version, target_cpu())
    sources = [*sorted(Path(__file__).parent.rglob("*.py")), package / "tasks" / "efforts.py"]
    code = _digest(numba.__version__, [source.read_bytes() for source in sources])

    numba_root = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(numba_root, "neatscope") if numba_root else platformdirs.user_cache_path("neatscope")
    folder = root / (installation + code)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
        folder.touch()  # which marks it as used
    except OSError:
        return None
    _prune(folder)
    return folder


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:DIGEST_LENGTH]


def _prune(current: Path) -> None:
    """Deletes the folders of this installation's earlier code, and those that nothing has used for long."""
    for folder in current.parent.glob("[0-9a-f]" * 2 * DIGEST_LENGTH):
        with suppress(OSError):  # Another process may be pruning too.
            superseded = folder != current and folder.name[:DIGEST_LENGTH] == current.name[:DIGEST_LENGTH]
            if superseded or time.time() - folder.stat().st_mtime > UNUSED_SECONDS:
                shutil.rmtree(folder)


def is_cached(simulator: str) -> bool:
    """Whether episodes on this simulator can start without the compiler."""
    folder = cache_folder()
    return folder is not None and all(any(folder.glob(f"*/{module}.*.nbc")) for module in (simulator, "rollout"))
