"""Held-out scores, lesions, replays, studies and their reports."""
