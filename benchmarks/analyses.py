"""What z for a whole map costs, and `analyse` on controller files: the example's, or those that are named."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import neatscope
from neatscope.analysis.analyse import Behaviour, Structure
from neatscope.analysis.chance_map import measure_chances
from neatscope.analysis.controller import as_controller

EXAMPLES = Path(__file__).parents[1] / "sessions" / "examples"


def timed(name, work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    print(f"{name}: {time.perf_counter() - started:.1f} s", flush=True)


if __name__ == "__main__":
    elites = [replace(one, live_chance=None) for one in neatscope.Run(EXAMPLES / "best-walkers.db").elites().values()]
    timed(f"z for {len(elites)} cells", measure_chances, elites)
    for file in sys.argv[1:] or [EXAMPLES / "controllers" / "walker-paper.json"]:
        controller = as_controller(file)
        neatscope.score(controller.network, controller.task, 1)  # so that compiling is not timed
        name = f"{controller.name}, {len(controller.network.weights):,} links"
        timed(f"{name}: Q against chance", Structure.of, controller.network)
        timed(f"{name}: isolation, inputs and lesions", Behaviour.of, controller)
