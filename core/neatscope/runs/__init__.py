"""The run file, the runner process and its controls."""
