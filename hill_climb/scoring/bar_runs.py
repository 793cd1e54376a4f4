"""Before BAR REACHED is said: fresh runs for a noisy check, and the holdout's opinion."""

from pathlib import Path

from hill_climb.core import bounds, noise
from hill_climb.core.errors import NoScore
from hill_climb.core.events import BarResult
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.scoring.bar import Bar, holdout_agrees, meets
from hill_climb.scoring.baseline import measure_holdout
from hill_climb.scoring.check_results import total
from hill_climb.scoring.check_runner import CheckRunner

FRESH_SEEDS = 1000


def approach(runner: CheckRunner, best_so_far: BestSoFar, bar: Bar, trees: Ids) -> BarResult:
    """Whether a winner is at the bar, and if it is, what the holdout says."""
    result = _reaches(runner, best_so_far, bar, trees)
    if not result.at_bar or bar.holdout_baseline is None:
        return result
    said = consult_holdout(runner, best_so_far, bar.holdout_baseline, bar.holdout_home, trees)
    return result._replace(holdout=said.holdout, holdout_agrees=said.holdout_agrees)


def _reaches(runner: CheckRunner, best_so_far: BestSoFar, bar: Bar, trees: Ids) -> BarResult:
    score = best_so_far.score
    if not best_so_far.noise:
        return BarResult(at_bar=meets(runner.card, score, bar.target))
    if bar.already_met:
        return BarResult(at_bar=True)
    if runner.card.gain(bar.target, score) < -noise.band(best_so_far.noise, score):
        return BarResult()
    return _confirm(runner, best_so_far, best_so_far.noise, bar, trees)


def consult_holdout(
    runner: CheckRunner, best_so_far: BestSoFar, baseline: float, home: Path, trees: Ids
) -> BarResult:
    try:
        value = measure_holdout(runner, trees, best_so_far, home)
    except NoScore:
        return BarResult(holdout_agrees=False)
    agrees = holdout_agrees(runner.card, best_so_far, baseline, value)
    return BarResult(holdout=value, holdout_agrees=agrees)


def _confirm(
    runner: CheckRunner, best_so_far: BestSoFar, known: noise.Noise, bar: Bar, trees: Ids
) -> BarResult:
    def sample(side: noise.Side, pair: int) -> float:
        sides = {"new": trees, "old": bar.start}
        reading = runner.read(sides[side], FRESH_SEEDS + pair, quiet=True)
        if reading.problem:
            raise NoScore(f"while confirming the bar, {reading.problem}")
        return total(runner.card, reading, best_so_far.flaky)

    factor = bounds.factor(runner.card.target)
    found = noise.confirm(
        sample,
        known,
        higher_is_better=runner.card.higher_is_better,
        target=bar.target,
        factor=factor,
    )
    return BarResult(at_bar=found.reached, confirmation=(found.start, found.score))
