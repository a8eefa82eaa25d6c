"""Does the compiled engine agree with Gymnasium? `python benchmarks/agreement.py TASK FILE...`

Each controller plays seeds 0 to 99 on both. It differs if its mean return is off by more than four standard
errors plus 0.5, if its ranks are as far off, or if a walker's mean foot contact is off by more than 0.02.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu, norm

import neatscope
from neatscope.engines.engine import Engine, Trial

SEEDS = range(100)


@dataclass
class Verdict:
    gap: float  # compiled minus Gymnasium
    beyond_noise: float
    differs: bool


def judge(returns, reference, contact=0.0, reference_contact=0.0):
    returns, reference = np.asarray(returns), np.asarray(reference)
    gap = returns.mean() - reference.mean()
    noise = 4 * np.sqrt(returns.var(ddof=1) / len(returns) + reference.var(ddof=1) / len(reference))
    # Ranks get the same allowance of 0.5.
    higher = mannwhitneyu(returns - 0.5, reference, alternative="greater").pvalue
    lower = mannwhitneyu(returns + 0.5, reference, alternative="less").pvalue
    differs = abs(gap) > noise + 0.5 or min(higher, lower) < norm.sf(4) or abs(contact - reference_contact) > 0.02
    return Verdict(gap, max(abs(gap) - noise, 0.0), bool(differs))


def foot_contact(task, episodes):
    feet = [index for index, name in enumerate(task.inputs) if name.endswith("foot contact")]
    return episodes.observations[:, feet].mean() if feet else 0.0


def play(task, files, engine, seeds=SEEDS):
    with Engine(task, engine) as player:
        return player.evaluate([Trial(neatscope.load_controller(file), seeds) for file in files])


def compare(task, files, seeds=SEEDS):
    pairs = zip(play(task, files, "compiled", seeds), play(task, files, "gymnasium", seeds), strict=True)
    return [
        (b.returns.mean(), judge(a.returns, b.returns, foot_contact(task, a), foot_contact(task, b))) for a, b in pairs
    ]


if __name__ == "__main__":
    results = compare(neatscope.find_task(sys.argv[1]), sys.argv[2:])
    for file, (reward, verdict) in zip(sys.argv[2:], results, strict=True):
        print(f"{file}  Gymnasium {reward:7.1f}  gap {verdict.gap:+6.1f}  {'DIFFERS' * verdict.differs}")
    gaps = np.array([verdict.gap for _, verdict in results])
    print(f"{sum(verdict.differs for _, verdict in results)} of {len(results)} differ")
    print(f"mean gap {gaps.mean():+.2f}, mean absolute gap {np.abs(gaps).mean():.2f}")
