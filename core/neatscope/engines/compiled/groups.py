"""Large networks, evaluated a group of neurons at a time, in float32.

A group is up to WIDTH neurons that do not depend on each other, one in each lane. Its weights are columns: one for
each node that feeds any of its neurons, with zeros for the missing links. So a dense layer is a matrix product, and a
sparse network costs at most one column for each link.

The values are in a work array. It begins with the slots that the network reads at the start of a step, and then has
the results of each group.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from neatscope.engines.compiled.activations import activation
from neatscope.engines.compiled.jit import Array, Record, allocate, array_at, inlined, kernel, round_up, struct
from neatscope.engines.compiled.lane_math import all_lanes, where
from neatscope.engines.compiled.lanes import lanes, wide
from neatscope.engines.compiled.networks import (
    MEAN,
    REMEMBERED_WIRINGS,
    SUM,
    all_numbers,
    distinct_wirings,
    join,
    plan_links,
)
from neatscope.genomes.network import Network, Wiring

WIDTH = 8
PARTIAL_SUMS = 4  # a group's columns come in fours, which are summed side by side
LARGE_LINKS = 256  # a network is large from this many evaluated links,
LARGE_NEURONS = 32  # or from this many evaluated neurons
SAFE_SIZE = 1e30  # a step with a larger value is left to float64

COLUMN = wide(struct("value"), WIDTH)
GROUP = struct(
    activations=COLUMN,  # of each lane, as a position in ACTIVATIONS
    scales=COLUMN,  # 1 for a sum, and 1 / links for a mean
    kinds=(np.uint8, WIDTH),  # the activations that occur in it
    kind_count=np.uint32,
    source_count=np.uint32,
    ends_layer=np.bool_,  # whether the next group may depend on it
)
RESULT = struct(place=np.uint32, slot=np.uint32)  # a value that is copied from the work array after a step
SPAN = struct(
    first_group=np.int64,
    group_count=np.int64,  # 0 for a network that is evaluated a link at a time
    first_source=np.int64,
    first_result=np.int64,
    result_count=np.int64,
    slots_read=np.int64,
    first_column=np.int64,
)


class GroupPrograms(NamedTuple):
    """Many networks, end to end. Those with the same wiring share all but their columns."""

    spans: Array  # where each network's part of the others begins
    groups: Array  # in the order of evaluation
    sources: Array  # the place in the work array that each column of weights multiplies
    results: Array
    columns: Array  # for each group: its biases, its responses, and its weights


class GroupPlan(NamedTuple):
    """A wiring's part of the programs."""

    groups: Array
    sources: Array
    results: Array
    slots_read: int
    cells: Array  # where each number of its `networks.Plan` goes, in its columns laid end to end

    @property
    def column_count(self) -> int:
        return 2 * len(self.groups) + len(self.sources)


_NO_GROUPS = GroupPlan(np.zeros(0, GROUP), np.zeros(0, np.uint32), np.zeros(0, RESULT), 0, np.zeros(0, np.intp))


@lru_cache(maxsize=REMEMBERED_WIRINGS)
def plan_groups(wiring: Wiring) -> GroupPlan:
    """A small network gets no groups, and nor does one with an aggregation other than sum and mean."""
    _, neurons, link_sources, _ = plan_links(wiring)
    if len(link_sources) < LARGE_LINKS and len(neurons) < LARGE_NEURONS:
        return _NO_GROUPS
    if not np.isin(neurons["aggregation"], (SUM, MEAN)).all():
        return _NO_GROUPS
    slots, link_counts = neurons["slot"], neurons["link_count"].astype(np.intp)
    inputs, slot_count = len(wiring.inputs), len(wiring.inputs) + len(wiring.neurons)
    layers = _form_layers(neurons, link_sources, slot_count, wiring.recurrent)
    members = [layer[start : start + WIDTH] for layer in layers for start in range(0, len(layer), WIDTH)]
    seats = np.zeros(len(neurons), np.intp)  # WIDTH * group + lane
    for group, indices in enumerate(members):
        seats[indices] = range(WIDTH * group, WIDTH * group + len(indices))

    slots_read = slot_count if wiring.recurrent else inputs
    result_places = round_up(slots_read, WIDTH) + seats
    places = np.arange(slot_count)  # where each slot is read from
    if not wiring.recurrent:
        places[slots] = result_places
    wanted = wiring.recurrent | (slots < inputs + len(wiring.outputs))
    results = np.array(list(zip(result_places[wanted], slots[wanted], strict=True)), RESULT)

    sources, source_counts, cells = _lay_out_columns(seats, link_counts, places[link_sources], len(members))
    groups = _describe_groups(neurons, members)
    groups["source_count"] = source_counts
    groups["ends_layer"] = [start + WIDTH >= len(layer) for layer in layers for start in range(0, len(layer), WIDTH)]
    return GroupPlan(groups, sources, results, slots_read, cells)


def _form_layers(neurons: Array, link_sources: Array, slot_count: int, recurrent: bool) -> list[list[int]]:
    """The positions of the neurons at each depth, by activation. A depth is the longest path from an input."""
    depths, sources, first_link = [0] * slot_count, link_sources.tolist(), 0
    keys = []
    for index, (slot, link_count, kind, _) in enumerate(neurons.tolist()):
        if not recurrent:  # A recurrent network reads only the last step's values.
            depths[slot] = 1 + max(map(depths.__getitem__, sources[first_link : first_link + link_count]), default=0)
        first_link += link_count
        keys.append((depths[slot], kind, index))
    return [[index for _, _, index in layer] for _, layer in groupby(sorted(keys), lambda key: key[0])]


def _lay_out_columns(seats: Array, link_counts: Array, link_places: Array, group_count: int) -> tuple[Array, ...]:
    """The source of each column of weights, the number of those in each group, and the plan's cells."""
    link_groups, link_lanes = np.divmod(np.repeat(seats, link_counts), WIDTH)
    feeds = np.zeros((group_count, link_places.max(initial=0) + 1), bool)
    feeds[link_groups, link_places] = True
    source_counts = round_up(feeds.sum(axis=1), PARTIAL_SUMS)
    first_sources = np.cumsum(source_counts) - source_counts
    link_columns = first_sources[link_groups] + np.cumsum(feeds, axis=1)[link_groups, link_places] - 1
    sources = np.zeros(source_counts.sum(), np.uint32)
    sources[link_columns] = link_places

    # Each group's weights follow its two columns of biases and responses, and each neuron's follow its own two.
    weight_cells = WIDTH * (link_columns + 2 * link_groups + 2) + link_lanes
    groups, neuron_lanes = np.divmod(seats, WIDTH)
    bias_cells = WIDTH * (first_sources[groups] + 2 * groups) + neuron_lanes
    first_links = np.cumsum(link_counts) - link_counts
    cells = np.insert(weight_cells, first_links.repeat(2), np.column_stack([bias_cells, bias_cells + WIDTH]).ravel())
    return sources, source_counts, cells


def _describe_groups(neurons: Array, members: list[list[int]]) -> Array:
    """Spare lanes and spare kinds repeat the first."""
    seated = neurons[np.array([(indices * WIDTH)[:WIDTH] for indices in members])]
    kinds = [list(dict.fromkeys(row)) for row in seated["activation"].tolist()]
    groups = np.zeros(len(members), GROUP)
    groups["activations"]["value"] = seated["activation"]
    groups["scales"]["value"] = np.where(seated["aggregation"] == MEAN, 1 / np.maximum(seated["link_count"], 1), 1)
    groups["kinds"], groups["kind_count"] = [(row * WIDTH)[:WIDTH] for row in kinds], [len(row) for row in kinds]
    return groups


def assemble_groups(networks: Sequence[Network]) -> GroupPrograms:
    wirings, owners = distinct_wirings(networks)
    plans = [plan_groups(wiring) for wiring in wirings]
    groups, first_groups = join([plan.groups for plan in plans], GROUP)
    sources, first_sources = join([plan.sources for plan in plans], np.dtype(np.uint32))
    results, first_results = join([plan.results for plan in plans], RESULT)
    columns = allocate(COLUMN, sum(plans[owner].column_count for owner in owners))
    spans, cells, first_column = np.zeros(len(networks), SPAN), columns.view(np.float32), 0
    for index, (network, owner) in enumerate(zip(networks, owners, strict=True)):
        plan = plans[owner]
        if plan is _NO_GROUPS:
            continue
        spans[index] = (
            *(first_groups[owner], len(plan.groups), first_sources[owner]),
            *(first_results[owner], len(plan.results), plan.slots_read, first_column),
        )
        with np.errstate(over="ignore"):  # A weight beyond float32 leaves every step to float64.
            cells[WIDTH * first_column :][plan.cells] = all_numbers(network)[plan_links(wirings[owner]).positions]
        first_column += plan.column_count
    return GroupPrograms(spans, groups, sources, results, columns)


def work_array(programs: GroupPrograms) -> Array:
    """Room for the values of any one of these networks."""
    columns = round_up(programs.spans["slots_read"], WIDTH) // WIDTH + programs.spans["group_count"]
    return allocate(COLUMN, columns.max()).view(np.float32)


@kernel
def activate_groups(programs: GroupPrograms, span: Record, values: Array, work: Array) -> bool:
    """One step of a network whose inputs are in `values`. False, with `values` unchanged, if float32 will not do."""
    for slot in range(span.slots_read):
        work[slot] = values[slot]
    totals = array_at(work.ctypes.data, len(work) // WIDTH, COLUMN)[(span.slots_read + WIDTH - 1) // WIDTH :]
    groups = programs.groups[span.first_group : span.first_group + span.group_count]
    sources, columns = programs.sources[span.first_source :], programs.columns[span.first_column :]
    layer_start, safe = 0, True
    for index in range(len(groups)):
        _sum_links(groups[index], columns, sources, work, totals[index])
        sources, columns = sources[groups[index].source_count :], columns[2 + groups[index].source_count :]
        if groups[index].ends_layer:  # Activations are slow chains, which the CPU can overlap if they come together.
            for member in range(layer_start, index + 1):
                safe &= _apply_activations(groups[member], totals[member])
            layer_start = index + 1
    if safe:
        for result in programs.results[span.first_result : span.first_result + span.result_count]:
            values[result.slot] = work[result.place]
    return safe


@inlined
def _sum_links(group: Record, columns: Array, sources: Array, work: Array, total: Record) -> None:
    bias, response, weights, scale = lanes(columns[0]), lanes(columns[1]), columns[2:], lanes(group.scales).value
    sum_0 = sum_1 = sum_2 = sum_3 = scale * 0.0
    for quarter in range(group.source_count // PARTIAL_SUMS):
        k = PARTIAL_SUMS * quarter
        sum_0 += lanes(weights[k]).value * work[sources[k]]
        sum_1 += lanes(weights[k + 1]).value * work[sources[k + 1]]
        sum_2 += lanes(weights[k + 2]).value * work[sources[k + 2]]
        sum_3 += lanes(weights[k + 3]).value * work[sources[k + 3]]
    lanes(total).value = bias.value + (response.value * scale) * ((sum_0 + sum_1) + (sum_2 + sum_3))


@inlined
def _apply_activations(group: Record, total: Record) -> bool:
    """In place. Returns whether all the numbers are of a safe size."""
    z = result = lanes(total).value
    for k in range(group.kind_count):
        # Of `result` and not of `z`, or LLVM would compute every activation before the loop.
        kind = group.kinds[k]
        result = where(lanes(group.activations).value == kind, activation(kind, result), result)
    lanes(total).value = result
    safe: bool = all_lanes(abs(z) + abs(result) < SAFE_SIZE)
    return safe
