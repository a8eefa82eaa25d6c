"""What a run or a network does on its task: held-out scores, tests of its parts, and replays."""
