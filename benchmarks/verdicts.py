"""How often each test of modularity fires on nothing. It should be about 5%."""

import random
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import neatscope
from imitation import imitating, random_layers
from neatscope.analysis.lesions import probe_lesions
from neatscope.analysis.probe import Probe
from support import CONTROLLERS

NETWORKS = 300
SETS = 200  # of nodes, for each controller
LESIONED = (
    CONTROLLERS / "evolved" / "evolved-03.json",
    CONTROLLERS / "walker" / "walker-02.json",
    CONTROLLERS / "walker" / "walker-11.json",
    CONTROLLERS / "acrobot" / "acrobot-01.json",
)


def rate(name, fired):
    fired = list(fired)
    print(f"{name}: {sum(fired)} of {len(fired)}, {sum(fired) / len(fired):.1%}", flush=True)


def on_random_networks():
    for sizes, density in ((24, 4), 0.4), ((10, 8, 4), 0.45):
        networks = [random_layers(seed, sizes, density) for seed in range(NETWORKS)]
        chances = [neatscope.against_chance(network, live=True) for network in networks]
        rate(f"{sizes}: unlike chance", (chance.p <= 0.05 for chance in chances))
        rate(f"{sizes}: z of 2 or more", ((chance.z or 0) >= 2 for chance in chances))
        ranks = [neatscope.isolate_modules(network, imitating(network), workers=1).rank for network in networks]
        rate(f"{sizes}: isolation unlike random links", (rank.side != "within" for rank in ranks))


def on_random_sets(file):
    with Probe(file, episodes=6) as probe:
        nodes, rng = sorted({node for link in probe.network.wiring.edges for node in link}), random.Random(1)
        sets = {str(number): rng.sample(nodes, rng.randint(2, len(nodes) // 2)) for number in range(SETS)}
        lesions = probe_lesions(probe, sets, live=False)
    rate(f"{file.name}, {len(nodes)} nodes: lesion unlike random sets", (one.rank.side != "within" for one in lesions))


if __name__ == "__main__":
    on_random_networks()
    for file in LESIONED:
        on_random_sets(file)
