"""Collect a step's work from each repository, and refuse what must not be scored."""

import os
import shlex
import time
from collections.abc import Sequence
from typing import Literal

from hill_climb.core import history
from hill_climb.core.errors import Refused
from hill_climb.core.paths import ancestors
from hill_climb.core.text import line, listing
from hill_climb.engine.locks.rule import Locks
from hill_climb.engine.staged_tree import StagedTree, survey
from hill_climb.engine.state.climb import Climb
from hill_climb.git import files, filters, hooks, secret_changes
from hill_climb.git.originals import redactor_of
from hill_climb.git.repo import Change, Repo, joined, split
from hill_climb.git.stage import Stage, UnstagedChanges
from hill_climb.system.redaction import Redactor
from hill_climb.system.writes import write_whole

FILE_LIMIT = 10 << 20


# How much of the work tree joins what is staged: as `git commit`, `git commit -a` or `git add -A`.
Reach = Literal["staged", "tracked", "all"]


class Gathered:
    """One repository's work, staged on a private copy. The real index changes only in `publish`."""

    def __init__(self, climb: Climb, repo: Repo, reach: Reach, as_commit: bool = True) -> None:
        self.repo = repo
        self.unmanaged = climb.unmanaged(repo)
        self.stage = Stage(repo, repo.commit_index)
        self.unstaged: UnstagedChanges | None = None
        self.secrets: list[str] = []  # left unstaged, because they look like secrets
        self.is_ours = repo.commit_index is None
        if reach != "staged":
            self._add(climb, reach, as_commit)
        if as_commit and self.is_ours and hooks.user_has(repo, "pre-commit"):
            self.unstaged = None  # a hook may change anything
            if not hooks.run(repo, "pre-commit", index=self.stage.file):
                raise Refused(
                    "hook_failed",
                    f"the pre-commit hook of {repo.root} failed",
                    "mend what it reported, and try again",
                )
        self.tree = self.stage.tree()

    def _add(self, climb: Climb, reach: Reach, as_commit: bool) -> None:
        unstaged, flagged = self.stage.survey_with_flags(self.unmanaged.includes)
        chosen = list(unstaged.edited)
        if reach == "all":
            chosen += self._new_files(climb, unstaged.new)
        if as_commit:
            large = _large_on_disk(self.repo, [*chosen, *unstaged.promised])
            _refuse_large([climb.label(self.repo, path) for path in large])
            self.secrets = unstaged_secrets(self.stage, chosen, redactor_of(climb.home))
        added = set(chosen).difference(self.secrets)
        self.stage.add([*sorted(added), *unstaged.promised])
        if not flagged:
            self.unstaged = unstaged._replace(
                edited=tuple(path for path in unstaged.edited if path not in added),
                new=tuple(path for path in unstaged.new if path not in added),
                promised=(),
            )

    def _new_files(self, climb: Climb, untracked: Sequence[str]) -> list[str]:
        """Those that are the step's work: no product of the check, and no nested repository."""
        # A file must not be staged only because the step changes the rules that ignored it.
        once_ignored = _ignored_at_tip(self.repo, untracked)
        if once_ignored:
            products = self.unmanaged.products.union(once_ignored)
            self.unmanaged = self.unmanaged._replace(products=products)
            climb.set_unmanaged(self.repo, self.unmanaged)
        new = [path for path in untracked if path not in self.unmanaged.products]
        return [path for path in new if self.repo.has_file(path)]

    def publish(self) -> None:
        if self.is_ours:
            self.stage.publish()

    def work(self) -> StagedTree:
        if self.unstaged is None:
            return survey(self.stage, self.unmanaged, self.tree)
        return StagedTree(self.stage, self.tree, self.unstaged, self.unmanaged)


def unstaged_secrets(stage: Stage, paths: Sequence[str], redactor: Redactor) -> list[str]:
    """The files that would add a secret to the stage. One that the user staged is theirs."""
    repo = stage.repo
    head = repo.tree_of(repo.resolve("HEAD") or "")
    suspects = secret_changes.on_disk(repo, head, repo.root, paths, redactor)
    if not suspects:
        return []
    return secret_changes.on_disk(repo, stage.tree(), repo.root, suspects, redactor)


def secret_refusal(paths: Sequence[str]) -> Refused:
    return Refused(
        "secret",
        f"{listing(paths)} looks like a secret or holds one, so it was not staged",
        "take the secret out or ignore the file; if it is harmless, `git add PATH` and try again",
    )


def _ignored_at_tip(repo: Repo, paths: Sequence[str]) -> list[str]:
    """The paths that the committed ignore files cover, where those on disk do not."""
    if not paths:
        return []
    tree = repo.tree_of(repo.resolve("HEAD") or "")
    ignore_files = {".gitignore"}
    for path in paths:
        ignore_files.update(f"{folder}/.gitignore" for folder in ancestors(path))
    rules = {file: repo.read(tree, file) or b"" for file in ignore_files}
    if all(_is_on_disk(repo, file, text) for file, text in rules.items() if text):
        return []
    rules_folder = repo.work / "rules"
    files.remove(rules_folder)
    for file, text in rules.items():
        write_whole(rules_folder / file, text)
    where = ("-C", str(rules_folder), f"--git-dir={repo.git_dir}", "--work-tree=.")
    with repo.start(*where, "check-ignore", "--no-index", "--stdin", "-z") as git:
        ignored, _ = git.communicate(os.fsencode(joined(paths)))
    return split(os.fsdecode(ignored))


def _is_on_disk(repo: Repo, path: str, content: bytes) -> bool:
    file = repo.root / path
    return file.is_file() and file.read_bytes() == content


def refuse_if_resting(climb: Climb) -> None:
    """A spent budget and a plateau stop the next step."""
    card = climb.card
    summary = climb.summary
    spent = history.spent_budget(card, summary, time.time())
    if spent:
        raise Refused(
            "budget_spent",
            f"the budget of {spent} is spent",
            "stop: `climb report`; or go on: `climb budget --steps N`, `--hours H` or `--off`",
        )
    if history.on_plateau(card, summary):
        raise Refused(
            "plateau",
            f"PLATEAU: {summary.since_gain} steps without a gain",
            'find out what blocks the climb, then log it: climb review "what was found"',
        )


def refuse_bad_changes(climb: Climb, changes: Sequence[Sequence[Change]]) -> None:
    """Refuse a step that touches the lock, moves a submodule or holds a file that is too large."""
    changed_data = climb.data_changed()
    if changed_data:
        raise _lock_refusal(changed_data, "put it back as it was")
    for member, (repo, changed) in enumerate(zip(climb.repos, changes, strict=True)):
        _refuse_locked(climb, member, changed)
        moved = [climb.label(repo, change.path) for change in changed if change.is_submodule]
        if moved:
            raise _submodule_refusal(moved)
        refuse_large_blobs(repo, changed, climb.label(repo, "").rstrip("/"))


def _refuse_locked(climb: Climb, member: int, changes: Sequence[Change]) -> None:
    repo = climb.repos[member]
    locks = Locks(climb.card, climb.repos, member)
    touched = locks.examine(repo.tree_of(climb.summary.tips[member]), changes).touched
    if not touched:
        return
    labels = [str(touch._replace(path=climb.label(repo, touch.path))) for touch in touched]
    if any(touch.part for touch in touched):
        raise _lock_refusal(labels, "put that part back as it was (the rest of the file is free)")
    command = ["git"]
    if repo is not climb.here:
        command += ["-C", climb.label(repo, ".")]
    places = [touch.path for touch in touched]
    if not climb.card.unlock:
        places = list(dict.fromkeys(map(locks.place_of, places)))
    stash = line(shlex.join([*command, "stash", "-u", "--", *places[:8]]), 400)
    way_back = f"set that aside with `{stash}`"
    if any(locks.takes_new_tests_beside(touch.path) for touch in touched):
        way_back += " (a test file may only gain tests; other new tests may go in a new file)"
    raise _lock_refusal(labels, way_back)


def _lock_refusal(paths: Sequence[str], way_back: str) -> Refused:
    return Refused(
        "locked_check_changed",
        f"the locked check changed: {listing(paths)}",
        f'{way_back}, or, if the check was wrong, accept it with `climb relock --why "..."`',
    )


def refuse_large_blobs(repo: Repo, changes: Sequence[Change], folder: str = "") -> None:
    large = []
    for change in changes:
        if change.new and not change.is_submodule and repo.size(change.new.id) > FILE_LIMIT:
            large.append(os.path.join(folder, change.path))
    _refuse_large(large)


def _refuse_large(paths: list[str]) -> None:
    if paths:
        raise Refused(
            "file_too_large",
            f"{listing(paths)} is over the limit of {FILE_LIMIT >> 20} MB for a committed file",
            "unstage it (`git reset -- PATH`) and ignore it, or track it with git-lfs",
        )


def _large_on_disk(repo: Repo, paths: Sequence[str]) -> list[str]:
    """Found before git copies them into the repository. A filter such as LFS may shrink one."""
    present = (path for path in paths if os.path.isfile(repo.root / path))
    large = [path for path in present if os.lstat(repo.root / path).st_size > FILE_LIMIT]
    if not large:
        return []
    filtered = filters.drivers_of(repo, large)
    return [path for path in large if path not in filtered]


def _submodule_refusal(paths: list[str]) -> Refused:
    return Refused(
        "submodule",
        f"{listing(paths)} is a submodule or a nested repository, which a step cannot change",
        "unstage it (`git reset -- PATH`); `git submodule update` puts a submodule back. "
        "Only a climb that began with `--repo PATH` can change it",
    )
