from dataclasses import replace

import numpy as np
import pytest

from neatscope.analysis.holding import hold_links, silence
from neatscope.genomes.neat_adapter import reference_network
from support import random_network


def subjects(recurrent):
    """Of every aggregation, but for a recurrent network, where only a sum is held without a delay."""
    for seed in range(30):
        network = random_network(seed, recurrent=recurrent, activations=("tanh",))
        if recurrent:
            sums = ("sum",) * len(network.biases)
            network = replace(network, wiring=replace(network.wiring, aggregations=sums))
        yield network, np.random.default_rng(seed).normal(size=(4, 6)).tolist()


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("degree", [0.25, 1.0])
def test_holding_an_input_s_links_is_feeding_it_a_blend_with_its_mean(recurrent, degree):
    for network, observations in subjects(recurrent):
        links = [link for link in network.wiring.edges if link[0] == -2]
        held, fed = reference_network(hold_links(network, links, {-2: 0.3}, degree)), reference_network(network)
        for first, second, *others in observations:
            blend = (1 - degree) * second + degree * 0.3
            assert held.activate([first, second, *others]) == pytest.approx(fed.activate([first, blend, *others]))


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_silenced_output_stays_at_its_mean(recurrent):
    for network, observations in subjects(recurrent):
        if 1 in network.wiring.schedule:
            muted = reference_network(silence(network, [1], {1: -0.4}))
            assert {muted.activate(observation)[1] for observation in observations} == {-0.4}
