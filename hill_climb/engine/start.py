"""Start a climb. Everything that can fail happens before anything is written."""

import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from hill_climb.core import history
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import Init
from hill_climb.core.records import Ids
from hill_climb.core.summary import Summary
from hill_climb.engine import new_check, staged_tree
from hill_climb.engine.calibrate import Calibration, commit_changed
from hill_climb.engine.inplace import Progress
from hill_climb.engine.install import install
from hill_climb.engine.locks.data import DataLocks
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state import climb as climbs
from hill_climb.engine.state import (
    marker,
    mutex,
    notes_and_refs,
    outputs,
    outside,
    session,
    unmanaged_files,
)
from hill_climb.engine.state.climb import Climb
from hill_climb.git import commits, files, journal, pins, store
from hill_climb.git.journal import Snapshot
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage
from hill_climb.scoring.baseline import Premises


def start(
    home: Repo,
    card: Card,
    here: bool = False,
    progress: Progress | None = None,
    direction_is_open: bool = False,
) -> tuple[Climb, Calibration]:
    """Measure the baseline, make the branches, open the journal and install the hooks.

    If nobody chose the card's direction, it is open, and the source of the score decides it.
    """
    repos = climbs.open_members(home, card, home)
    origins = tuple(_origin(repo, card.name, here) for repo in repos)
    if here:
        branches = origins
    else:
        branches = (f"climb/{card.name}",) * len(repos)
    tips = tuple(repo.tip(origin) or "" for repo, origin in zip(repos, origins, strict=True))
    with ExitStack() as held, ExitStack() as on_failure:
        for repo in repos:
            untouched = not repo.private.exists()
            if untouched:
                held.callback(_remove_empty_ref_folders, repo)  # once the pins are released
            held.enter_context(mutex.checkout(repo, f"climb init {card.name}"))
            on_failure.callback(_forget, repo, card.name, untouched)
            session.return_files(repo)

        private = climbs.private_folder(home, card.name)
        data_locks = DataLocks(home.root, climbs.holdout_home(home, card.name), private / "data")
        card, works, found = new_check.lock_and_measure(
            card, repos, tips, _survey, data_locks, progress, Premises(direction_is_open)
        )

        trees = found.revision.trees
        made = commit_changed(repos, tips, trees, f"Add the check for the climb {card.name}")
        revision = found.revision._replace(commits=made, parents=tips)
        event = Init(time.time(), card.goal, revision, found.measurement, found.bar, found.scale)
        summary = history.fold(Summary(card.name, branches, origins, event.time), event)
        for work, products in zip(works, found.products, strict=True):
            folder = climbs.private_folder(work.repo, card.name)
            unmanaged_files.save(folder, work.unmanaged._replace(products=products))
        snapshot = _open_journal(home, card, summary, event, found)
        on_failure.callback(store.delete, home, journal.ref(card.name))
        _enter_branches(repos, summary, tips, on_failure)

        climb = Climb(home, snapshot)
        climb.repos = repos
        on_failure.callback(climb.deactivate)
        climb.activate()
        for repo in repos:
            install(repo)
        on_failure.pop_all()

        climb.remember_agent()
        outside.remember_baseline(climb)
        notes_and_refs.update(repos, snapshot, None)
        outputs.keep(private, 0, found.baseline.log)
        outputs.promote(private)
    return climb, found


def _open_journal(
    home: Repo, card: Card, summary: Summary, event: Init, found: Calibration
) -> Snapshot:
    best_so_far = journal.write_best_so_far(home, found.baseline.best_so_far)
    empty_tree = store.write_tree(home, None, {})
    root = store.write_commit(home, empty_tree, [], f"{card.name}: begin")
    return journal.append(home, None, summary, event, card, best_so_far, [root])


def _origin(repo: Repo, name: str, here: bool) -> str:
    """The branch that the climb sets out from, if this repository is fit to start one."""
    branch = repo.branch()
    if not branch:
        raise ClimbError(f"{repo.root} has a detached HEAD. Run `git switch -c BRANCH` first.")
    if not repo.tip(branch):
        raise ClimbError(f"{repo.root} has no commit yet. Commit the project first.")
    if operation := commits.operation_in_progress(repo):
        raise ClimbError(f"A {operation} is in progress in {repo.root}. Finish or abort it first.")
    if repo.refs(journal.ref(name, "")):
        raise ClimbError(f"There is already a climb called {name}. Choose another name.")
    if here:
        taken = marker.read(repo, branch)
        if taken and climbs.current(repo):
            raise ClimbError(f"The branch {branch} already belongs to the climb {taken.name}.")
    else:
        for clash in (f"climb/{name}", "climb"):
            if repo.tip(clash):
                raise ClimbError(
                    f"The branch {clash} is in the way. Rename it, or climb with --here."
                )
    commits.check_version(repo)
    commits.check_identity(repo)
    return branch


def _survey(locked: Stage, tip: str) -> StagedTree:
    repo = locked.repo
    tree = locked.tree()
    # Listed beside the real index: a new file that is staged is work in progress, not unmanaged.
    stage = Stage(repo)
    stage.set({change.path: change.new for change in repo.diff(repo.tree_of(tip), tree)})
    found = unmanaged_files.survey(stage)
    stage.reset_to(tree)
    return staged_tree.survey(stage, found)


def _enter_branches(
    repos: Sequence[Repo], summary: Summary, tips: Ids, on_failure: ExitStack
) -> None:
    for repo, origin, branch, tip, commit in zip(
        repos, summary.origins, summary.branches, tips, summary.tips, strict=True
    ):
        reason = f"climb init: {summary.name}"
        if branch != origin:
            commits.move_branch(repo, branch, commit, "", reason)
            on_failure.callback(store.delete, repo, f"refs/heads/{branch}")
            commits.point_head(repo, branch)
            on_failure.callback(commits.point_head, repo, origin)
        elif commit != tip:
            commits.move_branch(repo, branch, commit, tip, reason)
            on_failure.callback(commits.move_branch, repo, branch, tip, commit, reason)
        if added := repo.diff(repo.tree_of(tip), repo.tree_of(commit)):
            stage = Stage(repo)
            stage.put(added)
            stage.publish()


def _remove_empty_ref_folders(repo: Repo) -> None:
    with suppress(OSError):
        files.remove_empty_folders((repo.common_dir / pins.PREFIX).parent)


def _forget(repo: Repo, name: str, untouched: bool) -> None:
    """Remove what a failed start wrote."""
    if session.has_files_out(repo):
        return  # files of the user's are still in there, for the next command to put back
    shutil.rmtree(climbs.private_folder(repo, name), ignore_errors=True)
    if untouched:
        shutil.rmtree(repo.work)
        mutex.measuring_lock(repo).unlink(missing_ok=True)
        for folder in (repo.work.parent, repo.private):
            with suppress(OSError):
                files.remove_empty_folders(folder)
