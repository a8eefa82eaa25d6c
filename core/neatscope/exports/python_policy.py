"""A controller as a Python module that needs only the standard library."""

import inspect
from pprint import pformat

from neatscope.analysis.controller import Controller
from neatscope.genomes.controller_file import check_runnable
from neatscope.tasks.actions import as_array
from neatscope.tasks.observations import Observations

# The same arithmetic as neat-python's functions, to the last bit.
_ACTIVATIONS = {
    "clamped": "max(-1.0, min(1.0, z))",
    "identity": "z",
    "relu": "z if z > 0.0 else 0.0",
    "sigmoid": "1.0 / (1.0 + math.exp(-max(-60.0, min(60.0, 5.0 * z))))",
    "tanh": "math.tanh(max(-60.0, min(60.0, 2.5 * z)))",
    "sin": "math.sin(max(-60.0, min(60.0, 5.0 * z)))",
    "gauss": "math.exp(-5.0 * max(-3.4, min(3.4, z)) ** 2)",
    "elu": "z if z > 0.0 else math.exp(z) - 1",
    "lelu": "z if z > 0.0 else 0.005 * z",
    "selu": "1.0507009873554805 * z if z > 0.0 else 1.0507009873554805 * 1.6732632423543772 * (math.exp(z) - 1)",
    "softplus": "0.2 * math.log(1 + math.exp(max(-60.0, min(60.0, 5.0 * z))))",
    "inv": "1.0 / z if z else 0.0",
    "log": "math.log(max(1e-7, z))",
    "exp": "math.exp(max(-60.0, min(60.0, z)))",
    "abs": "abs(z)",
    "hat": "max(0.0, 1 - abs(z))",
    "square": "z**2",
    "cube": "z**3",
}
_AGGREGATIONS = {
    "sum": "sum(terms)",
    "mean": "sum(terms) / len(terms) if terms else 0.0",
    "product": "math.prod(terms, start=1.0)",
    "max": "max(terms, default=0.0)",
    "min": "min(terms, default=0.0)",
    "maxabs": "max(terms, key=abs, default=0.0)",
    "median": "statistics.median(terms) if terms else 0.0",
}

_MODULE = '''"""A controller exported by neatscope.

    policy = Policy()
    action = policy(observation)  # and policy.reset() before each episode
"""

{imports}
from dataclasses import dataclass
from typing import Any

ORIGIN = {origin}
INPUTS = {inputs}
OUTPUTS = {outputs}

ACTIVATIONS = {{
{activations}
}}
AGGREGATIONS = {{
{aggregations}
}}

# In the order of evaluation: node, activation, aggregation, bias, response, [(source, weight), ...]
NEURONS = {neurons}


class Policy:
    def __init__(self):
        self.reset()

    def reset(self):
        self.values = {{}}

    def activate(self, inputs):
        """The network's outputs."""
        values = self.values
        values.update(zip(INPUTS, [float(number) for number in inputs], strict=True))
        known = {known}
        for node, activation, aggregation, bias, response, links in NEURONS:
            total = AGGREGATIONS[aggregation]([known.get(source, 0.0) * weight for source, weight in links])
            values[node] = ACTIVATIONS[activation](bias + response * total)
        return [values.get(node, 0.0) for node in OUTPUTS]

    def __call__(self, observation):
        """The action to give the environment."""
        return to_action(self.activate(to_inputs(observation)))


{mappings}

to_inputs = {observations!r}
to_action = {actions!r}
'''


def python_policy(controller: Controller) -> str:
    """Names only ever enter the source through `repr`."""
    network, task, wiring = controller.network, controller.task, controller.network.wiring
    check_runnable(network)
    places = {node: place for place, node in enumerate(wiring.neurons)}
    neurons = []
    for node, links in wiring.schedule.items():
        place = places[node]
        terms = [(wiring.links[link][0], float(network.weights[link])) for link in links]
        numbers = float(network.biases[place]), float(network.responses[place])
        neurons.append((node, wiring.activations[place], wiring.aggregations[place], *numbers, terms))

    activations = [f'    "{name}": lambda z: {_ACTIVATIONS[name]},' for name in sorted(set(wiring.activations))]
    aggregations = [f'    "{name}": lambda terms: {_AGGREGATIONS[name]},' for name in sorted(set(wiring.aggregations))]
    modules = [name for name in ("math", "statistics") if f"{name}." in "".join(activations + aggregations)]
    # The very classes that scored the network, so that the two cannot drift apart.
    mappings = [inspect.getsource(Observations), inspect.getsource(type(task.actions))]
    if "as_array" in mappings[-1]:
        mappings.append(inspect.getsource(as_array))
    names, (source, env_args) = task.node_names(wiring), task.source
    return _MODULE.format(
        imports="\n".join(f"import {name}" for name in modules),
        origin=_literal({"environment": source, "env_args": dict(env_args), **controller.origin}),
        inputs=_literal({node: names[node] for node in wiring.inputs}),
        outputs=_literal({node: names[node] for node in wiring.outputs}),
        activations="\n".join(activations),
        aggregations="\n".join(aggregations),
        neurons=_literal(neurons),
        known="dict(values)  # A recurrent network reads the last step's values." if wiring.recurrent else "values",
        mappings="\n\n".join(mappings),
        observations=task.observations,
        actions=task.actions,
    )


def _literal(value: object) -> str:
    return pformat(value, width=100, compact=True, sort_dicts=False).replace("\n", "\n    ")
