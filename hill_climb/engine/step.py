"""The try step, for `git commit` and `climb try` alike: refuse, or score and then keep or undo."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.events import BarResult, Free, Measurement, Revision, Step
from hill_climb.core.message import SCORE_TRAILER, Message
from hill_climb.core.numbers import compile_patterns, show
from hill_climb.core.records import Ids
from hill_climb.core.summary import Summary
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine import gather, staged_tree
from hill_climb.engine.commit_hooks import run_message_hooks, run_post_commit_hooks
from hill_climb.engine.gather import Gathered, Reach
from hill_climb.engine.locks import free, rule
from hill_climb.engine.state import (
    committer,
    session,
    step_in_progress,
    ticket,
    unmanaged_files,
)
from hill_climb.engine.state.climb import Climb
from hill_climb.engine.state.latest_try import StepFiles, TryRecorder
from hill_climb.engine.state.ticket import Ticket
from hill_climb.git import commits, index_times, journal, pins, secret_changes, store
from hill_climb.git.originals import redactor_of
from hill_climb.git.repo import Repo
from hill_climb.git.stage import IndexBusy
from hill_climb.system import preload

if TYPE_CHECKING:
    from hill_climb.engine.inplace import Progress
    from hill_climb.engine.step_verdict import StepScorer

MAX_IDEA = 2000
Landing = TypeVar("Landing", Step, Free)


class StepResult(NamedTuple):
    event: Step
    summary: Summary  # as it is, or as it will be once git has made the commit
    message: Message  # for a kept step, with the score
    files: StepFiles = StepFiles()


class FreeCommit(NamedTuple):
    """Work that lands with no step, because it changes only free files."""

    event: Free
    message: Message
    paths: tuple[str, ...]
    secrets: tuple[str, ...]


class NothingToTry(Refused):
    """The work is the same as the tip."""


def expect_a_step() -> None:
    """What scores a step can load while git gathers it."""
    preload.queue(
        "tomli",
        "hill_climb.scoring.reading",
        "hill_climb.scoring.check_runner",
        "hill_climb.engine.inplace",
        "hill_climb.scoring.control",
        "hill_climb.engine.step_verdict",
        "hill_climb.scoring.meters.peak_mb",
        "hill_climb.readers.plain.line",
        compile_patterns,
        "hill_climb.engine.recent_files.finder",
    )


class StepRunner:
    """One attempt. In a hook, `climb.here` has a `commit_index`, and git makes that commit."""

    def __init__(
        self, climb: Climb, message: Message, progress: "Progress | None", cwd: Path | None
    ) -> None:
        self.climb = climb
        self.message = message
        self.progress = progress
        self.cwd = cwd
        self.number = climb.summary.steps + 1
        self.recorder = TryRecorder(climb)
        self.again: Step | None = None  # the unclear step that this one measures further
        self.detach: Callable[[], None] | None = None  # called when the scoring begins

    def take(self, reach: Reach) -> StepResult | FreeCommit:
        with self.recorder.running():
            outcome = self._take(reach)
            self._record_end(outcome)
        return outcome

    def _record_start(self) -> None:
        record = self.recorder.record._replace(idea=self.message.idea[:MAX_IDEA])
        self.recorder.write(record._replace(is_detached=self.detach is not None))
        if self.detach:
            self.detach()

    def _record_end(self, outcome: StepResult | FreeCommit) -> None:
        record = self.recorder.record
        if isinstance(outcome, FreeCommit):
            files = StepFiles(secrets=outcome.secrets)
            record = record._replace(free=outcome.event, free_paths=outcome.paths)
        else:
            files = outcome.files
        self.recorder.write(record._replace(files=files))

    def _take(self, reach: Reach) -> StepResult | FreeCommit:
        climb = self.climb
        climb.remember_agent()
        gathered = self._gather(reach)
        trees = tuple(work.tree for work in gathered)
        secrets: tuple[str, ...] = ()
        for work in gathered:
            secrets += tuple(climb.label(work.repo, path) for path in work.secrets)
        self._refuse(trees, secrets)
        old_trees = climb.trees(climb.summary.tips)
        is_free = free.are_free(climb.card, climb.repos, old_trees, trees)
        if not is_free:
            gather.refuse_if_resting(climb)
        staged_tree.pin(climb.repos, trees)
        pins.keep_locked_indexes(climb.here, trees[climb.repos.index(climb.here)])
        for work, changes in zip(gathered, self.changes, strict=True):
            if changes and work.is_ours:
                self.message = run_message_hooks(climb, work, self.message)
        redactor = redactor_of(climb.home)
        self.message = self.message._replace(body=redactor.text(self.message.body))
        for repo, changes in zip(climb.repos, self.changes, strict=True):
            secret_changes.remember(climb.home, repo, changes, redactor)
        passed = self._earlier_ticket(trees)
        for work in gathered:
            work.publish()
        revision = Revision(parents=climb.summary.tips, trees=trees, lock=climb.summary.lock)
        if is_free:
            self._adopt_added(gathered)
            return self._land_free(revision, secrets)
        loose = self._edited_unmanaged(gathered)
        scorer = self._scorer(gathered)
        step_in_progress.begin(climb, self.message.idea[:MAX_IDEA])
        self._record_start()
        try:
            event, best_so_far = passed or scorer.verdict(self.again)
            # Another terminal may have switched branches meanwhile.
            session.require_checked_out(climb)
            session.require_scored(climb)
        except Refused:
            step_in_progress.end(climb)
            raise
        event = event._replace(
            time=time.time(),
            text=self.message.idea[:MAX_IDEA],
            revision=revision,
            unlocked=rule.unlocked_edits(climb.card, climb.repos, old_trees, trees),
        )
        event = redactor.data(event)  # the verdict says what the journal will
        if event.verdict != "kept":
            result = self._lose(event, best_so_far)
            if free.look_like_prose(self._paths()):
                result = result._replace(files=result.files._replace(prose=self._paths()))
        else:
            step_in_progress.end(climb)
            self._adopt_added(gathered)
            result = self._keep(event, best_so_far)._replace(files=StepFiles(loose=loose))
        files = result.files._replace(set_aside=scorer.set_aside, saved=scorer.saved)
        return result._replace(files=files._replace(secrets=secrets))

    def _scorer(self, gathered: list[Gathered]) -> "StepScorer":
        works = [work.work() for work in gathered]  # first, since the imports can use the wait
        from hill_climb.engine.step_progress import StepProgress
        from hill_climb.engine.step_verdict import StepScorer

        progress = StepProgress(self.recorder, self.progress)
        return StepScorer(self.climb, works, self.changes, self.message.is_fix, progress)

    def _paths(self) -> tuple[str, ...]:
        paths = []
        for repo, changes in zip(self.climb.repos, self.changes, strict=True):
            paths += [self.climb.label(repo, change.path) for change in changes]
        return tuple(paths)

    def _edited_unmanaged(self, gathered: list[Gathered]) -> tuple[str, ...]:
        since = self.climb.snapshot.event.time
        edited = []
        for work in gathered:
            for path in unmanaged_files.changed_since(work.repo.root, work.unmanaged, since):
                if not work.repo.entry(work.tree, path):
                    edited.append(self.climb.label(work.repo, path))
        return tuple(edited)

    def _adopt_added(self, gathered: list[Gathered]) -> None:
        for work, changes in zip(gathered, self.changes, strict=True):
            added = [change.path for change in changes if not change.old]
            known = unmanaged_files.without_added(work.stage, work.unmanaged, added)
            if known != work.unmanaged:
                self.climb.set_unmanaged(work.repo, known)

    def _gather(self, reach: Reach) -> list[Gathered]:
        climb = self.climb
        session.require_checked_out(climb)
        session.require_scored(climb)
        gathered = []
        for repo in climb.repos:
            if repo.commit_index:
                gathered.append(Gathered(climb, repo, "staged"))
            else:
                gathered.append(Gathered(climb, repo, reach))
        return gathered

    def _refuse(self, trees: Ids, secrets: tuple[str, ...]) -> None:
        climb = self.climb
        pairs = zip(climb.repos, climb.trees(climb.summary.tips), trees, strict=True)
        self.changes = [repo.diff(old, new) for repo, old, new in pairs]
        if secrets and not any(self.changes):
            raise gather.secret_refusal(secrets)
        if not any(self.changes):
            raise NothingToTry(
                "unchanged", "nothing has changed since the last kept step", "edit, and try again"
            )
        gather.refuse_bad_changes(climb, self.changes)

    def _earlier_ticket(self, trees: Ids) -> tuple[Step, str] | None:
        """The ticket of a commit that passed with these trees, but that git then gave up."""
        earlier = ticket.read(self.climb)
        if earlier and ticket.is_awaited(earlier):
            raise Refused(
                "busy", "busy: another `git commit` is finishing", "wait for it, then try again"
            )
        ticket.discard(self.climb)
        if not earlier or not isinstance(earlier.event, Step):
            return None
        step = earlier.event
        same_work = step.step == self.number and step.revision.trees == trees
        earned = step.outcome == "better" or self.message.is_fix
        if same_work and earned and step.revision.lock == self.climb.summary.lock:
            return step, earlier.best_so_far
        return None

    def _with_commits(self, event: Landing, commit: Callable[[Repo, str, str], str]) -> Landing:
        """A repository that the step does not change stays on its commit."""
        members = zip(
            self.climb.repos,
            event.revision.trees,
            event.revision.parents,
            self.changes,
            strict=True,
        )
        made = []
        for repo, tree, parent, changes in members:
            if changes or repo.commit_index:
                made.append(commit(repo, tree, parent))
            else:
                made.append(parent)
        return event._replace(revision=event.revision._replace(commits=tuple(made)))

    def _keep(self, event: Step, best_so_far: str) -> StepResult:
        climb = self.climb
        message = with_score(self.message, event.measurement, climb.summary.unit)
        with ExitStack() as stack:
            for repo, changes in zip(climb.repos, self.changes, strict=True):
                if not repo.commit_index:  # git holds that one until it has made the commit
                    stack.enter_context(index_times.refreshing(repo, changes))
            event = self._land(event, message, best_so_far)
        if climb.here.commit_index:
            return StepResult(event, climb.summary_after(event), message)
        run_post_commit_hooks(climb, event)
        return StepResult(event, climb.summary, message)

    def _land_free(self, revision: Revision, secrets: tuple[str, ...]) -> FreeCommit:
        """All that is known of the tip is handed on to the new commit."""
        climb = self.climb
        summary = climb.summary
        bar = BarResult(at_bar=summary.at_bar)
        if summary.holdout_agrees is False:
            bar = bar._replace(holdout=summary.holdout, holdout_agrees=False)
        event = Free(time.time(), self.message.idea[:MAX_IDEA], revision, bar)
        best_so_far = journal.write_best_so_far(climb.home, climb.snapshot.best_so_far)
        event = self._land(event, self.message, best_so_far)
        if not climb.here.commit_index:
            run_post_commit_hooks(climb, event)
        return FreeCommit(event, self.message, self._paths(), secrets)

    def _land(self, event: Landing, message: Message, best_so_far: str) -> Landing:
        climb = self.climb

        def commit(repo: Repo, tree: str, parent: str) -> str:
            if repo.commit_index:
                return ""  # git has still to make it
            return commits.create(repo, tree, parent, message.text)

        event = self._with_commits(event, commit)
        if climb.here.commit_index:
            ticket.issue(climb, Ticket(event, best_so_far, git_pid=committer.process_id()))
        else:
            ticket.land(climb, Ticket(event, best_so_far))
        return event

    def _lose(self, event: Step, best_so_far: str) -> StepResult:
        from hill_climb.engine.undo import undo

        climb = self.climb

        def commit(repo: Repo, tree: str, parent: str) -> str:
            return store.write_commit(repo, tree, [parent], self.message.text + "\n")

        event = self._with_commits(event, commit)
        climb.record(event, best_so_far=best_so_far or None)
        pins.of_next_commit(climb.here).release()
        try:
            moved = undo(climb, event, cwd=self.cwd)
        except IndexBusy as busy:
            raise ClimbError(
                f"Step {event.step} is {event.verdict}, but {busy.reason}, so it is still staged. "
                "The next command completes the undo."
            ) from None
        step_in_progress.end(climb)
        files = StepFiles(collisions=moved.collisions, saved_by_undo=moved.saved)
        return StepResult(event, climb.summary, self.message, files)


def with_score(message: Message, measured: Measurement, unit: str) -> Message:
    assert measured.score is not None
    return message.with_trailer(SCORE_TRAILER, show(measured.score, unit))
