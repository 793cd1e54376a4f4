"""The target of a climb, and whether a score meets it."""

from pathlib import Path

from hill_climb.core import bounds, noise, overall
from hill_climb.core.card import Card
from hill_climb.core.events import BarResult
from hill_climb.core.overall import OverallGain
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.tuples import NamedTuple
from hill_climb.readers.registry import COVERAGE


class Bar(NamedTuple):
    target: float
    start: Ids  # the trees of the baseline
    already_met: bool
    holdout_baseline: float | None
    holdout_home: Path
    gain: OverallGain  # up to the tip

    def with_tip_at(self, card: Card, score: float, unit: str) -> "Bar":
        """The bar when the tip has this score. A relative one moves with the world outside."""
        target = overall.relative_target(card, self.gain, score, unit)
        if target is None:
            return self
        return self._replace(target=target)


def meets(card: Card, score: float, target: float) -> bool:
    if card.higher_is_better:
        return bounds.reaches(score, target)
    return bounds.reaches(target, score)


def against_target(card: Card, score: float, target: float | None) -> BarResult:
    return BarResult(target, at_bar=target is not None and meets(card, score, target))


def holdout_agrees(card: Card, best_so_far: BestSoFar, baseline: float, value: float) -> bool:
    margin = 0.0
    if best_so_far.noise:
        margin = noise.band(best_so_far.noise, baseline) / 2
    # A holdout that had no failure to begin with cannot improve, only hold.
    perfect = value == baseline == 0 and not card.higher_is_better
    return perfect or card.gain(baseline, value) > margin


def is_unbeatable(card: Card, best: BestSoFar) -> bool:
    """Whether no test fails, no finding is left or all is covered, with nothing else to gain."""
    checks = best.behaviours
    if not checks or any(map(bounds.is_ratchet, card.limit)):
        return False
    if card.higher_is_better:
        return best.score == 100 * len(checks) and all(check.source == COVERAGE for check in checks)
    return best.score == 0 and all(check.counts_tests or check.linters for check in checks)
