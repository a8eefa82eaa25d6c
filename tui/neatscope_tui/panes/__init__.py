"""The four views of a run: Monitor, Map, Inspect and Replay."""
