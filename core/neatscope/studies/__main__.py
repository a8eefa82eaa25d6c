"""A detached study: `python -m neatscope.studies STUDY_FILE LEASE_DESCRIPTOR`."""

import sys
from pathlib import Path

from neatscope.runs.control import Lease
from neatscope.studies.conductor import conduct

if __name__ == "__main__":
    conduct(Lease(Path(sys.argv[1]), int(sys.argv[2])))
