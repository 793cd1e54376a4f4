"""What an evaluation needs from the place where it runs."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from hill_climb.core.card import Card
from hill_climb.core.records import Ids
from hill_climb.core.tuples import NamedTuple
from hill_climb.git.repo import Repo
from hill_climb.system.processes import Finished, Job

if TYPE_CHECKING:
    from hill_climb.scoring.edit import Edit

# A path that leaves the work tree: an absolute one, or one that begins with `../` or `.git/`.
OUTWARD_PATH = r"(?<![\w.~/})\]])(?:/|(?:\.\./)+|\.git/)[\w.@+-][\w.@+/-]*"


class RecentFile(NamedTuple):
    """A file or folder that was written since the baseline, and of which we hold no older copy."""

    name: str  # absolute if it lies outside the work trees
    is_named: bool = False  # by the project, or else it is only in a place where it may look
    is_new_to_the_step: bool = False  # the old tree is unlikely to know of it
    is_built: bool = False  # a rule of the project's build may make it


class Suspicion(NamedTuple):
    """The files that a winner has to do without."""

    suspects: list[str]  # these can be put back as they were at the baseline
    recent: list[RecentFile]
    named: Sequence[str] = ()  # the places outside that the project names, of any age


class UncommittedFiles:
    """What a run can read besides the tree. This base class is for a workspace that has none."""

    def running(self, trees: Ids, is_check: bool) -> AbstractContextManager[None]:
        """Wraps each run of the trees that are shown. No check finds what an earlier run wrote."""
        return nullcontext()

    def suspects(self, old: Ids, new: Ids) -> list[str]:
        """The files outside the commits that are new or edited, and may have earned the gain."""
        return []

    def note_baseline(self, card: Card, started: int) -> None:
        """What is written from now on is recent. The baseline's runs began at `started`, in ns."""

    def recent(self, card: Card, edit: "Edit") -> list[RecentFile]:
        """The data, build products and files outside that may have earned the gain."""
        return []

    def named_outside(self, card: Card, edit: "Edit") -> list[str]:
        """The files and folders outside the work trees that the project names."""
        return []

    def made_by_hand(self, edit: "Edit") -> list[str]:
        """The files of installed packages that no installer wrote, and the edit begins to use."""
        return []

    def without(self, names: Collection[str]) -> AbstractContextManager[None]:
        """Meanwhile these suspects are as they were at the baseline."""
        return nullcontext()

    def linked_folders(self) -> Mapping[str, str]:
        """The links in the first work tree that lead to a folder outside, each with that folder."""
        return {}

    def relinked(self, links: Mapping[str, Path]) -> AbstractContextManager[None]:
        """Meanwhile each of these untracked links is replaced with a copy of another link."""
        return nullcontext()

    def accept(self, names: Collection[str]) -> None:
        """Suspect these files no longer."""

    def accept_recent(self, names: Collection[str]) -> None:
        """Suspect these recent files only when a step seems to begin reading them."""

    def written_only_by(self, trees: Ids) -> list[str]:
        """The files that these trees' runs are the first to make."""
        return []

    def rewritten(self) -> list[str]:
        """The tracked files that were written since the last call, unlike at the baseline."""
        return []

    def locked(self, card: Card, names: Collection[str]) -> list[str]:
        """Those of these tracked files that a step may not change."""
        return []

    def watching(self, names: Collection[str]) -> AbstractContextManager[set[str]]:
        """Collects those of these files that hold other content at some moment."""
        return nullcontext(set())


class Workspace(Protocol):
    """The user's own checkout for the gate; a folder of its own for a search."""

    @property
    def root(self) -> Path:
        """Where commands run."""

    @property
    def mounted_from(self) -> Path | None:
        """The folder that commands see at the root, if it is not the root itself."""

    @property
    def scratch(self) -> Path:
        """An existing folder outside the tree, for output and reports."""

    @property
    def repos(self) -> Sequence[Repo]:
        """The repositories that hold the trees."""

    @property
    def uncommitted_files(self) -> UncommittedFiles: ...

    def show(self, trees: Ids) -> None:
        """Make the tracked files equal to these trees. Called before every run."""

    def run(self, job: Job, label: str, cancel: threading.Event) -> Finished:
        """Run one command. Several checks call this at once, each from its own thread."""

    def disturbed(self) -> list[str]:
        """The tracked files that changed though we did not change them."""
