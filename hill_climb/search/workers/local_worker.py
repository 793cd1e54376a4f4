"""Does a search's work on one machine: agents' attempts, and evaluations. It keeps no record.

Any thread may call it. Each call works in a folder of its own, with its own handle on git.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hill_climb.core import bounds, numbers, reasons
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import Measurement, Revision, Step
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar
from hill_climb.core.text import line
from hill_climb.engine import aliases, inplace, seeds, staged_tree
from hill_climb.engine.locks import rule
from hill_climb.engine.locks.data import DataLocks
from hill_climb.engine.state import mutex, session
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git.checkout import Checkout
from hill_climb.git.repo import GitFailed, Repo
from hill_climb.git.sweeper import remove, remove_large
from hill_climb.git.work_folders import SpareCheckouts
from hill_climb.scoring import profile
from hill_climb.scoring.bar import Bar
from hill_climb.scoring.baseline import NoBaseline, take_baseline
from hill_climb.scoring.contest import Contest, Judgement, NoControl
from hill_climb.scoring.evaluate import evaluate
from hill_climb.sdk import Agent, AgentRequest
from hill_climb.search.targets.contract import Target
from hill_climb.search.workers import agent_output, extra_files, own_imports
from hill_climb.search.workers.agent_output import AgentOutput
from hill_climb.search.workers.folder_rules import TreeRules
from hill_climb.search.workers.rehearsal import Rehearsal, rehearse
from hill_climb.search.workers.survey import survey
from hill_climb.search.workers.workspaces import (
    BorrowedWorkspace,
    FolderWorkspace,
    JobRunner,
    OverCap,
    SearchWorkspace,
    WorkerPlan,
    can_mount,
)
from hill_climb.system import caps, file_locks

NO_BEST = BestSoFar(0.0, "", ())


class ScoreRequest(NamedTuple):
    """With no `best_so_far` there is nothing to beat, and the tree is measured as a baseline."""

    new: str
    old: str = ""
    best_so_far: BestSoFar | None = None
    step: int = 0
    bar: Bar | None = None
    record_is_unscored: bool = False
    confirm: bool = False  # only what is about to land is worth a control


class LocalWorker:
    def __init__(
        self,
        repo: Repo,
        plan: WorkerPlan,
        folder: Path,
        known: UnmanagedFiles,
        data_locks: DataLocks,
        target: Target,
    ) -> None:
        self.plan = plan
        self.folder = folder
        self.known = known
        self.target = target
        self.locked = rule.locked_files(plan.card, repo, plan.start)
        self.site = survey(repo, plan, target, known, data_locks)
        self.measuring = mutex.measuring_lock(repo)
        self.cancel = threading.Event()
        self.holds_checkout = False
        self.spares: SpareCheckouts | None = None  # a cluster's worker has a new clone each time
        self._numbers = count(1)
        self._idle: list[FolderWorkspace] = []
        self._vacated: list[Checkout] = []
        self._repos: list[Repo] = []
        self._borrowing = threading.Lock()

    def stop(self) -> None:
        """End whatever is running, and whatever is started from now on."""
        self.cancel.set()

    def leave_spares(self) -> None:
        """Let the next search have an agent's folder and a workspace that are not in use."""
        if not self.spares:
            return
        with suppress(IndexError):
            self.spares.leave("attempt", self._vacated.pop())
        with suppress(IndexError):
            self.spares.leave("workspace", self._idle.pop().checkout)

    @contextmanager
    def repo(self) -> Iterator[Repo]:
        try:
            repo = self._repos.pop()
        except IndexError:
            repo = Repo(self.site.root)
        yield repo
        self._repos.append(repo)

    def attempt(self, agent: Agent, request: AgentRequest, tree: str) -> AgentOutput:
        """Let the agent edit a copy of `tree`."""
        with self.repo() as repo, ExitStack() as unless_tidy:
            home = self.folder / f"attempt-{next(self._numbers)}"
            unless_tidy.callback(remove_large, home)
            checkout = self._check_out(home, tree)
            links = extra_files.link(self.site.root, checkout.folder, self.site.agent_links)
            request = replace(request, folder_rules=TreeRules(repo, self.plan.card, tree))
            result = agent_output.invoke(agent, self._placed(request, checkout.folder))
            if not result.ok:
                return AgentOutput(result)
            try:
                for link in filter(Path.is_symlink, links):
                    link.unlink()
                made = agent_output.collect(
                    result, checkout, tree, self.plan.start, self.site, self.known
                )
            except (ClimbError, OSError, RecursionError) as error:
                return AgentOutput(result, refusal=line(str(error)))
            unless_tidy.pop_all()
            self._vacated.append(checkout)
            return made

    def _placed(self, request: AgentRequest, folder: Path) -> AgentRequest:
        """The request, for work in this folder of this machine."""
        env = {name: os.environ[name] for name in self.plan.env if name in os.environ}
        if self.target.needs_checkout:
            env |= own_imports.variables(self.plan.card, self.site.root, folder)
        # A tight cap is meant for the solution, and the agent's own CLI might not start under it.
        roomy = self.plan.caps.at_least(caps.defaults(folder))
        return replace(
            request,
            candidate_dir=folder,
            env=env,
            caps=roomy,
            hidden_paths=(*request.hidden_paths, *self.site.hidden_from_agents),
            cancel=self.cancel,
        )

    def _check_out(self, home: Path, tree: str) -> Checkout:
        """Takes over an earlier attempt's files if it can, because most of them are the same."""
        folder = home / self.plan.card.name
        with suppress(IndexError, OSError, GitFailed):
            checkout = self._vacated.pop()
            earlier_home = checkout.folder.parent
            try:
                checkout.move_to(folder)
            finally:
                remove(earlier_home)
            checkout.renew(tree)
            return checkout
        remove(home)
        checkout = self.target.checkout(Repo(self.site.root), folder)
        if self.spares:
            self.spares.take("attempt", checkout)
        checkout.renew(tree)
        return checkout

    def examine(self, request: ScoreRequest) -> Judgement:
        """The gate's own evaluation."""
        try:
            return self._examine(request)
        except OverCap as error:
            return _broke(request, reasons.over_cap(str(error)), error.log)
        except NoControl as refusal:
            if request.confirm:
                raise
            return _broke(request, reasons.no_score(refusal.reason))
        except (OSError, RecursionError, GitFailed) as error:
            if self._borrows:  # the user's own files are at stake
                raise
            # A run can leave what cannot be read. That costs one candidate, and not the search.
            why = line(f"its files could not be handled: {error}", 400)
            return _broke(request, reasons.no_score(why))

    @property
    def _borrows(self) -> bool:
        return self.target.needs_checkout and not can_mount(self.plan)

    def _examine(self, request: ScoreRequest) -> Judgement:
        with self.workspace(request.best_so_far, private=request.bar is not None) as workspace:
            if request.best_so_far is None:
                return _as_baseline(workspace, request.new)
            best_so_far = self._resolved(workspace, request.old, request.best_so_far)
            return evaluate(workspace.card, workspace, best_so_far, self._contest(request))

    def _resolved(self, workspace: SearchWorkspace, tree: str, best_so_far: BestSoFar) -> BestSoFar:
        with self.repo() as repo:
            return aliases.resolved(repo, workspace.card, workspace, (tree,), best_so_far)

    def _contest(self, request: ScoreRequest) -> Contest:
        contest = Contest(
            (request.old,),
            (request.new,),
            request.step,
            bar=request.bar,
            confirm=request.confirm,
            record_is_unscored=request.record_is_unscored,
        )
        with self.repo() as repo:
            trees = rule.without_new_tests(self.plan.card, [repo], contest.old, contest.new)
            contest = contest._replace(without_new_tests=trees)
            # A problem's answer is as good as its score, whatever seed found it.
            if self.target.needs_checkout:
                old_seeds = seeds.put_back([repo], contest.old, contest.new)
                contest = contest._replace(with_old_seeds=old_seeds)
        return contest

    def profile(self, tree: str) -> tuple[bytes, str]:
        """What the card's profile command prints, and why it failed, if it did."""
        try:
            with self.workspace(None) as workspace:
                return profile.take(workspace.card, workspace, (tree,))
        except OverCap as error:
            return error.log, str(error)

    def probe(self, best_so_far: BestSoFar) -> Rehearsal:
        """Finds out whether the start fares here as it did in the user's checkout."""
        try:
            return self._probe(best_so_far)
        except OverCap as error:
            raise ClimbError(f"The starting point cannot be scored: {error}. Raise it.") from None

    def _probe(self, best_so_far: BestSoFar) -> Rehearsal:
        # It gets a second try, so that one flaky test does not keep a search from starting.
        for _ in range(2):
            with self.workspace(best_so_far) as workspace:
                best_so_far = self._resolved(workspace, self.plan.start, best_so_far)
                rehearsal = rehearse(workspace, self.plan.start, best_so_far)
            if not rehearsal.amiss:
                break
        failing = rehearsal.failing_guards
        if failing and not rehearsal.amiss and self.plan.sandbox and self.target.needs_checkout:
            # A guard may well fail at the start, but then it does so outside the sandbox too.
            with self._borrowed(self.plan._replace(sandbox=False)) as workspace:
                failing -= rehearse(workspace, self.plan.start, best_so_far).failing_guards
            if failing:
                return rehearsal._replace(amiss=f"the guard `{line(min(failing), 80)}` fails")
        return rehearsal

    def _is_timed(self, best_so_far: BestSoFar | None) -> bool:
        limited = map(bounds.limited_metric, self.plan.card.limit)
        if best_so_far is None or bounds.SECONDS in limited:
            return True
        return best_so_far.noise is not None or numbers.is_time(best_so_far.unit)

    @contextmanager
    def workspace(
        self, best_so_far: BestSoFar | None, private: bool = False
    ) -> Iterator[SearchWorkspace]:
        """Timed checks take turns. A `private` one may see the holdout, so it is used once."""
        if self._borrows:
            with self._borrowed(self.plan) as borrowed:
                yield borrowed
            return
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = self._new_workspace()
        try:
            with file_locks.held(self.measuring, shared=not self._is_timed(best_so_far)):
                yield workspace
        except OverCap:
            remove_large(workspace.scratch.parent)
            raise
        if private and self.plan.card.holdout:
            remove_large(workspace.scratch.parent)
        else:
            self._idle.append(workspace)

    def _new_workspace(self) -> FolderWorkspace:
        folder = self.folder / f"workspace-{next(self._numbers)}"
        repo = Repo(self.site.root)
        runner = JobRunner(self.plan, self.site, self.cancel)
        workspace = self.target.workspace(repo, folder, runner, self.locked)
        if self.spares and self.spares.take("workspace", workspace.checkout):
            self._adopt(workspace.checkout)
        return workspace

    def _adopt(self, spare: Checkout) -> None:
        """A build tool would trust what the user has built since the spare's files were written."""
        built_at = extra_files.last_written(self.site.root, self.site.extras.paths)
        if built_at:
            spare.renew(self.plan.start)
            spare.freshen(built_at)

    @contextmanager
    def _borrowed(self, plan: WorkerPlan) -> Iterator[BorrowedWorkspace]:
        with self._borrowing, self.repo() as repo, ExitStack() as stack:
            while not self.holds_checkout:
                with suppress(mutex.Busy):
                    stack.enter_context(mutex.checkout(repo, "climb run"))
                    break
            session.return_files(repo)
            work = staged_tree.at_commit(repo, repo.resolve("HEAD") or "", self.known)
            changed = self.site.data_locks.changed
            with inplace.borrowed(
                [work], None, lambda: changed(self.plan.data), new_code=True
            ) as workspace:
                yield BorrowedWorkspace(workspace, JobRunner(plan, self.site, self.cancel))


def _as_baseline(workspace: SearchWorkspace, tree: str) -> Judgement:
    try:
        found = take_baseline(workspace.card, workspace, (tree,), None)
    except NoBaseline as error:
        return _broke(ScoreRequest(tree), reasons.no_score(str(error)), error.log)
    measured = Measurement(
        score=found.best_so_far.score,
        runs=found.runs,
        metrics=found.best_so_far.metrics,
        feedback=found.feedback,
    )
    revision = Revision(trees=(tree,))
    step = Step(time.time(), 0, "kept", revision=revision, measurement=measured, outcome="better")
    if found.failing_guards:
        reason = Reason(f"{found.failing_guards[0]} failed", "guard_failed")
        step = step._replace(verdict="undone", reason=reason)
    return Judgement(step, found.best_so_far, found.log)


def _broke(request: ScoreRequest, reason: Reason, log: bytes = b"") -> Judgement:
    revision = Revision(trees=(request.new,))
    step = Step(time.time(), 0, "broke", revision=revision, reason=reason)
    return Judgement(step, request.best_so_far or NO_BEST, log)
