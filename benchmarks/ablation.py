"""The tuned search with each part switched off in turn: `python benchmarks/ablation.py [TASK STEPS]`."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from loky import ProcessPoolExecutor

SEEDS = (1, 2, 3)
PARTS = {
    "everything": {},
    "no edits": {"edits": 0},
    "no blends": {"blends": 0},
    "no steering": {"steering_cost": 0},
    "no rewiring toward a goal": {"rewiring_tries": 0},
    "no replays of elites": {"reevaluations": 0},
}


def measure(task, steps, options, seed):
    import neatscope

    with tempfile.TemporaryDirectory() as scratch:
        run = neatscope.run(task, steps=steps, options=options, seed=seed, workers=1, out=Path(scratch) / "run.db")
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
