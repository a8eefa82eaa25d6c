"""Each measure over the replicate runs of each condition."""

from collections.abc import Callable, Mapping, Sequence

from neatscope.runs.reader import Run
from neatscope.studies.grouping import Groups
from neatscope.studies.inference import Estimate, estimate
from neatscope.studies.measures import MEASURES, final_measures

Values = Mapping[str, Mapping[str, Sequence[float]]]  # by condition and measure, one for each finished run


def collect(groups: Groups, measure: Callable[[Run], Mapping[str, float]] = final_measures) -> Values:
    finals = {name: [measure(run) for run in runs] for name, runs in groups.items()}
    return {name: {key: [run[key] for run in runs if key in run] for key in MEASURES} for name, runs in finals.items()}


def estimates(values: Values) -> dict[str, dict[str, Estimate]]:
    return {name: {key: estimate(sample) for key, sample in row.items() if sample} for name, row in values.items()}
