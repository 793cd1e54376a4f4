"""The verdict on gathered work: from the journal if that tree has lost, or else from the check.

A tree that was unclear is measured further, and its earlier runs count.
"""

import time
from collections.abc import Sequence

from hill_climb.core import reasons
from hill_climb.core.events import Measurement, Step
from hill_climb.engine import aliases, inplace, seeds, staged_tree
from hill_climb.engine.locks import free, rule
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state import (
    outputs,
    outside,
)
from hill_climb.engine.state.climb import Climb
from hill_climb.engine.step_progress import StepProgress
from hill_climb.git import journal
from hill_climb.git.repo import Change
from hill_climb.git.saved import Saved
from hill_climb.scoring.contest import Contest
from hill_climb.scoring.evaluate import evaluate


class StepScorer:
    """Scores one step. Afterwards it knows which files were moved out of the check's way."""

    def __init__(
        self,
        climb: Climb,
        works: Sequence[StagedTree],
        changes: Sequence[Sequence[Change]],
        is_fix: bool,
        progress: StepProgress,
    ) -> None:
        self.climb = climb
        self.works = works
        self.changes = changes
        self.is_fix = is_fix
        self.progress = progress
        self.number = climb.summary.steps + 1
        self.outside_changed = outside.has_changed(climb)
        self.set_aside: tuple[str, ...] = ()
        self.saved: tuple[Saved, ...] = ()
        self.continued: Step | None = None  # the step whose runs count in this one

    def verdict(self, again: Step | None = None) -> tuple[Step, str]:
        """The verdict, and the id of the stored best so far if the verdict changes that.

        `again` is the unclear step whose change this is, even if a free commit has come between.
        """
        earlier = self.climb.snapshot.judged(tuple(work.tree for work in self.works))
        if not earlier and again and faces_same_tip(self.climb, again):
            earlier = self.climb.snapshot.judged(again.revision.trees)
        # A tree gets no second roll of the dice, but an exact score may have moved meanwhile.
        if not earlier or (self.outside_changed and not self.climb.summary.noisy):
            return self._evaluate()
        if earlier.pairs and faces_same_tip(self.climb, earlier):
            self.continued = earlier
        if self.continued and earlier.can_be_measured_further:
            return self._evaluate()
        if not earlier.reason or earlier.reason.code != "guard_failed":
            repeated = self._repeated(earlier)
            if repeated:
                return repeated, ""
            return self._evaluate()
        # A guard may have failed for a passing reason, such as a server that was down.
        event, best_so_far = self._evaluate(guards_first=True)
        if event.verdict == "undone" and event.reason and not event.measurement.runs:
            event = event._replace(
                reason=event.reason.after(f"the same tree as step {earlier.step}: ")
            )
        return event, best_so_far

    def _evaluate(self, guards_first: bool = False) -> tuple[Step, str]:
        climb = self.climb
        works = self.works
        for work in works:
            self.set_aside += tuple(climb.label(work.repo, path) for path in work.unstaged.paths)
        for repo, changes in zip(climb.repos, self.changes, strict=True):
            inplace.announce_edits(repo, [change.path for change in changes])
        old = climb.trees(climb.summary.tips)
        new = tuple(work.tree for work in works)
        contest = Contest(
            old=old,
            new=new,
            step=self.number,
            fix=self.is_fix,
            bar=climb.bar(),
            guards_first=guards_first,
            stale=self.outside_changed or self.is_fix or outside.is_control_due(climb),
            has_drifted=bool(climb.summary.gain.drift),
            record_is_unscored=climb.summary.follows_free_commit,
            without_new_tests=rule.without_new_tests(climb.card, climb.repos, old, new),
            with_old_seeds=seeds.put_back(climb.repos, old, new),
        )
        if self.continued and self.continued.pairs:
            contest = contest._replace(earlier=self.continued.pairs)
        if contest.with_old_seeds:
            staged_tree.pin(climb.repos, contest.with_old_seeds)
        data_changed = climb.named_data_changed
        with inplace.borrowed(works, self.progress, data_changed, new_code=True) as workspace:
            best_so_far = aliases.at_the_tip(climb, workspace)
            workspace.show(new)
            if any(borrow.has_expanded for borrow in workspace.borrows):
                contest = contest._replace(stale=True)  # the record may be of the file as it lay
            judgement = evaluate(climb.card, workspace, best_so_far, contest, self.progress.on_run)
            if judgement.event.verdict == "kept":
                workspace.keep(new)
        if self.continued:
            judgement = judgement._replace(event=_continuing(self.continued, judgement.event))
        self.saved = tuple(workspace.saved)
        outputs.keep(climb.private, self.number, judgement.log)
        had_control = judgement.event.measurement.runs > 1
        if had_control or not self.outside_changed:
            outside.remember_control(climb)
        if judgement.best_so_far == best_so_far and judgement.event.verdict != "kept":
            return judgement.event, ""
        return judgement.event, journal.write_best_so_far(climb.home, judgement.best_so_far)

    def _repeated(self, earlier: Step) -> Step | None:
        """The journal's answer for a tree that has lost before, or has had all its runs."""
        if self.is_fix and not earlier.fix and earlier.outcome in ("same", "unclear"):
            return None
        repeated = Step(
            time=time.time(),
            step=self.number,
            verdict="undone",
            reason=reasons.same_tree(earlier.step, earlier.reason),
            fix=self.is_fix,
            measurement=Measurement(
                score=earlier.measurement.score, before=self.climb.summary.best
            ),
            repeats=earlier.step,
        )
        if earlier.is_unclear:
            return repeated._replace(outcome="unclear")
        return repeated


def faces_same_tip(climb: Climb, step: Step) -> bool:
    """Whether the tree to beat is the one that this step ran against, but for free files."""
    then = climb.trees(step.revision.parents)
    now = climb.trees(climb.summary.tips)
    return then == now or free.are_free(climb.card, climb.repos, then, now)


def _continuing(earlier: Step, step: Step) -> Step:
    """A step that ends before it has run a pair still hands the earlier ones on."""
    step = step._replace(continues=earlier.step)
    if step.verdict == "undone" and not step.pairs:
        return step._replace(pairs=earlier.pairs)
    return step
