"""Turn what an evaluation saw into its judgement: the step for the journal, and the new record."""

import time

from hill_climb.core import bounds, reasons
from hill_climb.core.events import Measurement, Revision, Step, Verdict
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar
from hill_climb.core.text import line
from hill_climb.scoring.check_results import typical_metrics
from hill_climb.scoring.contest import Judgement
from hill_climb.scoring.observations import Observations

MAX_NAMES = 50


def make(seen: Observations, verdict: Verdict, reason: Reason | None) -> Judgement:
    measured = Measurement() if verdict == "broke" else seen.scores()
    measured = _with_tests(seen, measured)._replace(
        metrics=typical_metrics(seen.sides.new) if seen.sides.new else {},
        feedback=seen.sides.runner.feedback,
        ratchets=seen.ratchets.changes(),
        score_held=seen.score_held,
        proved_noisy=bool(seen.noise and not seen.recorded.noise),
    )
    if verdict != "broke" and (tracker := seen.sides.findings):
        measured = tracker.added_to(measured, seen.sides.uncovered_findings)
    if not seen.noise and seen.sides.moved_from is not None:
        now = seen.sides.old_score(seen.tests.flaky)
        if abs(now - seen.sides.moved_from) > bounds.least_gain("", now, seen.recorded.unit):
            measured = measured._replace(moved=(seen.sides.moved_from, now))
    if seen.recorded.benchmarks and verdict != "broke":
        from hill_climb.scoring import benchmark_rule

        measured = measured._replace(benchmarks=benchmark_rule.moved_most(seen.sides))
    best_so_far = seen.new_best() if verdict == "kept" else seen.old_best()
    step = _step(seen, verdict, reason, measured, best_so_far)
    if verdict != "broke":
        step = step._replace(outcome=seen.outcome, bar=seen.bar)
    is_continued = bool(seen.sides.contest.earlier.score.old)
    if verdict == "undone" and seen.pairs and (step.is_unclear or is_continued):
        from hill_climb.scoring import paired

        step = step._replace(pairs=paired.scores_so_far(seen.sides))
    if verdict == "kept" and seen.score_held:
        step = step._replace(outcome="better")
    return Judgement(step, best_so_far, seen.sides.runner.log)


def void(seen: Observations, changed: list[str]) -> Judgement:
    """What ran was not the tree, so nothing that was seen counts."""
    step = _step(seen, "broke", reasons.voided(changed), Measurement(), seen.recorded)
    return Judgement(step, seen.recorded, seen.sides.runner.log)


def _with_tests(seen: Observations, measured: Measurement) -> Measurement:
    changes = seen.tests.changes(seen.tests.seen)
    broken = (*changes.broken, *changes.hidden)
    flaky = seen.tests.newly_flaky()
    counts = {"fixed": len(changes.fixed), "broken": len(broken), "flaky": len(flaky)}
    return measured._replace(
        uncovered=len(seen.tests.uncovered(seen.tests.seen)),
        fixed=changes.fixed[:MAX_NAMES],
        broken=broken[:MAX_NAMES],
        flaky=flaky[:MAX_NAMES],
        test_counts={which: count for which, count in counts.items() if count > MAX_NAMES},
    )


def _step(
    seen: Observations,
    verdict: Verdict,
    reason: Reason | None,
    measured: Measurement,
    best: BestSoFar,
) -> Step:
    if reason:
        reason = reason._replace(text=line(reason.text, 900))
    measured = measured._replace(
        best=best.score,
        noisy=best.noise is not None,
        runs=seen.sides.runner.runs,
        seconds=round(time.monotonic() - seen.started, 3),
    )
    return Step(
        time=time.time(),
        step=seen.sides.contest.step,
        verdict=verdict,
        revision=Revision(trees=seen.sides.contest.new),
        measurement=measured,
        reason=reason,
        fix=seen.sides.contest.fix,
    )
