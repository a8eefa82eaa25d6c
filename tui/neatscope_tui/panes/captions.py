"""What the panes say about a network."""

import sys
from collections.abc import Mapping

from rich.text import Text

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.genomes.network import Link
from neatscope.modularity.chance import BEYOND_CHANCE
from neatscope.modularity.measures import live_partition, partition
from neatscope.runs.records import ChanceLevel, Elite
from neatscope_tui import phrases, wording
from neatscope_tui.palette import Palette
from neatscope_tui.panes.measures import descriptors_of
from neatscope_tui.panes.pane import RunState, Subject
from neatscope_tui.widgets.text import BOLD, join, listed, plain

LABEL_WIDTH = 8


def chance_text(level: ChanceLevel | None, palette: Palette, *, short: bool) -> Text:
    beyond = level is not None and (level.z or 0.0) >= BEYOND_CHANCE
    return plain(phrases.chance(level, short=short), palette.good if beyond else "")


def scores(elite: Elite, *, short: bool) -> dict[str, str]:
    """Its reward, and where there can be one, its reward on unseen episodes."""
    task, written = elite.run.task, phrases.compact if short else str
    found = {task.reward_name: written(elite.score) if elite.score.episodes else "not kept"}
    if elite.held_out:
        found["held out"] = written(elite.held_out) if short else wording.held_out(elite)
    elif task.noisy and task.can_play:
        found["held out"] = "press v to verify" if elite.holds_cell else "not scored"
    return found


def facts(elite: Elite, state: RunState, palette: Palette, *, short: bool) -> dict[str, Text]:
    """An elite's figures, by their labels."""
    found = {label: plain(words) for label, words in scores(elite, short=short).items()}
    if elite.id in state.summaries:
        found["result"] = plain(state.summaries[elite.id])
    found["live Q"] = plain(f"{elite.live_q:.2f}") + plain(f"  (Q {elite.q:.2f})", palette.muted)
    found["modular?"] = chance_text(state.chances.get(elite.id), palette, short=short)
    values = {measure.name: measure.value(elite, {}) for measure in descriptors_of(elite.run)}
    if place := ", ".join(f"{name} {value:.3g}" for name, value in values.items() if value is not None):
        found["place"] = plain(place)
    found["size"] = plain(f"{wording.plural(elite.connections, 'link')}, {elite.hidden} hidden")
    found["made by"] = plain(phrases.origin(elite.origin))
    found["born"] = plain(f"in generation {elite.born:,}")
    return found


def labelled(facts: Mapping[str, Text], palette: Palette) -> list[Text]:
    """A line for each, with the values lined up after all but the longest labels."""
    return [join([plain(label.ljust(LABEL_WIDTH), palette.muted), words]) for label, words in facts.items()]


def who_drives_what(anatomy: Anatomy, palette: Palette, width: int = sys.maxsize) -> list[Text]:
    """Such as `A → left hip, right hip`, for each module that holds an output. Long ones are stacked."""
    lines = []
    for index in range(len(anatomy.modules)):
        head, outputs = f"{module_label(index)} → ", anatomy.member_names(index, anatomy.wiring.outputs)
        parts = [", ".join(outputs)] if outputs and len(head + ", ".join(outputs)) <= width else outputs
        lines += [
            plain((" " * len(head) if line else head) + part, palette.module(index)) for line, part in enumerate(parts)
        ]
    return lines


def _figure(label: str, words: str, palette: Palette) -> Text:
    return join([plain(label, palette.muted), plain(words)], " ")


def summary(subject: Subject, state: RunState, palette: Palette, *, short: bool) -> list[Text]:
    """Where it is from and how it scores; how modular it is; and which module drives what."""
    anatomy = subject.anatomy
    elite = state.selected if state.selected and state.selected.id == subject.genome else subject.elite  # the latest
    first = [plain(state.name_of(elite) if elite else f"a network for {anatomy.task.name}", BOLD)]
    rewards = scores(elite, short=short) if elite else {}
    for label, words in list(rewards.items())[-1 if short and elite and elite.held_out else 0 :]:
        first.append(_figure(label, words, palette))
    first.append(plain(state.summaries.get(subject.genome, "")))
    second = [
        _figure("live Q", f"{live_partition(anatomy.network).q:.2f}", palette),
        chance_text(state.chances.get(subject.genome), palette, short=short),
        _figure("Q", f"{partition(anatomy.network).q:.2f}", palette),
        plain(f"{wording.plural(len(anatomy.weights), 'link')}, {len(anatomy.wiring.hidden)} hidden", palette.muted),
    ]
    notices = [plain(notice, palette.accent) for notice in subject.controller.notices]
    return [join(first), join(second), join(who_drives_what(anatomy, palette)), *notices]


def describe_module(anatomy: Anatomy, index: int, effect: str, palette: Palette) -> list[Text]:
    """What silencing it does, and what it is told by the other modules."""
    heard = [
        f"{module_label(source)} ({', '.join(dict.fromkeys(anatomy.names[node] for node, _ in links))})"
        for (source, target), links in sorted(anatomy.crossings.items())
        if target == index
    ]
    head = plain(f"module {module_label(index)}", palette.module(index) + BOLD)
    return [join([head, plain(effect)]), plain(f"It hears from {'; '.join(heard) or 'no other module'}.")]


def describe_neuron(
    anatomy: Anatomy, node: int, weights: Mapping[Link, float], palette: Palette, width: int
) -> list[Text]:
    """Its links in and out, the strongest first, in three lines. An output may list its senses too."""
    names, links = anatomy.names, sorted(weights.items(), key=lambda item: -abs(item[1]))
    sides = {
        "from": [f"{names[source]} {weight:+.2f}" for (source, target), weight in links if target == node],
        "to": [f"{names[target]} {weight:+.2f}" for (source, target), weight in links if source == node],
    }
    indirect = any(target == node and source not in anatomy.wiring.inputs for source, target in weights)
    if node in anatomy.wiring.outputs and indirect:
        shares = anatomy.input_shares(node, weights)
        sides = {"senses": [f"{names[source]} {share:.0%}" for source, share in shares.items()], "from": sides["from"]}
    sides = {word: ends for word, ends in sides.items() if ends}
    lines = [
        _figure(f"{'' if number else word:6}", line, palette)
        for word, ends in sides.items()
        for number, line in enumerate(listed(ends, width - len("senses") - 3, 2 // len(sides)))
    ]
    biases = dict(zip(anatomy.wiring.neurons, anatomy.network.biases, strict=True))
    title = f"{names[node]} (node {node}" + (f", bias {biases[node]:+.2f})" if node in biases else ")")
    return [
        plain(title, palette.module(anatomy.module_of.get(node)) + BOLD),
        *(lines or [plain("It has no live links.")]),
    ]
