"""The part of `verify` that measures: a fresh baseline for each card, and each step judged anew."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from hill_climb.core import bounds, events, reasons
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError, NoScore
from hill_climb.core.events import Relock, Step
from hill_climb.core.numbers import show
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.text import line, listing
from hill_climb.engine import inplace, staged_tree
from hill_climb.engine.calibrate import measure
from hill_climb.engine.inplace import Checkouts, Progress
from hill_climb.engine.locks import lock_id, rule
from hill_climb.engine.locks.data import HIDDEN, data_locks, fixtures_among
from hill_climb.engine.locks.defaults.finder import LockFinder
from hill_climb.engine.locks.lock_id import LockedCheck
from hill_climb.engine.locks.project_files import ProjectFiles
from hill_climb.engine.state import mutex, session
from hill_climb.engine.state.climb import Climb
from hill_climb.scoring import bar
from hill_climb.scoring.baseline import Premises, measure_holdout
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.scoring.contest import Contest, Judgement
from hill_climb.scoring.evaluate import evaluate
from hill_climb.team import checkout, contests
from hill_climb.team.share import consent
from hill_climb.team.verify.claims import Claims
from hill_climb.team.verify.findings import Findings, Measured
from hill_climb.team.verify.route import Leg, stretches


@contextmanager
def workspace_for(climb: Climb, progress: Progress | None) -> Iterator[Checkouts]:
    """The checkouts as they stand, whatever is checked out in them."""
    with ExitStack() as stack:
        works = []
        for repo, tip in zip(climb.repos, climb.summary.tips, strict=True):
            stack.enter_context(mutex.checkout(repo, "climb verify"))
            climb.news += session.return_files(repo)
            if consent.is_given(climb):
                unmanaged = climb.unmanaged(repo)
            else:
                unmanaged = checkout.untracked(repo)
            works.append(staged_tree.at_commit(repo, repo.resolve("HEAD") or tip, unmanaged))
        yield stack.enter_context(inplace.borrowed(works, progress))


class Proof:
    """Measures a route until something fails: what follows would be judged on a false footing."""

    def __init__(
        self, climb: Climb, workspace: Checkouts, legs: Sequence[Leg], findings: Findings
    ) -> None:
        self.climb = climb
        self.workspace = workspace
        self.findings = findings
        self.legs = legs
        self.tip = legs[-1].commits
        self.card = climb.card
        self.best_so_far = BestSoFar(0.0, "", ())
        self.usual_card = climb.card  # with the default locks as they are found here
        self.start: Ids = ()  # where the present scale began
        self.baseline = 0.0
        self.slack = 0  # tests that the climb left out of its counts as flaky
        self.setups = {""}
        self.is_record_stale = False  # a free file has made the score worse

    @property
    def _claims(self) -> Claims:
        return Claims(self.climb, self.findings, self.card, self.best_so_far, self.slack)

    def run(self, tip_only: bool) -> None:
        self._note_flaky()
        for stretch in stretches(self.legs, tip_only):
            if stretch[0].event.kind == "step":
                self._judge(stretch)
            elif stretch[0].event.kind == "free":
                self._examine_free(stretch)
            else:
                self._take_baseline(stretch[0])
            if self.findings.failures:
                return
        if rebase := self.legs[-1].rebased:
            self._claims.compare(
                self.tip[0], "after the rebase", rebase.measurement.score, self.best_so_far.score
            )

    def conclude(self, squash: str) -> None:
        """Hold the summary, which `status` and `report` show, against what was measured."""
        summary = self.climb.summary
        self._claims.compare(
            self.tip[0], "as the best", summary.best, self.best_so_far.score, is_latest=True
        )
        if summary.check_changed and self.legs[0].rebased:
            premises = Premises(earlier=self.best_so_far.behaviours)
            start = measure(self.card, self.workspace, self._start_trees(), None, premises)
            self.baseline = start.best_so_far.score
        # A relock that accepted another history has left the recorded start behind.
        if self.legs[0].event.kind == "init" or self.start == summary.start:
            self._claims.compare(
                self.start[0], "as the baseline", summary.baseline, self.baseline, is_start=True
            )
        if squash:
            self._claims.compare_trailer(squash, self.best_so_far.score)
        if self.card.holdout and not self.findings.failures:
            self._consult_holdout()

    def _start_trees(self) -> Ids:
        """The start of the scale, with the check as it is at the tip."""
        start = self.climb.trees(self.start)
        return rule.with_check_of(self.card, self.climb.repos, start, self.climb.trees(self.tip))

    def _note_flaky(self) -> None:
        if flaky := self.legs[-1].snapshot.best_so_far.flaky:
            self.slack = len(flaky)
            self.findings.remark("flaky", self.tip[0], f"the climb did not count {listing(flaky)}")

    def _take_baseline(self, leg: Leg) -> None:
        climb = self.climb
        card = leg.snapshot.card
        commit = leg.commits[0]
        trees = climb.trees(leg.commits)
        if card.setup not in self.setups:
            self.setups.add(card.setup)
            checkout.run_setup(card, self.workspace, climb.trees(self.tip))
        self._watch_data(leg, trees)
        premises = Premises(earlier=leg.snapshot.best_so_far.behaviours)
        best_so_far = measure(card, self.workspace, trees, None, premises).best_so_far
        if self._keeps_the_scale(leg, best_so_far):
            before = self.best_so_far.score
            at_the_start = self.best_so_far.baseline_metrics
            metrics = bounds.extended_baseline(self.card.limit, at_the_start, best_so_far.metrics)
            best_so_far = best_so_far._replace(baseline_metrics=metrics)
        else:
            before = None
            self.start = leg.commits
            self.baseline = best_so_far.score
        self.card = card
        self.best_so_far = best_so_far
        finder = LockFinder(card, list(map(ProjectFiles, climb.repos, trees)))
        finder.learn(best_so_far)
        self.usual_card = finder.locked_card()
        if not leg.rebased:
            claimed = events.measurement_of(leg.event).score
            self._claims.compare(commit, "", claimed, best_so_far.score, is_start=before is None)
        measured = Measured("baseline", commit, "", before, best_so_far.score, best_so_far.unit)
        if leg.previous:
            measured = measured._replace(what=leg.event.kind, text=line(leg.event.text, 80))
        self._add(measured)

    def _keeps_the_scale(self, leg: Leg, found: BestSoFar) -> bool:
        """Data that a relock changed begins a new scale, although only one version is here."""
        if not leg.previous:
            return False
        if leg.event.kind == "revert":
            return True
        if isinstance(leg.event, Relock) and leg.event.carries_scale:
            if leg.rebased or found.noise or not self._claims.is_exact():
                return True
            return self._claims.is_close(self.best_so_far.score, found.score)
        before = self._check_of(leg.previous)
        return lock_id.is_same_check(self.climb.repos, before, self._check_of(leg))

    def _check_of(self, leg: Leg) -> LockedCheck:
        trees = self.climb.trees(leg.commits)
        return LockedCheck(leg.snapshot.card, trees, leg.snapshot.best_so_far.data)

    def _note_edits_to_the_check(self, first: Leg, last: Leg, what: str) -> None:
        """Those that `--unlock` allowed, and those that the journal's card lacks a lock for."""
        old = self.climb.trees(first.parents)
        new = self.climb.trees(last.commits)
        paths = []
        for member, locks in enumerate(rule.of_members(self.usual_card, self.climb.repos)):
            changes = locks.between(old[member], new[member])
            prefix = rule.prefix(self.climb.repos, member)
            paths += [prefix + path for path in changes.unlocked + changes.touched_paths]
        if paths:
            text = f"{what} edited the check: {listing(paths, 20)}"
            self.findings.remark("unlocked", last.commits[0], text)

    def _watch_data(self, leg: Leg, trees: Ids) -> None:
        """Locked data is not in git. It has to be here, and to stay as it is while we measure."""
        climb = self.climb
        card = leg.snapshot.card._replace(holdout="")
        try:
            data = climb.data_locks.digests(data_locks(card, climb.repos, trees))
        except ClimbError as error:
            raise ClimbError(f"The check needs data that git does not hold. {error}") from None
        self.workspace.data_changed = lambda: climb.data_locks.changed(data)
        recorded = leg.snapshot.best_so_far.data
        # Ignored files in locked folders are not demanded, since the check may never read them.
        found = data | climb.data_locks.digests(fixtures_among(card, recorded))
        if other := [lock for lock, digest in found.items() if recorded.get(lock) != digest]:
            text = f"locked, not in git, and missing or different here: {listing(other)}"
            self.findings.remark("data", leg.commits[0], text)

    def _judge(self, steps: Sequence[Leg]) -> None:
        first = steps[0]
        last = steps[-1]
        commit = last.commits[0]
        judgement = self._evaluate(steps)
        event = judgement.event
        self.best_so_far = judgement.best_so_far
        unit = self.best_so_far.unit
        if len(last.joins) > 1:
            what = f"steps {', '.join(map(str, last.joins))}"
            text = line(last.event.text, 80)
        elif first is last:
            what = f"step {events.step_of(last.event)}"
            text = line(last.event.text, 80)
        else:
            what = f"steps {events.step_of(first.event)}-{events.step_of(last.event)}"
            text = ""
        if event.verdict == "kept":
            if event.outcome != "better":
                self.findings.remark("no gain", commit, f"{what} only holds the score")
            self._claims.compare_steps(first, last, event.measurement)
        else:
            self.findings.fail("gain", commit, _why_not(event, unit))
        self._note_edits_to_the_check(first, last, what)
        if count := event.measurement.uncovered:
            remark = f"{count} did not run before, and count on both sides"
            self.findings.remark("tests", commit, remark)
        measured = event.measurement
        self._add(Measured(what, commit, text, measured.before, measured.score, unit))

    def _examine_free(self, legs: Sequence[Leg]) -> None:
        """What free files do to the score is no step's gain, and at the tip it may be no loss."""
        climb = self.climb
        last = legs[-1]
        commit = last.commits[0]
        contest = Contest(climb.trees(legs[0].parents), climb.trees(last.commits), fix=True)
        judgement = evaluate(self.card, self.workspace, self.best_so_far, contest)
        event = judgement.event
        self.best_so_far = judgement.best_so_far
        measured = event.measurement
        unit = self.best_so_far.unit
        if not contests.free_files_pass(event):
            harm = f"a free file affects the check: {_why_not(event, unit)}"
            self.is_record_stale = True
            if last.commits == self.tip:
                self.findings.fail("gain", commit, harm)
            else:
                self.findings.remark("free", commit, harm)
        elif event.outcome == "better":
            self.findings.remark("free", commit, "a free file improves the score")
        text = line(last.event.text, 80)
        self._add(Measured("free", commit, text, measured.before, measured.score, unit))

    def _evaluate(self, steps: Sequence[Leg]) -> Judgement:
        """A repair claims no gain. Nor need a replayed step: the new base may have made it."""
        old = self.climb.trees(steps[0].parents)
        new = self.climb.trees(steps[-1].commits)
        may_hold = all(_is_repair(leg) or leg.rebased for leg in steps)
        must_hold = all(_is_repair(leg) for leg in steps)
        contest = contests.between(self.card, self.climb.repos, old, new)._replace(
            step=events.step_of(steps[-1].event),
            fix=may_hold,
            spans_steps=len(steps) > 1 or len(steps[0].joins) > 1,
            stale=self.is_record_stale,
        )
        card = self.card
        if self.is_record_stale and card.runs == 1:
            card = card._replace(runs=0)
        self.is_record_stale = False
        judgement = evaluate(card, self.workspace, self.best_so_far, contest)
        if judgement.event.verdict == "kept" or must_hold or not may_hold:
            return judgement
        # Only a gain may let failing tests run for the first time.
        return evaluate(card, self.workspace, self.best_so_far, contest._replace(fix=False))

    def _consult_holdout(self) -> None:
        climb = self.climb
        tip = self.tip[0]
        recorded = climb.snapshot.best_so_far.data.get(HIDDEN, "")
        if climb.data_locks.changed({HIDDEN: recorded}):
            self.findings.remark(
                "holdout", tip, "not checked, because its hidden files are not here"
            )
            return
        try:
            before, now = self._measure_holdout(
                self.card, (self._start_trees(), climb.trees(self.tip))
            )
        except NoScore as error:
            self.findings.remark("holdout", tip, f"not checked, because {error}")
            return
        agrees = bar.holdout_agrees(self.card, self.best_so_far, before, now)
        if self.start != self.tip and not agrees:
            text = f"the hidden cases did not improve ({show(before)} -> {show(now)})"
            if climb.summary.holdout_agrees:
                self.findings.fail("gain", tip, text)
            else:
                self.findings.remark("holdout", tip, text)
        self._add(Measured("holdout", tip, "", before, now, ""))

    def _measure_holdout(self, card: Card, trees: Sequence[Ids]) -> list[float]:
        runner = CheckRunner(card, self.workspace, self.best_so_far)
        home = self.climb.holdout_home
        best_so_far = self.best_so_far._replace(
            holdout_behaviour=runner.holdout(trees[0], None, home).behaviour
        )
        values = [measure_holdout(runner, end, best_so_far, home) for end in trees]
        if changed := self.workspace.disturbed():
            raise NoScore(f"{listing(changed)} changed while it ran")
        return values

    def _add(self, measured: Measured) -> None:
        self.findings.measured.append(measured._replace(holds=not self.findings.failures))


def _is_repair(leg: Leg) -> bool:
    return isinstance(leg.event, Step) and leg.event.fix


def _why_not(step: Step, unit: str) -> str:
    why = reasons.words(step.reason)
    measured = step.measurement
    if measured.before is None or measured.score is None:
        return why
    return f"{why} ({show(measured.before)} -> {show(measured.score, unit)} here)"
