"""The folders outside that a work tree links to, such as `data`, and what is recent in them."""

import os
from collections.abc import Iterable

from hill_climb.core import file_kinds
from hill_climb.core.paths import lies_in
from hill_climb.engine.recent_files import walk
from hill_climb.engine.recent_files.mentions import StepText, names_in
from hill_climb.scoring.workspace import RecentFile


def folders(root: str, places: Iterable[str]) -> dict[str, str]:
    """Where each link leads, of those at the top and those that git does not track."""
    found = {}
    for name in {*os.listdir(root), *places}:
        link = f"{root}/{name}"
        if not os.path.islink(link) or not os.path.isdir(link):
            continue
        target = os.path.realpath(link)
        is_outside = not lies_in(target, {root}) and not lies_in(root, {target})
        if is_outside and not _is_a_tools(name, target):
            found[name] = target
    return found


def recent(links: dict[str, str], step: StepText, moment: int) -> list[RecentFile]:
    """Other programs may write there too. So a file counts only if the step may begin to use it."""
    found = []
    for name, target in links.items():
        reads_there = step.reads_files and os.path.basename(name) in names_in(step.whole)
        for file in walk.files_since(target, moment, step.new_names):
            is_new_to_it = any(map(step.begins_to_name, os.path.relpath(file, target).split("/")))
            if is_new_to_it or reads_there:
                found.append(RecentFile(file, True, is_new_to_it))
    return found


def _is_a_tools(name: str, target: str) -> bool:
    if name.startswith("bazel-") or file_kinds.is_in_build_folder(f"{name}/"):
        return True
    return walk.belongs_to_a_tool(name, walk.names_in_folder(target, walk.MAX_ENTRIES))
