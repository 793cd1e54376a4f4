"""One climb: its repositories, its journal, and the one way to add an event to it."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hill_climb.core import events, history
from hill_climb.core.card import Card, check_name
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import Event, Move
from hill_climb.core.paths import is_ignore_file
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.summary import Summary
from hill_climb.core.text import listing
from hill_climb.engine.locks.data import DataLocks, fixtures_among
from hill_climb.engine.locks.rule import Locks, with_check_of
from hill_climb.engine.state import marker, notes_and_refs, stopped_rebase, unmanaged_files
from hill_climb.engine.state.marker import Marker
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git import journal, lfs, store
from hill_climb.git.journal import Snapshot
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage
from hill_climb.scoring.bar import Bar
from hill_climb.system import file_locks
from hill_climb.system.writes import write_whole

if TYPE_CHECKING:
    from hill_climb.git.patch import Patch

MAINTENANCE_EVERY = 250


class Climb:
    def __init__(self, here: Repo, snapshot: Snapshot) -> None:
        self.here = here  # the repository that the command was run in
        self.home = snapshot.repo  # the one that holds the journal, and in which the checks run
        self.snapshot = snapshot
        self.name = snapshot.name
        self.private = private_folder(self.home, self.name)
        self.news: list[str] = []  # what recovery did, for the user to read
        self.files_were_returned = False
        self.landed: Move | None = None  # a kept step that recovery has just recorded

    @property
    def card(self) -> Card:
        return self.snapshot.card

    @property
    def summary(self) -> Summary:
        return self.snapshot.completed_summary

    def summary_after(self, event: Event, card: Card | None = None) -> Summary:
        """The summary as it will be once this event, and with it this card, is recorded."""

        def all_events() -> list[Event]:
            return [*self.snapshot.events(), event]

        return history.completed(card or self.card, history.fold(self.summary, event), all_events)

    @cached_property
    def repos(self) -> list[Repo]:
        """Home first. Ids of commits and trees come in this order."""
        if len(self.summary.branches) == 1:
            return [self.home]
        return open_members(self.home, self.card, self.here)

    @property
    def is_active(self) -> bool:
        """Whether the user started or accepted this climb here, so that its commands may run."""
        found = marker.read(self.home, self.summary.branch)
        return found is not None and found.name == self.name

    @property
    def holdout_home(self) -> Path:
        return holdout_home(self.home, self.name)

    @property
    def data_locks(self) -> DataLocks:
        return DataLocks(self.home.root, self.holdout_home, self.private / "data")

    def unmanaged(self, repo: Repo) -> UnmanagedFiles:
        return unmanaged_files.load(private_folder(repo, self.name))

    def set_unmanaged(self, repo: Repo, known: UnmanagedFiles) -> None:
        unmanaged_files.save(private_folder(repo, self.name), known)

    def leave_alone(self, repo: Repo, paths: Iterable[str]) -> None:
        """Keep new files of ours out of the next step, which would take them along if it lost."""
        known = self.unmanaged(repo)
        self.set_unmanaged(repo, known._replace(places=known.places.union(paths)))

    def patch(self, repo: Repo, old: str, new: str) -> "Patch":
        """A plan to carry the change from one tree to another into a work tree."""
        from hill_climb.git.patch import Patch

        known = self.unmanaged(repo)
        if any(is_ignore_file(change.path) for change in repo.diff(old, new)):
            # What is ignored now must not pass for new work once the rules are others.
            ignored = Stage(repo, name="survey").untracked()[1]
            self.set_unmanaged(repo, known._replace(places=known.places.union(ignored)))
        return Patch(repo, old, new, known.includes)

    def keep_earlier_large_files(self) -> None:
        """Once for each climb: an older version did not keep the LFS files of attempts."""
        done = self.private / "large-files-kept"
        if done.exists():
            return
        if any(map(lfs.is_used, self.repos)):
            for event in self.snapshot.events():
                commits = events.revision_of(event).commits
                for repo, commit in zip(self.repos, commits, strict=False):
                    if repo.has(commit):
                        lfs.keep_attempt(repo, commit)
        write_whole(done, b"")

    def data_changed(self) -> list[str]:
        """The locked data that is not as it was measured."""
        return self.data_locks.changed(self.snapshot.best_so_far.data)

    def named_data_changed(self) -> list[str]:
        """The same, less the fixtures: a check that writes one voids no step."""
        data = self.snapshot.best_so_far.data
        fixtures = fixtures_among(self.card, data)
        named = {lock: digest for lock, digest in data.items() if lock not in fixtures}
        return self.data_locks.changed(named)

    def tips(self) -> Ids:
        """Where the branches are now, which need not be where the journal left them."""
        pairs = zip(self.repos, self.summary.branches, strict=True)
        return tuple(repo.tip(branch) or "" for repo, branch in pairs)

    def trees(self, commits: Ids) -> Ids:
        return tuple(repo.tree_of(commit) for repo, commit in zip(self.repos, commits, strict=True))

    def state(self) -> history.State:
        if self.is_active:
            scored = self.tips() == self.summary.tips
        else:
            # A climb that was pulled may have members, or a branch, that are not on this machine.
            scored = self.home.tip(self.summary.branch) in (None, self.summary.tips[0])
        return history.state(self.card, self.summary, time.time(), scored)

    def start_trees(self) -> Ids:
        """The trees at the start of the scale, with the check as it is now."""
        start = self.trees(self.summary.start)
        if not self.summary.check_changed:
            return start
        return with_check_of(self.card, self.repos, start, self.trees(self.summary.tips))

    def bar(self) -> Bar | None:
        summary = self.summary
        if summary.target is None:
            return None
        start = self.start_trees()
        return Bar(
            target=summary.target,
            start=start,
            already_met=summary.at_bar,
            holdout_baseline=summary.holdout_baseline,
            holdout_home=self.holdout_home,
            gain=summary.gain,
        )

    def reload(self) -> None:
        if self.home.resolve(journal.ref(self.name)) != self.snapshot.commit:
            self.snapshot = _latest(self.home, self.name)

    def record(
        self,
        event: Event,
        card: Card | None = None,
        best_so_far: BestSoFar | str | None = None,
        pins: Sequence[str] = (),
    ) -> None:
        """Add the event to the journal, then bring the refs and the notes up to date.

        `best_so_far` may be the id that `journal.write_best_so_far` gave it.
        """
        if isinstance(best_so_far, BestSoFar):
            best_so_far = journal.write_best_so_far(self.home, best_so_far)
        commits = events.revision_of(event).commits
        for repo, commit in zip(self.repos, commits, strict=False):
            lfs.keep_attempt(repo, commit)
        for repo, commit in zip(self.repos[1:], commits[1:], strict=False):
            pin(repo, self.name, commit)
        with file_locks.held(self.private / "writing"):
            self.reload()
            before = self.snapshot
            summary = self.summary_after(event, card)
            self.snapshot = journal.append(
                self.home, before, summary, event, card, best_so_far, pins
            )
            notes_and_refs.update(self.repos, self.snapshot, before)
        if summary.events % MAINTENANCE_EVERY == 0:
            self.home.maintain()

    def activate(self) -> None:
        """Put the branches under the gate."""
        members = zip(self.repos, self.summary.branches, strict=True)
        for member, (repo, branch) in enumerate(members):
            locked = Locks(self.card, self.repos, member).pathspecs()
            if repo is self.repos[0]:
                mark = Marker(self.name, home="", state="", locks=locked)
            else:
                mark = Marker(self.name, str(self.home.root), str(self.private), locked)
            marker.write(repo, branch, mark)

    def deactivate(self) -> None:
        for repo, branch in zip(self.repos, self.summary.branches, strict=True):
            marker.remove(repo, branch)

    def remember_agent(self) -> None:
        """Note which Claude Code session is climbing, so that the Stop hook holds no other."""
        if session := os.environ.get("CLAUDE_CODE_SESSION_ID"):
            write_whole(self.private / "agent-session", os.fsencode(session))

    def label(self, repo: Repo, path: str) -> str:
        """A path as the user would type it at the root of the repository that they are in."""
        if repo is self.here:
            return path
        return os.path.relpath(repo.root / path, self.here.root)


def pin(repo: Repo, name: str, commit: str) -> None:
    """Keep a commit alive in a repository that has no journal to do so."""
    ref = journal.ref(name, "pins")
    if not repo.resolve(ref):
        store.append(repo, ref, {}, f"{name}: attempts")
    store.append(repo, ref, {}, f"{name}: keep {commit}", [commit])


def private_folder(repo: Repo, name: str) -> Path:
    return repo.private / "climbs" / name


def holdout_home(repo: Repo, name: str) -> Path:
    return repo.private / "holdout" / name


def open_members(home: Repo, card: Card, here: Repo) -> list[Repo]:
    repos = [home]
    for path in card.repo:
        root = (home.root / path).resolve()
        if not (root / ".git").exists():
            raise ClimbError(f"{root} is not the root of a git repository, as --repo {path} needs.")
        if any(root == known.root for known in repos):
            raise ClimbError(f"The repository {root} is in the climb twice.")
        if root == here.root:
            repos.append(here)
        else:
            repos.append(Repo(root))
    return repos


def current(repo: Repo) -> Climb | None:
    """The climb that gates the checked-out branch."""
    return _of_branch(repo, repo.branch())


def _of_branch(repo: Repo, branch: str | None) -> Climb | None:
    found = marker.read(repo, branch)
    if not found:
        return None
    home = repo
    if found.home:
        home = Repo(Path(found.home))
    snapshot = journal.latest(home, found.name)
    if not snapshot:
        marker.remove(repo, branch or "")  # its refs were deleted by hand
        return None
    return Climb(repo, snapshot)


def find(repo: Repo, name: str | None = None) -> Climb:
    """The climb of that name or, by default, that of the checked-out branch."""
    found = _of_branch(repo, repo.branch() or stopped_rebase.branch_left(repo))
    if found and name in (None, found.name):
        return found
    if name:
        check_name(name)
        return Climb(repo, _latest(repo, name))
    snapshots = [_latest(repo, known) for known in journal.names(repo)]
    if mine := [snapshot for snapshot in snapshots if _has_branch(snapshot, repo.branch())]:
        return Climb(repo, max(mine, key=lambda snapshot: snapshot.event.time))
    if not snapshots:
        raise ClimbError(
            "There is no climb here. Start one with `climb init`, or fetch one with `climb pull`."
        )
    branches = [snapshot.summary.branch for snapshot in snapshots]
    place = "This branch" if repo.branch() else "A detached HEAD"
    raise ClimbError(
        f"{place} is not being climbed. Run `git switch` to one that is: {listing(branches)}."
    )


def the_only_one(repo: Repo) -> str | None:
    """For reading from another branch: the climb's name, if there can be no doubt which."""
    if marker.read(repo, repo.branch()):
        return None
    names = journal.names(repo)
    if len(names) != 1:
        return None
    return names[0]


def _has_branch(snapshot: Snapshot, branch: str | None) -> bool:
    """`climb finish --squash` and `--split` make branches of their own."""
    if branch == snapshot.summary.branch:
        return True
    handed_over = rf"climb/{re.escape(snapshot.name)}-(?:squashed|part-\d+)"
    return bool(snapshot.summary.closed and re.fullmatch(handed_over, branch or ""))


def _latest(repo: Repo, name: str) -> Snapshot:
    if snapshot := journal.latest(repo, name):
        return snapshot
    message = f"There is no climb called {name}."
    if known := journal.names(repo):
        message += f" There is: {listing(known, 10)}."
    raise ClimbError(message)
