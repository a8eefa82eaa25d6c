"""The detached runner: `python -m neatscope.runs PATH LEASE_DESCRIPTOR`."""

import os
import sys
from pathlib import Path

from neatscope.runs.control import Lease
from neatscope.runs.runner import advance

if __name__ == "__main__":
    status = 1
    try:
        advance(Lease(Path(sys.argv[1]), int(sys.argv[2])))
        status = 0
    finally:
        os._exit(status)  # A thread may still be compiling, and cannot be interrupted.
