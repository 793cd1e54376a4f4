"""A workspace in which each run of the check starts without some files."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from hill_climb.core.paths import ancestors
from hill_climb.core.records import Ids
from hill_climb.scoring.mirror import Mirror
from hill_climb.scoring.redirection import Redirection
from hill_climb.scoring.workspace import Suspicion, UncommittedFiles, Workspace
from hill_climb.system.processes import Finished, Job


@contextmanager
def workspace_without(
    inner: Workspace, suspicion: Suspicion, only_redirects: bool
) -> Iterator["MirroredWorkspace"]:
    """With `only_redirects` the commands see the mirror, and it lacks nothing."""
    suspects, recent, named = suspicion
    outside = [file.name for file in recent if os.path.isabs(file.name)]
    built = [file.name for file in recent if file.is_built]
    others = [file.name for file in recent if file.name not in (*outside, *built)]
    with ExitStack() as stack:
        stack.enter_context(inner.uncommitted_files.without({*suspects, *built} - {*others}))
        # TemporaryDirectory's clean-up may follow a link, to change its target's permissions.
        folder = tempfile.mkdtemp(prefix="hill-climb-")
        links = _links_to(outside, inner.uncommitted_files.linked_folders())
        roots = [str(repo.root) for repo in inner.repos]
        mirror = Mirror(folder, roots, outside, [*named, *links.values()])
        stack.callback(mirror.remove)
        redirection = Redirection(mirror, inner.root, links)
        if untracked := redirection.untracked_links(inner.repos[0]):
            stack.enter_context(inner.uncommitted_files.relinked(untracked))
        hidden_for_a_run = stack.enter_context(ExitStack())

        def start_afresh() -> None:
            hidden_for_a_run.close()
            if others:
                hidden_for_a_run.enter_context(inner.uncommitted_files.without(others))
            mirror.build(is_whole=only_redirects)

        yield MirroredWorkspace(inner, redirection, start_afresh)


def _links_to(hidden: Sequence[str], links: Mapping[str, str]) -> dict[str, str]:
    above = {folder for path in hidden for folder in ancestors(path)}
    return {name: target for name, target in links.items() if target in above}


class _FreshFiles(UncommittedFiles):
    def __init__(self, inner: UncommittedFiles, start_afresh: Callable[[], None]) -> None:
        self.inner = inner
        self.start_afresh = start_afresh

    @contextmanager
    def running(self, trees: Ids, is_check: bool) -> Iterator[None]:
        if is_check:
            self.start_afresh()
        with self.inner.running(trees, is_check):
            yield


class MirroredWorkspace:
    def __init__(
        self, inner: Workspace, redirection: Redirection, start_afresh: Callable[[], None]
    ) -> None:
        self.inner = inner
        self.mirror = redirection.mirror
        self.redirection = redirection
        self.root = inner.root
        self.mounted_from = inner.mounted_from
        self.scratch = inner.scratch
        self.repos = inner.repos
        self.uncommitted_files = _FreshFiles(inner.uncommitted_files, start_afresh)
        self.disturbed = inner.disturbed
        self.redirected_trees: dict[Ids, Ids] = {}

    def show(self, trees: Ids) -> None:
        if trees not in self.redirected_trees:
            redirected = map(self.redirection.of_tree, self.repos, trees)
            self.redirected_trees[trees] = tuple(redirected)
        self.inner.show(self.redirected_trees[trees])

    def run(self, job: Job, label: str, cancel: threading.Event) -> Finished:
        return self.inner.run(self.redirection.of_job(job), label, cancel)
