"""Networks that a run starts from, in place of random ones."""

from dataclasses import replace

from neatscope.genomes.network import Network

FIRST_GIVEN_NODE = 10**9  # far above the ids that new neurons take


def renumbered(network: Network, hidden_ids: dict[int, int]) -> Network:
    """With neat-python's ids for its inputs and outputs, and hidden ids that no new neuron can clash with.

    `hidden_ids` is shared by all of a run's starting networks, so that relatives still line up in a crossover.
    """
    wiring = network.wiring
    for node in wiring.hidden:
        hidden_ids.setdefault(node, FIRST_GIVEN_NODE + len(hidden_ids))
    inputs = tuple(range(-1, -len(wiring.inputs) - 1, -1))
    outputs = tuple(range(len(wiring.outputs)))
    hidden = tuple(hidden_ids[node] for node in wiring.hidden)
    new_id = dict(zip(wiring.inputs + wiring.neurons, inputs + outputs + hidden, strict=True))
    links = tuple((new_id[source], new_id[target]) for source, target in wiring.links)
    return replace(network, wiring=replace(wiring, inputs=inputs, outputs=outputs, hidden=hidden, links=links))
