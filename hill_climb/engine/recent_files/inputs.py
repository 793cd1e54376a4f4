"""The files outside the repository that the project names, and that its check may read."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hill_climb.core.paths import lies_in
from hill_climb.engine.recent_files import mentions, walk
from hill_climb.engine.recent_files.outside import OutsideSearch
from hill_climb.git.grep import grep
from hill_climb.git.repo import Repo

MAX_IN_A_FOLDER = 100
MAX_ROWS = 20_000
_NO_DATA = frozenset(("/dev", "/proc", "/sys", "/run", "/bin", "/sbin", "/usr/bin", "/usr/sbin"))


def paths_in_project(repo: Repo) -> frozenset[str]:
    """Those that leave the work tree, as its code and settings write them."""
    beginnings = ["../", *(f"/{name}/" for name in walk.names_in_folder("/") if name.isprintable())]
    without_prose = [f":(exclude)*{ending}" for ending in mentions.PROSE]
    rows = grep(repo, beginnings, "-h", "--", *without_prose).splitlines()
    return mentions.paths_in("\n".join(rows[:MAX_ROWS]))


def to_watch(root: Path, written: Iterable[str], search: OutsideSearch) -> list[str]:
    """What exists at these paths or is named otherwise, and the first files in such folders.

    What was written since the baseline began is taken for the check's output, such as a log.
    """
    places = {os.path.normpath(root / path) for path in written}
    places.update(search.named())
    found: list[str] = []
    for place in sorted(places - search.passed_over):
        if os.path.exists(place) and not lies_in(place, {*search.roots, *_NO_DATA}):
            found += islice(_with_contents(place), MAX_IN_A_FOLDER)
    return [path for path in found if walk.written_at(path) <= search.moment]


def _with_contents(place: str) -> Iterator[str]:
    pending = [place]
    while pending:
        path = pending.pop(0)
        yield path
        names = walk.names_in_folder(path, MAX_IN_A_FOLDER)
        if not walk.belongs_to_a_tool(path, names):
            pending += [f"{path}/{name}" for name in sorted(names)]
