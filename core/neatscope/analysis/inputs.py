"""Which inputs does a network need? Hold each at its mean, and see what the reward loses."""

from dataclasses import dataclass
from typing import Any, Unpack

from neatscope.analysis.holding import silence
from neatscope.analysis.probe import Effect, Probe, ProbeOptions
from neatscope.analysis.weights import Subject

NAMED_INPUTS = 3  # in the sentence that sums them up

_VERDICTS = {"clear": "needed", "negligible": "spare", "uncertain": "uncertain"}


@dataclass(frozen=True)
class InputEffect(Effect):
    node: int
    name: str
    connected: bool  # whether a path leads from it to an output

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.loss] if self.connected else "not connected"

    def data(self) -> dict[str, Any]:
        return {"name": self.name, "node": self.node, **super().data(), "verdict": self.verdict}


def rank_inputs(network: Subject, task: object = None, **options: Unpack[ProbeOptions]) -> list[InputEffect]:
    """Every input, from the one whose loss costs most."""
    with Probe(network, task, **options) as probe:
        return probe_inputs(probe)


def probe_inputs(probe: Probe) -> list[InputEffect]:
    wiring = probe.network.wiring
    connected = [node for node in wiring.inputs if node in wiring.needed]
    altered = [silence(probe.network, [node], probe.signals.means) for node in connected]
    effects = dict(zip(connected, probe.effects(altered), strict=True))
    no_effect = Effect(probe.no_change, "negligible")
    ranked = []
    for node in wiring.inputs:
        effect = effects.get(node, no_effect)
        ranked.append(InputEffect(effect.change, effect.loss, node, probe.names[node], node in effects))
    return sorted(ranked, key=lambda one: (not one.connected, one.change.reward))


def describe_inputs(ranked: list[InputEffect]) -> str:
    needed = [one for one in ranked if one.loss == "clear"]
    if not needed:
        return f"None of its {len(ranked)} inputs is clearly needed on its own."
    foremost = "; ".join(f"{one.name} ({one})" for one in needed[:NAMED_INPUTS])
    return f"It needs {len(needed)} of its {len(ranked)} inputs. It loses most without {foremost}."
