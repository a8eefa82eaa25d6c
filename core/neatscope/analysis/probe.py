"""Plays altered copies of one network on the same unseen episodes, to see what each alteration costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, TypedDict

import numpy as np

from neatscope.analysis.controller import as_controller
from neatscope.analysis.holding import hold_links
from neatscope.analysis.weights import NodeSignals, Subject, measure_signals
from neatscope.engines.engine import Engine, Trial
from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats, Network
from neatscope.modularity.ranks import SIGNIFICANCE, TIE
from neatscope.runs.records import score_data
from neatscope.search.seeds import held_out_seeds
from neatscope.tasks.score import Score
from neatscope.tasks.task import COMPILED

COMPILED_EPISODES = 24  # for each alteration that is reported
REFERENCE_EPISODES = 6  # the same, where episodes are played in Python
EPISODES_PER_COMPARISON = 6  # random counterparts are many, so they play one in so many of the episodes
NEGLIGIBLE_SHARE = 0.02  # of what the network gains over one that ignores its inputs


class ProbeOptions(TypedDict, total=False):
    episodes: int | None
    engine: str | None
    workers: int | None


@dataclass(frozen=True)
class Effect:
    """What an alteration does to the reward."""

    change: Score  # episode by episode, against the intact network
    loss: Literal["clear", "negligible", "uncertain"]

    def __str__(self) -> str:
        return signed(self.change)

    def data(self) -> dict[str, Any]:
        return {"change": score_data(self.change), "loss": self.loss}


def signed(change: Score) -> str:
    """A change to three figures, since a fitness may be of any size, or to the first figure of its standard error."""
    error = change.error or 0.0
    size = max(abs(change.reward), error)
    if size < TIE:
        return "0"
    places = max(2 - math.floor(math.log10(size)), 0)
    if error < TIE:
        return f"{change.reward:+.{places}f}"
    places = max(places, -math.floor(math.log10(error)))
    return f"{change.reward:+.{places}f} ± {error:.{places}f}"


class Probe:
    """Use it in a `with` block. Analyses that share one also share its workers, signals and intact episodes."""

    def __init__(
        self,
        network: Subject,
        task: object = None,
        *,
        episodes: int | None = None,
        engine: str | None = None,
        workers: int | None = None,
    ) -> None:
        controller = as_controller(network, task)
        self.network, self.task = controller.network, controller.require_task()
        wiring = self.network.wiring
        self.task.check_fit(len(wiring.inputs), len(wiring.outputs))
        if episodes is not None and episodes < 2:
            raise NeatscopeError(f"an error needs at least 2 episodes (got {episodes})")
        self.names = self.task.node_names(wiring)
        self._engine = Engine(self.task, engine, workers=workers)
        usual = COMPILED_EPISODES if self._engine.name == COMPILED else REFERENCE_EPISODES
        self._seeds = held_out_seeds((episodes or usual) if self.task.noisy else 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.__exit__(*exception)

    @cached_property
    def signals(self) -> NodeSignals:
        return measure_signals(self.network, self.task)

    @property
    def intact(self) -> Score:
        return self.task.stated(Score.of(self._intact_returns.tolist()))

    @property
    def no_change(self) -> Score:
        return self.task.stated(Score.of([0.0] * len(self._seeds)))

    def effects(self, altered: Sequence[Network]) -> list[Effect]:
        """The effect of each alteration, on all the episodes."""
        changes = self._changes(altered, len(self._seeds)).tolist()
        return [self._judge(self.task.stated(Score.of(row))) for row in changes]

    def rough_changes(self, altered: Sequence[Network]) -> Floats:
        """The mean change that each makes on the first few episodes. Noise costs a rank test power, not validity."""
        episodes = math.ceil(len(self._seeds) / EPISODES_PER_COMPARISON)
        changes: Floats = self._changes(altered, episodes).mean(axis=1)
        return changes

    def _judge(self, change: Score) -> Effect:
        from scipy.special import stdtrit

        margin = change.error * float(stdtrit(change.episodes - 1, 1 - SIGNIFICANCE / 2)) if change.error else 0.0
        loss = -change.reward
        if loss + margin <= self._negligible_loss:
            return Effect(change, "negligible")
        return Effect(change, "clear" if loss > max(margin, self._negligible_loss) else "uncertain")

    @cached_property
    def _negligible_loss(self) -> float:
        wiring = self.network.wiring
        from_inputs = [link for link in wiring.edges if link[0] in wiring.inputs]
        blind = hold_links(self.network, from_inputs, self.signals.means)
        gain = -float(self._changes([blind], len(self._seeds)).mean())
        return max(NEGLIGIBLE_SHARE * gain, TIE)

    @cached_property
    def _intact_returns(self) -> Floats:
        returns: Floats = self._play([self.network], len(self._seeds))[0]
        return returns

    def _changes(self, altered: Sequence[Network], episodes: int) -> Floats:
        """Networks × episodes."""
        return self._play(altered, episodes) - self._intact_returns[:episodes]

    def _play(self, networks: Sequence[Network], episodes: int) -> Floats:
        played = self._engine.evaluate([Trial(network, self._seeds[:episodes]) for network in networks])
        returns = np.reshape([result.returns for result in played], (len(networks), episodes))
        if not np.isfinite(returns).all():
            raise NeatscopeError("this network scores NaN, intact or with parts held still; its values may overflow")
        return returns
