"""What one evaluation has found out so far, and what follows for the score to beat."""

import time

from hill_climb.core import noise
from hill_climb.core.behaviour import BaselineBehaviour
from hill_climb.core.events import BarResult, Compared, Measurement
from hill_climb.core.records import BestSoFar
from hill_climb.scoring import limits
from hill_climb.scoring.check_results import typical_benchmarks, typical_metrics
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.scoring.contest import Contest
from hill_climb.scoring.sides import Sides


class Observations:
    """The runs of both trees, and how they compare."""

    def __init__(self, runner: CheckRunner, recorded: BestSoFar, contest: Contest) -> None:
        self.card = runner.card
        self.recorded = recorded
        self.sides = Sides(runner, recorded, contest)
        self.tests = self.sides.tests
        self.started = time.monotonic()
        self.noise = recorded.noise
        self.pairs: noise.Comparison | None = None
        self.outcome: Compared = ""
        self.bar = BarResult()
        self.ratchets = limits.Ratchets(self.sides)
        self.score_held = False
        self.old_tree_is_broken = False
        self.passing_edits: list[str] = []  # tracked files that were edited and changed back

    def scores(self) -> Measurement:
        if pairs := self.pairs:
            return Measurement(pairs.score, pairs.old_score, pairs.gain, (pairs.low, pairs.high))
        if not self.sides.new:
            return Measurement()
        score = self.sides.score(self.sides.new[0])
        before = self.sides.to_beat
        if not self.outcome:
            return Measurement(score, before)
        return Measurement(score, before, float(f"{self.card.gain(before, score):.12g}"))

    def new_best(self) -> BestSoFar:
        score = self.scores().score
        assert score is not None
        if self.noise and self.outcome != "better":
            score = self.sides.to_beat  # a repair's reading is as likely luck as a gain
        results = self.tests.old | self.tests.seen
        return self.ratchets.for_the_new_tree(self.recorded)._replace(
            score=score,
            noise=self.noise,
            metrics=typical_metrics(self.sides.new),
            flaky=self.tests.flaky_among(results, self.tests.flaky),
            test_results=results,
            behaviours=self._behaviours(),
            findings=self.sides.new[0].findings,
            benchmarks=typical_benchmarks(self.sides.new),
        )

    def _behaviours(self) -> tuple[BaselineBehaviour, ...]:
        """Those of the baseline, with any linter that the new tree is the first to reach."""
        pairs = zip(self.recorded.behaviours, self.sides.new[0].parts, strict=True)
        return tuple(known._replace(linters=tuple(part.findings)) for known, part in pairs)

    def old_best(self) -> BestSoFar:
        flaky = self.tests.flaky_at_tip
        return self.ratchets.for_the_old_tree(self.recorded)._replace(
            score=self.sides.old_score(flaky),
            noise=self.noise,
            flaky=self.tests.flaky_among(self.tests.old, flaky),
            test_results=self.tests.old,
            findings=self.sides.old_findings,
        )
