"""Where compiled code is kept between runs. An installed package may be read-only, so it is not there."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

import platformdirs


@cache
def cache_folder() -> Path:
    """Named after all the compiled sources, since Numba only watches the entry point's own file."""
    package = Path(__file__).parents[2]
    digest = hashlib.sha256(f"{package} {sys.version}".encode())
    for source in [*sorted(Path(__file__).parent.rglob("*.py")), package / "tasks" / "efforts.py"]:
        digest.update(f"{source.stat().st_mtime_ns}".encode() + source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("neatscope")
    return Path(root) / digest.hexdigest()[:16]


def is_cached(simulator: str) -> bool:
    return any(cache_folder().glob(f"*/{simulator}.*.nbc"))
