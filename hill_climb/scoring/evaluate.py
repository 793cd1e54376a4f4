"""The one evaluation: is the new tree really better than the old one?

`git commit`, `climb try`, the search, `verify`, `hold` and `finish` all decide here. It runs
commands in a workspace and returns a judgement. Recording that is the caller's job.
"""

from functools import partial

from hill_climb.core import bounds, noise, reasons
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore, ProgramMissing
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar
from hill_climb.scoring import control, guards, judgements, limits
from hill_climb.scoring.bar import Bar
from hill_climb.scoring.check_results import Reading
from hill_climb.scoring.check_runner import CheckRunner, OnRun, ignore_run
from hill_climb.scoring.contest import Contest, Judgement, Lost, NoControl
from hill_climb.scoring.observations import Observations
from hill_climb.scoring.own_merit import OwnMerit
from hill_climb.scoring.sides import Sides
from hill_climb.scoring.workspace import Workspace


def evaluate(
    card: Card,
    workspace: Workspace,
    recorded: BestSoFar,
    contest: Contest,
    on_run: OnRun = ignore_run,
) -> Judgement:
    """Raises NoControl if the old tree has no score either."""
    return evaluate_with_runs(card, workspace, recorded, contest, on_run)[0]


def evaluate_with_runs(
    card: Card,
    workspace: Workspace,
    recorded: BestSoFar,
    contest: Contest,
    on_run: OnRun = ignore_run,
) -> tuple[Judgement, Sides]:
    """The judgement, and the runs that it rests on."""
    runner = CheckRunner(card, workspace, recorded)
    runner.on_run = on_run
    seen = Observations(runner, recorded, contest)
    return _judge(seen, workspace), seen.sides


def _judge(seen: Observations, workspace: Workspace) -> Judgement:
    try:
        _Evaluation(seen).decide()
        judgement = judgements.make(seen, "kept", None)
    except Lost as loss:
        judgement = judgements.make(seen, "undone", loss.reason)
    except NoScore as error:
        judgement = judgements.make(seen, "broke", reasons.no_score(str(error)))
    except NoControl:
        if not (changed := workspace.disturbed()):
            raise
        return judgements.void(seen, changed)
    if changed := workspace.disturbed() or seen.passing_edits:
        return judgements.void(seen, changed)
    return judgement


class _Evaluation:
    def __init__(self, seen: Observations) -> None:
        self.seen = seen
        self.sides = seen.sides
        self.runner = seen.sides.runner
        self.contest = seen.sides.contest
        self.card = seen.card
        self.recorded = seen.recorded
        self.tests = seen.tests
        self.own_merit = OwnMerit(seen, partial(evaluate, on_run=self.runner.on_run))
        self.passed_guards = False

    def decide(self) -> None:
        """Returns if the new tree is to be kept."""
        if self.contest.guards_first:
            self._require_guards()
        self._require_score_and_tests(self.sides.read_new())
        self._require_no_new_finding()
        if not self.seen.noise:
            self._compare_exact()
        known = self.seen.noise
        if known:
            self.sides.begin_pairs()
            self._compare_in_pairs(known, hold=self.contest.fix)
        self._compare_ratchets(known)
        self._require_gain()
        self._require_each_benchmark()
        self._require_rules()
        if self.seen.noise:
            self.own_merit.require()
        if self.contest.confirm:
            self.own_merit.require_nothing_uncommitted()
        if self.contest.bar:
            self._approach(self.contest.bar)

    def _approach(self, bar: Bar) -> None:
        from hill_climb.scoring.bar_runs import approach

        tip_score = self.sides.old_score(self.tests.flaky)
        if self.seen.pairs and self.seen.outcome == "better":
            tip_score = self.seen.pairs.old_score
        bar = bar.with_tip_at(self.card, tip_score, self.recorded.unit)
        self.seen.bar = approach(self.runner, self.seen.new_best(), bar, self.contest.new)

    def _require_score_and_tests(self, first: Reading) -> None:
        """No test may break or disappear. One that would cost a winner its step is tried again."""
        sides = self.sides
        changes = self.tests.changes(first.test_results)
        lost = {*changes.broken, *changes.hidden}
        matters = bool(lost) and self._would_win_without(first, lost)
        if changes.broken and matters:
            sides.read_new()
        in_doubt = self.contest.stale or (matters and self.contest.confirm)
        if in_doubt and self.tests.loss(first.test_results):
            sides.take_control()
        sides.new = [reading for reading in sides.new if not reading.problem]
        self.tests.seen |= first.test_results
        if loss := self.tests.loss(first.test_results):
            raise Lost(loss)
        if sides.new:
            return
        may_be_outside = self.contest.stale or first.problem_kind is ProgramMissing
        if may_be_outside and self.contest.confirm and not sides.controls:
            sides.score_old(0)  # a step is not to blame if the old tree cannot run either
        raise NoScore(first.problem)

    def _require_no_new_finding(self) -> None:
        """One that would cost a winner its step may come from an upgrade: the control decides."""
        tracker = self.sides.findings
        if not tracker or not tracker.brought:
            return
        matters = bool(tracker.fixed) or self.contest.fix or limits.may_gain(self.sides)
        in_doubt = self.contest.stale or (matters and self.contest.confirm)
        if in_doubt and not self.sides.controls:
            self._measure_old()
            tracker.compare(self.sides.old_findings, tracker.new)
        tracker.require_none_new()

    def _would_win_without(self, reading: Reading, tests: set[str]) -> bool:
        if reading.problem or self.seen.noise or self.contest.fix:
            return True
        old = self.sides.old_score(self.tests.flaky | tests) + self.sides.uncovered
        gain = self.card.gain(old, self.sides.score(reading, tests))
        return gain > 0 or (gain == 0 and limits.may_gain(self.sides))

    def _compare_exact(self) -> None:
        """Whatever can cost the step is tried before the runs that only confirm it."""
        sides = self.sides
        is_owed = control.is_owed(sides)
        if control.passes(sides, sides.to_beat):
            self.seen.outcome = control.outcome(sides, sides.to_beat)
            self._require_rules()
        if is_owed:
            self._measure_old()
        if control.passes(sides, sides.to_beat):
            self.own_merit.require()
            if is_owed and not self.own_merit.confirms():
                control.repeat_new(sides)
        self.seen.noise = control.find_noise(sides)
        self.seen.outcome = control.outcome(sides, sides.to_beat)
        if self.seen.old_tree_is_broken and self.seen.outcome == "better":
            self.seen.outcome = "same"  # with no control, no gain can be claimed

    def _measure_old(self) -> None:
        try:
            control.measure_old(self.sides)
        except NoControl:
            if not self.contest.fix:
                raise
            self.seen.old_tree_is_broken = True

    def _compare_in_pairs(self, known: noise.Noise, hold: bool) -> None:
        from hill_climb.scoring import paired

        try:
            self.seen.pairs = paired.compare(self.sides, known, hold)
        except NoControl:
            if not self.contest.fix:
                raise
            self._hold_to_the_record(known)
            return
        self.seen.noise = self.seen.pairs.noise
        self.seen.outcome = self.seen.pairs.outcome

    def _hold_to_the_record(self, known: noise.Noise) -> None:
        """For a repair of an old tree that cannot run, there is nothing else to compare with."""
        to_beat = self.sides.to_beat
        gain = self.card.gain(to_beat, noise.centre(self.sides.scores(self.sides.new)))
        self.seen.outcome = "worse" if gain < -noise.band(known, to_beat) else "same"

    def _compare_ratchets(self, known: noise.Noise | None) -> None:
        """None may get worse. One that improves is the step's gain, if the score holds."""
        if self.seen.outcome == "worse" or (self.seen.outcome == "unclear" and self.contest.fix):
            return
        needs_gain = self.seen.outcome != "better" and not self.contest.fix
        self.seen.ratchets.require_none_worse(needs_gain)
        if not self.seen.ratchets.has_gain:
            return
        if known and needs_gain:
            self._compare_in_pairs(known, hold=True)
        self.seen.score_held = self.seen.outcome == "same"

    def _require_gain(self) -> None:
        if self.seen.outcome == "worse":
            raise Lost(reasons.WORSE)
        if self.seen.outcome == "unclear":
            raise Lost(self._why_unclear())
        if self.seen.outcome == "better":
            if self.tests.only_relabelled(self.sides.new[0].test_results):
                raise Lost(reasons.NO_TEST_FIXED)
        elif not (self.contest.fix or self.seen.score_held):
            reason = self._why_no_gain()
            written = self.runner.workspace.uncommitted_files.written_only_by(self.contest.new)
            if written:
                reason = reasons.no_gain_afresh(reason, written)
            raise Lost(reason)

    def _why_unclear(self) -> Reason:
        """The words name what is in doubt, so that they agree with the interval beside them."""
        runs = self.runner.runs + 2 * len(self.contest.earlier.score.old)
        if self.contest.fix or self.seen.ratchets.has_gain:
            return reasons.not_shown_to_hold(runs)
        if self.seen.pairs and self.seen.pairs.low > 0:
            return reasons.unclear_against_min_gain(self.card.min_gain, runs)
        return reasons.unclear(runs)

    def _why_no_gain(self) -> Reason:
        min_gain = bounds.min_gain_for(self.card.min_gain, self.recorded.unit)
        if min_gain and (self.seen.scores().gain or 0) > 0:
            return reasons.below_min_gain(min_gain)
        return reasons.WITHIN_NOISE if self.seen.noise else reasons.EQUAL

    def _require_each_benchmark(self) -> None:
        if self.recorded.benchmarks:
            from hill_climb.scoring import benchmark_rule

            benchmark_rule.require_none_worse(self.sides, noisy=self.seen.noise is not None)

    def _require_rules(self) -> None:
        limits.require_bounds(self.sides)
        self._require_guards()

    def _require_guards(self) -> None:
        if not self.passed_guards:
            guards.require_all(self.sides)
            self.passed_guards = True
