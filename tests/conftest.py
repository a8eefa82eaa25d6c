import shutil

import pytest

from neatscope.runs.control import is_owned, leave_request
from support import STORED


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
