"""A detached study: `python -m neatscope.analysis.studies STUDY_FILE LEASE_DESCRIPTOR`."""

import sys
from pathlib import Path

from neatscope.analysis.studies.conductor import conduct
from neatscope.runs.control import Lease

if __name__ == "__main__":
    conduct(Lease(Path(sys.argv[1]), int(sys.argv[2])))
