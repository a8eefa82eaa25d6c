"""The traces of a recorded episode."""

import numpy as np

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.analysis.replay import Replay
from neatscope_tui.widgets.traces import Trace

FULL_ACTIVITY = 1.6  # standard deviations, at which a module is fully lit
LIGHT_LEVELS = 4
LARGEST_SIGNAL = 1e6


class EpisodeTraces:
    def __init__(self, anatomy: Anatomy, replay: Replay, switched_off: int | None) -> None:
        self._anatomy, self._switched_off = anatomy, switched_off
        values = np.nan_to_num(replay.activations).clip(-LARGEST_SIGNAL, LARGEST_SIGNAL)
        self._signals = dict(zip(replay.nodes, values.T, strict=True))
        feet = replay.scene.feet if replay.scene else ()
        self.gait = [Trace(foot, None, replay.contacts[:, i], 0.0, 1.0, is_contact=True) for i, foot in enumerate(feet)]
        self.outputs = [self._of_node(node) for node in anatomy.wiring.outputs]
        self.inputs = [self._of_node(node) for node in self._inputs_by_influence()]
        self.modules = [self._of_module(index) for index in range(len(anatomy.modules))]

    def lights(self, step: int) -> list[float]:
        """Each module's activity, from 0 to 1, in a few levels so that its block is seldom repainted."""
        shares = (min(float(trace.values[step]) / FULL_ACTIVITY, 1) for trace in self.modules)
        return [round(share * LIGHT_LEVELS) / LIGHT_LEVELS for share in shares]

    def _of_node(self, node: int) -> Trace:
        values = self._signals[node]
        return Trace(self._anatomy.names[node], self._anatomy.module_of.get(node), values, values.min(), values.max())

    def _of_module(self, index: int) -> Trace:
        """How many standard deviations its neurons are from their means, on average."""
        own = np.array([self._signals[node] for node in self._anatomy.modules[index].nodes]).T
        activity = (np.abs(own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)).mean(axis=1)
        label = f"module {module_label(index)}"
        if index == self._switched_off:
            label, activity = f"{label} off", np.zeros_like(activity)
        return Trace(label, index, activity, 0.0, FULL_ACTIVITY)

    def _inputs_by_influence(self) -> list[int]:
        """By the sum of their effective weights in this episode."""
        weight_of = dict.fromkeys(self._anatomy.wiring.inputs, 0.0)
        for link in self._anatomy.live_edges:
            if link[0] in weight_of:
                weight_of[link[0]] += abs(self._anatomy.weights[link])
        return sorted(weight_of, key=lambda node: -weight_of[node] * float(self._signals[node].std()))
