"""What a report concludes, and the tests behind that."""

from collections.abc import Iterator
from statistics import fmean

from neatscope.exports.report import figures
from neatscope.exports.report.document import Document, quoted
from neatscope.modularity.ranks import SIGNIFICANCE
from neatscope.studies.comparisons import TRENDS, Comparison, Question, trends, wiring_tests, with_holm
from neatscope.studies.equal_wiring import Q_STEP
from neatscope.studies.evidence import Evidence
from neatscope.studies.grouping import importances_of, map_episodes
from neatscope.studies.inference import Effect, number
from neatscope.studies.measures import held_out_score

_SUBJECT = ("measure", "first", "second", "difference")
_COLUMNS = (*_SUBJECT, "low", "high", "runs", "p", "corrected_p", "detectable")


def add_conclusions(page: Document, evidence: Evidence) -> None:
    page.section("Conclusions")
    answers = {Question(one.measure, one.first, one.second): one for one in evidence.comparisons}
    found = [
        answers[question].conclusion(quoted, evidence.titles)
        if question in answers
        else _why_untested(question, evidence)
        for question in evidence.questions
    ]
    found += _equal_wiring(evidence)
    page.bullets(found or ["Nothing is tested, since no two conditions here are on the same task."])
    page.paragraph(
        "Throughout, [low, high] is a 95% confidence interval over runs, and ± is one standard error over a single "
        "network's episodes."
    )
    if cautions := list(_cautions(evidence)):
        page.paragraph("Take care:")
        page.bullets(cautions)


def _why_untested(question: Question, evidence: Evidence) -> str:
    first, second = (evidence.values[name][question.measure] for name in (question.first, question.second))
    subject = f"{quoted(question.first)} and {quoted(question.second)} are not tested"
    if min(len(first), len(second)) > 1:
        reason = "no run differs from its replicates"
    else:
        reason = f"that needs it from two finished runs of each, and there are {len(first)} and {len(second)}"
    means = f" Their means are {number(fmean(first))} and {number(fmean(second))}." if first and second else ""
    return f"In {evidence.titles[question.measure]}, {subject}, since {reason}.{means}"


def _equal_wiring(evidence: Evidence) -> Iterator[str]:
    tests = wiring_tests(evidence.values)
    for name, means in evidence.estimates.items():
        if (size := means.get("wiring_effect")) is None:
            continue
        finding = f"At equal wiring in {quoted(name)}, {Q_STEP} more live Q goes with a change in reward of {size}."
        if name not in tests:
            yield f"{finding} That is not tested, since there are no two runs that differ in it."
        elif (p := tests[name][1]) < SIGNIFICANCE:
            yield f"{finding} Reward {'rises' if size.mean > 0 else 'falls'} with Q (corrected p {p:.2g})."
        else:
            yield f"{finding} It is undecided whether Q matters (corrected p {p:.2g})."


def _cautions(evidence: Evidence) -> Iterator[str]:
    for name, others in evidence.parted.items():
        yield (
            f"Some replicates of {quoted(name)} were run to different limits, or verified on different numbers of "
            f"episodes. They are not pooled with it, but shown as {', '.join(map(quoted, others))}."
        )
    if evidence.copies:
        names = ", ".join(quoted(run.name) for run in evidence.copies)
        yield f"A run with the same settings and seed as another is the same replicate, so this leaves out {names}."
    if skipped := len(evidence.planned) - len(evidence.questions) if evidence.planned else 0:
        yield f"Of the planned comparisons, {skipped} cannot be made, since a condition has no runs here."
    for study in evidence.studies:
        if waiting := sum(not member.path.exists() for member in study.members):
            yield f"The study {quoted(study.name)} has yet to begin {waiting} of its {len(study.members)} runs."
    for name, runs in evidence.groups.items():
        finished = [run for run in runs if evidence.measures[run]]
        if len(finished) < len(runs):
            yield f"In {quoted(name)}, {len(finished)} of {len(runs)} runs have finished; means are over those."
        counts = sorted({score.episodes for run in finished if (score := held_out_score(run.best()))})
        if len(counts) > 1:
            yield f"The champions of {quoted(name)} were scored on from {counts[0]} to {counts[-1]} test episodes."
    unverified = [
        name
        for name, runs in evidence.groups.items()
        if runs[0].task.noisy and runs[0].task.can_play and not any(map(map_episodes, runs))
    ]
    if unverified:
        yield f"No run of {', '.join(map(quoted, unverified))} is verified; `neatscope verify RUN` does that."


def add_tests(page: Document, evidence: Evidence) -> None:
    tests = evidence.comparisons
    page.csv("tests", (*_COLUMNS, "hedges_g", "superiority", "rank_p"), map(_test_numbers, tests))
    if not tests:
        return
    asked = (
        "These comparisons were planned in the study's file."
        if evidence.planned
        else "No comparisons were planned, so each two conditions on one task are compared on one measure."
    )
    correction = f"Holm's correction covers all {len(tests)}" if len(tests) > 1 else "One test needs no correction"
    page.section(
        "Tests between conditions",
        f"{asked} Each is a two-sided Welch's t-test, at {SIGNIFICANCE:.0%}, of the second condition minus the first. "
        f"{correction}. Only the corrected p decides; the other columns are not corrected.",
    )
    page.table(
        (*_SUBJECT, "p", "corrected p", "Hedges' g", "second higher", "rank p", "detectable"),
        [[evidence.titles[test.measure], *_test_cells(test)] for test in tests],
    )
    page.paragraph(
        "*Hedges' g* is the difference in standard deviations between runs. *Second higher* is the share of pairs of "
        "runs in which the second condition's is higher, and *rank p* is the Mann–Whitney test of that, which one wild "
        "run cannot sway; it needs four runs of each to reach 5%. *Detectable* is the least true difference that this "
        "many runs would show in four studies of five."
    )


def _effect_numbers(effect: Effect, corrected_p: float) -> tuple[object, ...]:
    return *effect.size.columns(), effect.p, corrected_p, effect.detectable


def _test_numbers(test: Comparison) -> tuple[object, ...]:
    checks = test.hedges_g, test.ranks.superiority, test.ranks.p
    return test.measure, test.first, test.second, *_effect_numbers(test.effect, test.corrected_p), *checks


def _test_cells(test: Comparison) -> list[object]:
    return [
        test.first,
        test.second,
        test.effect.size,
        f"{test.effect.p:.2g}",
        f"{test.corrected_p:.2g}",
        f"{test.hedges_g:.2f}",
        f"{test.ranks.superiority:.0%}",
        f"{test.ranks.p:.2g}",
        number(test.effect.detectable),
    ]


def add_importances(page: Document, evidence: Evidence) -> None:
    if not (importances := importances_of(evidence.groups)):
        return
    lowest, *_, highest = sorted(importances, key=importances.__getitem__)
    rises = trends(evidence.values, importances)
    numbers = [(key, lowest, highest, *_effect_numbers(*tested)) for key, tested in with_holm(rises).items()]
    page.csv("trends", _COLUMNS, numbers)
    page.section("The modularity reward", "Dots are runs. The bar beside them is their mean, with its interval.")
    page.figure(
        "importance",
        figures.importance_figure(evidence.values, importances, {key: evidence.titles[key] for key in TRENDS}),
        "Runs by importance of Q",
    )
    if len(importances) > 2 and rises:
        page.paragraph(
            f"A straight line through all the runs rises by this much from {quoted(lowest)} to {quoted(highest)}. "
            "That describes the runs, and is not a further test."
        )
        rows = [(evidence.titles[measure], effect.size, number(effect.detectable)) for measure, effect in rises.items()]
        page.table(("measure", "rise", "detectable"), rows)
