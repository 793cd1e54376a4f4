"""The files outside the repository that the project names, and that its check may read."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hill_climb.core.paths import lies_in
from hill_climb.engine.recent_files import walk
from hill_climb.engine.recent_files.outside import OutsideSearch

MAX_IN_A_FOLDER = 100
_NO_DATA = frozenset(("/dev", "/proc", "/sys", "/run", "/bin", "/sbin", "/usr/bin", "/usr/sbin"))


def path_beginnings() -> list[str]:
    """How a path that leaves the work tree may begin."""
    tops = [f"/{name}" for name in walk.names_in_folder("/") if name.isprintable()]
    return ["../", *(f"{top}/" for top in tops if top not in _NO_DATA and os.path.isdir(top))]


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
