import shutil
import subprocess
import sys

import pytest

from neatscope.runs.control import is_owned, leave_request
from support import ROOT, STORED

COMPILE = """
import sys, neatscope, support
for name in sys.argv[1:]:
    task = neatscope.find_task(name)
    network = support.build(len(task.inputs), len(task.outputs), {(-1, 0): 1.0})
    neatscope.score(network, task, 1, workers=1)
"""


def pytest_sessionstart(session):
    """Compiles each simulator once, where parallel tests would all compile the same one."""
    if session.config.getoption("numprocesses") and not hasattr(session.config, "workerinput"):
        shares = (["walker", "retina"], ["lander", "acrobot"])
        for process in [
            subprocess.Popen([sys.executable, "-c", COMPILE, *tasks], cwd=ROOT / "tests") for tasks in shares
        ]:
            process.wait()


@pytest.fixture(autouse=True)
def sessions(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, and leaves no runner behind."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NEATSCOPE_SESSIONS", str(tmp_path / "sessions"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))  # where trust is recorded
    for name in ("NEATSCOPE_TRACEBACK", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    yield tmp_path / "sessions"
    for lock in list(tmp_path.rglob("*.lock")):
        if is_owned(lock.with_suffix("")):
            leave_request(lock.with_suffix(""), "stop")


@pytest.fixture
def stored(sessions):
    """A sessions folder with copies of the runs and the study that format 1 stored."""
    return shutil.copytree(STORED / "format-1", sessions)
