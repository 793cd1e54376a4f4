"""Lead commands into a mirror, by their variables, their written-out paths and their links."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from hill_climb.core.paths import lies_in
from hill_climb.git import store
from hill_climb.git.grep import grep
from hill_climb.git.repo import Repo, split
from hill_climb.scoring.mirror import Mirror
from hill_climb.scoring.workspace import OUTWARD_PATH
from hill_climb.system.processes import Job

# Under another path to their folders in the home folder, these tools would build everything anew.
_TOOL_HOMES = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go"}


class Redirection:
    """It changes only the paths that may lead to a hidden file, or that lead to a copied one."""

    def __init__(self, mirror: Mirror, root: Path, links: Mapping[str, str]) -> None:
        self.mirror = mirror
        self.root = str(root)
        self.places = mirror.hidden | mirror.named
        self.links = {name: mirror.folder + target for name, target in links.items()}

    def untracked_links(self, repo: Repo) -> dict[str, Path]:
        """A link into the mirror, to stand in for each one that no tree holds."""
        head = repo.tree_of(repo.resolve("HEAD") or "")
        made = {}
        for number, name in enumerate(self.links):
            if repo.entry(head, name):
                continue
            made[name] = Path(self.mirror.holder, f"link-{number}")
            made[name].symlink_to(self.links[name])
        return made

    def of_tree(self, repo: Repo, tree: str) -> str:
        if not self.mirror.hidden:
            return tree
        tops = {path for path in (*self.mirror.opened, *self.places) if path.count("/") == 1}
        edits = {}
        for found in split(grep(repo, {*tops, "../", ".git/"}, "-l", "-z", tree)):
            path = found.removeprefix(f"{tree}:")
            entry = repo.entry(tree, path)
            assert entry
            text = os.fsdecode(repo.content(entry.id))
            redirected = self._of_text(text)
            if redirected != text:
                blob = store.write_blob(repo, os.fsencode(redirected))
                edits[path] = blob._replace(mode=entry.mode)
        for name, target in self.links.items():
            if str(repo.root) == self.root and repo.entry(tree, name):
                edits[name] = store.write_blob(repo, os.fsencode(target))._replace(mode=store.LINK)
        return store.write_tree(repo, tree, edits)

    def of_job(self, job: Job) -> Job:
        if not self.mirror.hidden:
            return job
        home = self.mirror.home
        env = {"HOME": home, "TMPDIR": "/tmp", **job.env}
        for name, value in env.items():
            path = os.path.normpath(value)
            is_opened = path in self.mirror.opened and path != self.root
            if value.startswith("/") and (is_opened or self._is_redirected(path)):
                env[name] = self.mirror.folder + value
        for name, folder in _TOOL_HOMES.items():
            if os.path.isdir(f"{home}/{folder}"):
                env.setdefault(name, f"{home}/{folder}")
        return job._replace(argv=list(map(self._of_text, job.argv)), env=env)

    def _of_text(self, text: str) -> str:
        return re.sub(OUTWARD_PATH, self._of_path, text)

    def _of_path(self, found: re.Match[str]) -> str:
        written = found[0]
        path = os.path.normpath(os.path.join(self.root, written))
        is_only_upwards = not written.strip("./")  # as in an import, which starts from its file
        if is_only_upwards or not self._is_redirected(path):
            return written
        if written.endswith("/"):
            path += "/"
        return self.mirror.folder + path

    def _is_redirected(self, path: str) -> bool:
        if path in self.mirror.above_hidden or lies_in(path, self.places):
            return path != self.root
        # A program may compute the rest of the name.
        is_nested = path.count("/") > 1
        return is_nested and any(hidden.startswith(path) for hidden in self.mirror.hidden)
