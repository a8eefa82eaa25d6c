"""The tuned search with each part switched off in turn: `python benchmarks/ablation.py [TASK STEPS]`."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from loky import ProcessPoolExecutor

SEEDS = (1, 2, 3)
PARTS = {
    "everything": None,
    "no edits": ("search", "MUTANTS"),
    "no blends": ("search", "BLENDS"),
    "no steering": ("search", "STEERING_COST"),
    "no rewiring toward a goal": ("aiming", "EDIT_TRIES"),
    "no replays of elites": ("racing", "RECHECKS"),
}


def measure(task, steps, part, seed):
    from importlib import import_module
    from unittest.mock import patch

    import neatscope

    module, constant = part or ("search", "EMITTERS")
    values = vars(import_module(f"neatscope.search.tuned.{module}"))
    with tempfile.TemporaryDirectory() as scratch, patch.dict(values, {constant: 0} if part else {}):
        run = neatscope.run(task, steps=steps, seed=seed, workers=1, out=Path(scratch) / "run.db")
        found = neatscope.verify(run, episodes=16, champion_episodes=2, workers=1)
    return found.qd_score, found.optimism


if __name__ == "__main__":
    task, steps = sys.argv[1:] or ("lander", "40M")
    with ProcessPoolExecutor() as pool:
        jobs = {name: [pool.submit(measure, task, steps, part, seed) for seed in SEEDS] for name, part in PARTS.items()}
        for name, futures in jobs.items():
            scores, optimism = zip(*(future.result() for future in futures), strict=True)
            print(
                f"| {name} | {', '.join(f'{score / 1000:.0f}' for score in scores)} | {fmean(optimism):.1f} |",
                flush=True,
            )
