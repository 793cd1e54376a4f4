"""One run of all a card's checks, added up: the score, the metrics and the benchmarks."""

from collections.abc import Collection, Sequence

from hill_climb.core import bounds, findings, noise, numbers, outcomes
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.findings import ResultsByLinter
from hill_climb.core.outcomes import TestResults
from hill_climb.core.tuples import NamedTuple
from hill_climb.readers import registry
from hill_climb.readers.contract import Metric
from hill_climb.scoring import reading
from hill_climb.scoring.reading import CommandRun, Part


class Reading(NamedTuple):
    """One run of all the checks. With a `problem` it has no score, but it may have test results."""

    parts: tuple[Part, ...]
    test_results: dict[str, TestResults]
    metrics: dict[str, float]
    problem: str
    benchmarks: dict[str, Metric] = {}
    problem_kind: type[NoScore] = NoScore
    logs: tuple[bytes, ...] = ()  # what each check printed, up to the one with the problem

    @property
    def unit(self) -> str:
        return self.parts[0].behaviour.unit

    @property
    def findings(self) -> ResultsByLinter:
        return findings.added_up(part.findings for part in self.parts)


def check_key(index: int) -> str:
    return f"check-{index + 1}"


def guard_key(index: int) -> str:
    return f"guard-{index + 1}"


def total(card: Card, result: Reading, ignoring: Collection[str]) -> float:
    """The score: the checks' numbers added up, with some tests left out of the counts."""
    score = 0.0
    for index, part in enumerate(result.parts):
        if part.behaviour.counts_tests:
            tests = result.test_results[check_key(index)]
            score += outcomes.count(tests, reading.counted_outcome(card), ignoring)
        else:
            score += _in_unit(part, result.unit)
    if len(result.parts) == 1:
        return score
    # 15 digits drop the rounding error by which 0.1 + 0.2 differs from 0.3 + 0.
    return float(f"{score:.15g}")


def _in_unit(part: Part, unit: str) -> float:
    try:
        return numbers.convert(numbers.Quantity(part.value, part.behaviour.unit), unit)
    except NoScore:
        return part.value  # numbers of different kinds add up as they are


def metrics_of(runs: Sequence[CommandRun], parts: Sequence[Part]) -> dict[str, float]:
    """The meters' findings in the costliest check, the sums of what was printed, and each part."""
    of_checks = [_metrics_of_one(run, part) for run, part in zip(runs, parts, strict=True)]
    if len(of_checks) == 1:
        return of_checks[0]
    totals: dict[str, float] = {}
    own: dict[str, float] = {}
    for index, metrics in enumerate(of_checks):
        for name, value in metrics.items():
            own[bounds.of_check(name, index)] = value
            if name in runs[index].measured:
                totals[name] = max(totals.get(name, value), value)
            else:
                totals[name] = totals.get(name, 0.0) + value
    return totals | own


def _metrics_of_one(run: CommandRun, part: Part) -> dict[str, float]:
    """A printed metric never stands in for a measured one: it gets another name."""
    metrics = dict(run.measured)
    for name, value in part.result.side_metrics.items():
        if bounds.without_check(name) in run.measured or bounds.without_check(name) != name:
            metrics[f"printed {name}"] = value
        else:
            metrics[name] = value
    return metrics


def benchmarks_of(parts: Sequence[Part]) -> dict[str, Metric]:
    """The scored benchmarks by name, which tells their check too if there are several."""
    found: dict[str, Metric] = {}
    for index, part in enumerate(parts):
        if part.behaviour.source != registry.BENCHMARKS:
            continue
        prefix = ""
        if len(parts) > 1:
            prefix = f"{check_key(index)}: "
        found |= {prefix + metric.name: metric for metric in part.result.metrics}
    return found


def flipped(first: dict[str, TestResults], second: dict[str, TestResults]) -> set[str]:
    """The tests whose outcome differs between two runs of the same commands on the same code."""
    tests: set[str] = set()
    for key in first.keys() & second.keys():
        tests |= outcomes.flipped(first[key], second[key])
    return tests


def typical_metrics(readings: list[Reading]) -> dict[str, float]:
    typical = {}
    for name in readings[0].metrics:
        values = [reading.metrics[name] for reading in readings if name in reading.metrics]
        typical[name] = noise.centre(values)
    return typical


def typical_benchmarks(readings: list[Reading]) -> dict[str, float]:
    """The value of each benchmark, if there are several. A single one's is the score."""
    if len(readings[0].benchmarks) < 2:
        return {}
    typical = {}
    for name in readings[0].benchmarks:
        typical[name] = noise.centre([reading.benchmarks[name].value for reading in readings])
    return typical
