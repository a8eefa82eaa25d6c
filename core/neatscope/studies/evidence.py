"""All that a report rests on: its conditions, each run's measures, and the tests between them."""

from collections import defaultdict
from collections.abc import Sequence

from neatscope.runs.reader import Run
from neatscope.studies import summary
from neatscope.studies.comparisons import compare, questions_for
from neatscope.studies.grouping import distinct_runs, ending, group_runs, map_episodes, poolable, tasks_of
from neatscope.studies.measures import MEASURES, all_measures
from neatscope.studies.study import Study


class Evidence:
    def __init__(self, sources: Sequence[Study | Run]) -> None:
        self.studies = list({source.path.resolve(): source for source in sources if isinstance(source, Study)}.values())
        self.groups: dict[str, list[Run]] = {}
        self.parted: dict[str, list[str]] = {}  # a condition, and the groups of its runs that were set apart
        single_runs = [source for source in sources if isinstance(source, Run)]
        alone = len(self.studies) == 1 and not single_runs
        for study in self.studies:
            for condition, runs in study.groups().items():
                self._add(condition if alone else f"{study.name}: {condition}", runs)

        known = {run.id for runs in self.groups.values() for run in runs}
        kept = [run for run in distinct_runs(single_runs) if run.id not in known]
        self.copies = [run for run in single_runs if run not in kept]  # which are left out
        single_groups = group_runs(kept)
        self._add_single(single_groups)
        self.title = ", ".join([*(study.name for study in self.studies), *single_groups])

        self.statuses = {run: run.status() for runs in self.groups.values() for run in runs}
        self.measures = {run: all_measures(run) for run in self.statuses}
        self.values = summary.collect(self.groups, self.measures.__getitem__)
        self.estimates = summary.estimates(self.values)
        self.planned = self.studies[0].comparisons if alone else []
        self.questions = questions_for(self.groups, self.planned)
        self.comparisons = compare(self.values, self.questions)

    def _add(self, condition: str, runs: list[Run]) -> None:
        """The largest part of a condition keeps its name."""
        for index, part in enumerate(poolable(runs)):
            name = self._free_name(f"{condition} ({_terms(part[0])})" if index else condition)
            self.groups[name] = part
            if index:
                self.parted.setdefault(condition, []).append(name)

    def _add_single(self, groups: dict[str, list[Run]]) -> None:
        first_of: dict[str, str] = {}  # by fingerprint
        for wanted, runs in groups.items():
            name = self._free_name(wanted)
            self.groups[name] = runs
            first = first_of.setdefault(runs[0].fingerprint, name)
            if first != name:
                self.parted.setdefault(first, []).append(name)

    def _free_name(self, name: str) -> str:
        while name in self.groups:
            name += "′"
        return name

    @property
    def titles(self) -> dict[str, str]:
        """Of the measures. Without test episodes there is only one reward, which goes by its task's word for it."""
        tasks = [runs[0].task for runs in self.groups.values()]
        if any(task.noisy and task.can_play for task in tasks):
            return MEASURES
        return MEASURES | dict.fromkeys(("held_out", "reward"), tasks[0].reward_name)

    @property
    def families(self) -> dict[str, list[str]]:
        """The conditions on each task."""
        families = defaultdict(list)
        for name, task in tasks_of(self.groups).items():
            families[task].append(name)
        return dict(families)


def _terms(run: Run) -> str:
    limits = [f"{value:,} {key}" for key, value in ending(run).items() if value is not None]
    episodes = map_episodes(run)
    return ", ".join([*limits, f"{episodes} test episodes" if episodes else "not verified"])
