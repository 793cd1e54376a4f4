"""Get to know a check: its score, whether it is exact or noisy, and which tests are flaky."""

import time
from pathlib import Path

from hill_climb.core import bounds, noise, numbers
from hill_climb.core.behaviour import BaselineBehaviour
from hill_climb.core.card import Card, Direction
from hill_climb.core.errors import FilesChanged, NoScore
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.text import line, listing
from hill_climb.core.tuples import NamedTuple
from hill_climb.scoring.check_results import (
    Reading,
    flipped,
    guard_key,
    total,
    typical_benchmarks,
    typical_metrics,
)
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.scoring.meters import registry as meters
from hill_climb.scoring.workspace import Workspace

EXACT_RUNS = 3
NOISY_HOLDOUT_RUNS = 3
SLOW_SECONDS = 60  # a check this slow is run only twice to see whether it is exact


class Premises(NamedTuple):
    """What a baseline has to go by, besides the card."""

    direction_is_open: bool = False  # nobody chose the card's, so the score's source decides
    earlier: tuple[BaselineBehaviour, ...] = ()  # how the climb has read these checks so far
    only_exact: bool = False  # other checks run meanwhile, so a timing would be disturbed


NO_PREMISES = Premises()


class Baseline(NamedTuple):
    best_so_far: BestSoFar
    failing_guards: tuple[str, ...]
    holdout: float | None
    runs: int
    log: bytes
    feedback: tuple[str, ...]
    direction: Direction


class NoBaseline(NoScore):
    def __init__(self, cause: NoScore, log: bytes) -> None:
        super().__init__(str(cause))
        self.cause = cause
        self.log = log


class NotExact(Exception):
    """The check is a timing or varies, and only an exact one was to be measured."""


def take_baseline(
    card: Card,
    workspace: Workspace,
    trees: Ids,
    holdout_home: Path | None,
    premises: Premises = NO_PREMISES,
) -> Baseline:
    """Measure `trees` from scratch. Without a `holdout_home` the holdout is left out."""
    from hill_climb.readers.plain.pattern import check_pattern
    from hill_climb.scoring import direction

    for pattern in filter(None, card.score):
        check_pattern(pattern)
    runner = CheckRunner(card, workspace)
    runner.earlier = premises.earlier
    started = time.time_ns()
    try:
        first = _first_reading(card, runner, trees)
        if first.problem:
            raise first.problem_kind(first.problem)
        if premises.direction_is_open:
            card = card._replace(direction=direction.inferred(card, runner.behaviours))
            runner.card = card
        direction.require_agreement(card, runner.behaviours)
        best_so_far = _measure(card, runner, trees, first, premises)
        best_so_far, failing = _try_guards(card, runner, trees, best_so_far)
        _check_settings(card, runner, best_so_far)
        holdout = None
        if card.holdout and holdout_home:
            behaviour = runner.holdout(trees, None, holdout_home).behaviour
            best_so_far = best_so_far._replace(holdout_behaviour=behaviour)
            holdout = measure_holdout(runner, trees, best_so_far, holdout_home)
        changed = workspace.disturbed()
        if changed:
            raise FilesChanged(f"{listing(changed)} changed while the check or a guard ran")
    except NoScore as error:
        raise NoBaseline(error, runner.log) from None
    workspace.uncommitted_files.note_baseline(card, started)
    return Baseline(
        best_so_far, failing, holdout, runner.runs, runner.log, runner.feedback, card.direction
    )


def measure_holdout(runner: CheckRunner, trees: Ids, best_so_far: BestSoFar, home: Path) -> float:
    runs = 1
    if best_so_far.noise:
        runs = NOISY_HOLDOUT_RUNS
    behaviour = best_so_far.holdout_behaviour
    values = [runner.holdout(trees, behaviour, home, seed).value for seed in range(runs)]
    return noise.centre(values)


def _first_reading(card: Card, runner: CheckRunner, trees: Ids) -> Reading:
    """A slow meter is switched on only once the check has shown that it lacks that metric."""
    first = runner.read(trees, 0)
    lacking = []
    for name in meters.last_resorts(card):
        is_the_score = name == card.metric and not first.problem
        if not is_the_score and name not in first.metrics:
            lacking.append(name)
    if not lacking:
        return first
    runner.start_again_with(tuple(lacking))
    first = runner.read(trees, 0)
    if first.problem:
        return first
    return runner.read(trees, 0)  # the probes of a first reading would be counted too


def _measure(
    card: Card, runner: CheckRunner, trees: Ids, first: Reading, premises: Premises
) -> BestSoFar:
    readings = [first]
    flaky: set[str] = set()
    scores = [total(card, first, flaky)]
    while len(readings) < _runs_wanted(card, readings, scores):
        if premises.only_exact and _may_vary(card, readings, scores):
            raise NotExact
        latest = runner.read(trees, len(readings))
        readings.append(latest)
        if latest.problem:
            raise NoScore(f"run {len(readings)} of the same code: {latest.problem}")
        flaky |= flipped(readings[0].test_results, latest.test_results)
        scores = [total(card, reading, flaky) for reading in readings]
    metrics = typical_metrics(readings)
    spread = None
    if _is_noisy(card, scores):
        spread = noise.calibrate(scores)
    return BestSoFar(
        noise.centre(scores),
        readings[0].unit,
        runner.behaviours,
        spread,
        flaky=tuple(sorted(flaky)),
        metrics=metrics,
        baseline_metrics=metrics,
        test_results=readings[0].test_results,
        findings=readings[0].findings,
        benchmarks=typical_benchmarks(readings),
        metric_noise=_metric_noise(card, readings),
    )


def _metric_noise(card: Card, readings: list[Reading]) -> dict[str, noise.Noise]:
    """The noise of the ratcheted metrics that vary. Time and memory always do, sooner or later."""
    found = {}
    for metric in bounds.ratcheted(card.limit, readings[0].metrics):
        name = metric.name
        values = [reading.metrics[name] for reading in readings if name in reading.metrics]
        if values and (bounds.unit_of(name) or len(set(values)) > 1):
            found[name] = noise.calibrate(values)
    return found


def _is_noisy(card: Card, scores: list[float]) -> bool:
    return card.time or card.paired or len(set(scores)) > 1


def _may_vary(card: Card, readings: list[Reading], scores: list[float]) -> bool:
    # A coarse timer often reads the same three times running.
    if _is_noisy(card, scores) or numbers.is_time(readings[0].unit):
        return True
    return bool(_metric_noise(card, readings))


def _runs_wanted(card: Card, readings: list[Reading], scores: list[float]) -> int:
    if _may_vary(card, readings, scores):
        return noise.BASELINE_RUNS
    if readings[0].metrics[bounds.SECONDS] > SLOW_SECONDS:
        return 2
    return EXACT_RUNS


def _try_guards(
    card: Card, runner: CheckRunner, trees: Ids, best_so_far: BestSoFar
) -> tuple[BestSoFar, tuple[str, ...]]:
    failing = []
    for index, command in enumerate(card.guard):
        run = runner.guard(index, trees)
        if run.problem or run.ending.statuses[-1]:
            why = run.problem or f"exit status {run.ending.statuses[-1]}"
            failing.append(f"`{line(command, 80)}` ({line(why)})")
        if run.results:
            best_so_far = best_so_far._replace(
                test_results={**best_so_far.test_results, guard_key(index): run.results}
            )
    return best_so_far, tuple(failing)


def _check_settings(card: Card, runner: CheckRunner, best_so_far: BestSoFar) -> None:
    """Find out now, and not at the first win, that a setting does not fit this check."""
    unwritten = [name for name in card.junit if name not in runner.junit_seen]
    if unwritten:
        raise NoScore(f"no check or guard wrote the JUnit report {listing(unwritten)}")
    for limit in card.limit:
        name = bounds.limited_metric(limit, best_so_far.metrics)
        if name not in best_so_far.metrics:
            known = listing(sorted(best_so_far.metrics), 12)
            raise NoScore(f"the check reports no metric `{line(name)}` to limit, only {known}")
        bounds.breach(limit, best_so_far.metrics, best_so_far.metrics)
    bounds.least_gain(card.min_gain, best_so_far.score, best_so_far.unit)
