"""Planning a run, its file, the process that advances it, and its champion."""
