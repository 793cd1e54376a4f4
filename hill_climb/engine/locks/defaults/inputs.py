"""Find the cases, expected values and workloads that a check reads from outside its folders.

A file that a check reads may also be the work, as a solution or a setting is. So this takes three
signs: the file's name, that no other code names it, and that the check has code to try on it.
"""

import os
import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from hill_climb.core.found_locks import FoundLocks
from hill_climb.core.globs import Globs
from hill_climb.core.paths import ancestors, lies_in
from hill_climb.engine.locks.defaults import names
from hill_climb.engine.locks.defaults.climb_files import Listing

MAX_CLUES = 200  # in one search
_LANGUAGES = "py js jsx mjs cjs ts tsx mts cts vue svelte rb go rs c cc cpp java"
_END_OF_A_PATH = r"""['"`/]([\w.-]+)(?=/?['"`]|/[*{$])"""


class FoundInputs(NamedTuple):
    cases: list[str]  # of tests
    workloads: list[str]  # of benchmarks


def find(
    tree: Listing, locks: FoundLocks, benchmarks: Collection[str], arguments: dict[str, str]
) -> FoundInputs:
    """`arguments` has each path that a command gives to one of the `benchmarks`, with that one."""
    places = {*locks.test_paths, *locks.fixed_paths}
    by_name = Globs((*locks.test_globs, *locks.fixed_globs))
    uses_project_code = cache(tree.uses_project_code)

    def is_locked(path: str) -> bool:
        return lies_in(path, places) or (path in by_name and path not in locks.source)

    candidates = _candidates(tree, places)
    readers = _readers(tree, set(map(os.path.basename, candidates)))
    found = FoundInputs([], [])
    for path in sorted(candidates):
        named_by = set(readers.get(os.path.basename(path), ()))
        if path in arguments:
            named_by.add(arguments[path])
        if not named_by or is_locked(path) or lies_in(path, [*found.cases, *found.workloads]):
            continue
        inside = [file for file in tree.paths if file.startswith(f"{path}/")]
        users = named_by.union(*(readers.get(os.path.basename(file), ()) for file in inside))
        if not all(map(is_locked, users)) or not candidates.issuperset(inside):
            continue
        # A test of plain data may be about that data, so only a name for cases will do there.
        is_for_cases = any(map(names.says_cases, (path, *ancestors(path))))
        if any(map(uses_project_code, named_by.intersection(benchmarks))):
            found.workloads.append(path)
        elif is_for_cases and any(map(uses_project_code, named_by)):
            found.cases.append(path)
    return found


def _candidates(tree: Listing, locked: set[str]) -> set[str]:
    """The folders whose names say that they hold input, and the data that is or lies in one."""
    folders = {folder for folder in tree.folders if names.says_input(folder)}
    data = filter(names.may_be_input, tree.outside(locked))
    files = {path for path in data if names.says_input(path) or lies_in(path, folders)}
    return files | (folders & {folder for path in files for folder in ancestors(path)})


def _readers(tree: Listing, wanted: set[str]) -> dict[str, set[str]]:
    """For each name, the code in which a quoted path ends with it, or with a glob below it."""
    # Git reads the code once for each clue, and many names share an ending.
    clues = {os.path.splitext(name)[1] or name for name in wanted}
    if not clues:
        return {}
    found: dict[str, set[str]] = {}
    query = ["-F", *(f"-e{clue}" for clue in sorted(clues)[:MAX_CLUES])]
    for path, row in tree.files.grep(query, [f"*.{ending}" for ending in _LANGUAGES.split()]):
        for name in wanted.intersection(re.findall(_END_OF_A_PATH, row)):
            found.setdefault(name, set()).add(path)
    return found
