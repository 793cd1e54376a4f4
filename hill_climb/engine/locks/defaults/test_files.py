"""Find the tests of one repository, with their helpers and fixtures, and its benchmarks."""

import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from hill_climb.core.globs import Globs
from hill_climb.core.paths import ancestors, lies_in
from hill_climb.engine.locks import inline_tests, lookalikes
from hill_climb.engine.locks.defaults import helper_files, names
from hill_climb.engine.locks.defaults.climb_files import Listing

USUAL_FOLDERS = ("tests", "test")  # at the root, these need no evidence


class FoundTests(NamedTuple):
    folders: set[str]  # all that they hold belongs to the tests
    others: set[str]  # helpers, fixtures, and tests with other names
    source: set[str]  # files with the name of a test that are not one
    with_source: set[str]  # files that hold tests beside the code that they test


def find_tests(tree: Listing, patterns: Globs, ran: Collection[str]) -> FoundTests:
    """`patterns` are the runners' own. `ran` are the files from which the baseline ran tests."""
    folders = {path for path in tree.folders if _is_surely_test_folder(tree, path, patterns)}
    folders.update(USUAL_FOLDERS)
    outside = tree.outside(folders)
    named = set(patterns.among(outside))
    collected = {path for path in ran if not lies_in(path, folders)}
    doubtful = {path for path in named - collected if _may_be_lookalike(path)}
    testless = {path for path in doubtful if lookalikes.may_be_source(path, tree.files.read(path))}
    tests = (named - testless) | collected
    likely_folders = {folder for path in tests if (folder := _nearest_test_folder(path))}
    helpers = _helper_candidates(tree, outside, folders, tests) - tests

    # What the project's own code imports is source, whatever it is called.
    suspects = {path for path in doubtful - testless if _could_be_ordinary_code(tree, path)}
    importers = lookalikes.importers(tree.files, suspects | likely_folders | helpers)
    test_code = folders | tests | helpers

    def is_source(path: str, other_test_code: set[str]) -> bool:
        outsiders = (other for other in importers[path] if not lies_in(other, other_test_code))
        return any(other in testless or not _is_named_like_test(other) for other in outsiders)

    folders |= {path for path in likely_folders if not is_source(path, test_code | likely_folders)}
    test_code |= folders
    helpers = {path for path in helpers if not is_source(path, test_code)}
    helpers = {path for path in helpers if _serves_tests(tree, path, importers[path], tests)}
    test_code = folders | tests | helpers
    source = (testless - helpers) | {path for path in suspects if is_source(path, test_code)}
    helpers |= helper_files.find(tree, folders, tests | helpers) - source
    unusual = {path for path in collected - named if not lies_in(path, folders)}
    with_source = {path for path in unusual if _holds_source(tree, path)}
    return FoundTests(
        folders=_outermost(folders),
        others={path for path in helpers | (unusual - with_source) if not lies_in(path, folders)},
        source={path for path in source if not lies_in(path, folders)},
        with_source=with_source,
    )


def _is_surely_test_folder(tree: Listing, path: str, patterns: Globs) -> bool:
    if os.path.basename(path) not in USUAL_FOLDERS:
        return False
    # With a runner that we do not know, the names of folders are all that there is to go by.
    return tree.is_top_level(path) or not patterns.patterns


def _may_be_lookalike(path: str) -> bool:
    return lookalikes.can_tell(path) and not re.search(r"\.(?:test|spec)\.\w+$|__\w+__/", path)


def _could_be_ordinary_code(tree: Listing, path: str) -> bool:
    """So could a lone `def test_connection(host)`, or a base class that a library offers."""
    text = tree.files.read(path)
    if path.endswith(".py") and "def test" not in text:
        return True
    package = os.path.join(os.path.dirname(path), "__init__.py")
    if package in tree.paths and lookalikes.imports(tree.files.read(package), path):
        return True
    return not re.search(r"\b(?:pytest|unittest|node:test|RSpec)\b", text)


def _nearest_test_folder(path: str) -> str | None:
    """In Go, tests lie beside their source, also in a package that is called `testing`."""
    if path.endswith(".go"):
        return None
    return next(filter(names.may_be_test_folder, ancestors(path)), None)


def _helper_candidates(
    tree: Listing, outside: Iterable[str], folders: set[str], tests: set[str]
) -> set[str]:
    near_tests = tree.project_roots | set(map(os.path.dirname, tests))
    found = set()
    for path in (*outside, *(folder for folder in tree.folders if not lies_in(folder, folders))):
        if names.is_helper(path):
            found.add(path)
        elif path.rpartition("/")[0] in near_tests:
            is_possible = names.may_be_helper(path) and lookalikes.can_tell(path)
            if is_possible or names.may_be_fixture(path):
                found.add(path)
    return {path for path in found if not tree.is_the_product(path)}


def _is_named_like_test(path: str) -> bool:
    return names.says_test(path) or os.path.basename(path) == "conftest.py"


def _serves_tests(tree: Listing, path: str, importers: set[str], tests: set[str]) -> bool:
    """A `helpers.py` does if tests import it for its assertions, and none is named after it."""
    if not names.may_be_helper(path):
        return True
    name = lookalikes.module_name(path)
    if any(name in os.path.basename(test) for test in tests | importers):
        return False
    return bool(importers and re.search(r"\bassert|\bexpect\b", tree.files.read(path)))


def _holds_source(tree: Listing, path: str) -> bool:
    if inline_tests.VITEST_MARK in tree.files.read(path):
        return True
    return path.endswith(".py") and not (names.says_test(path) or names.says_check(path))


def find_benchmarks(tree: Listing, named: Collection[str]) -> set[str]:
    """The benchmarks at the top of the project, and those that the commands name."""
    folders = set(filter(names.is_benchmark_folder, tree.folders))
    used = {place for place in folders if any(lies_in(path, {place}) for path in named)}
    used |= tree.folders.intersection(named)
    # `./bench` is built from bench.c, and `cargo run --example bench` from examples/bench.rs.
    stems = {os.path.basename(path) for path in named}
    if stems:
        code = (path for path in tree.paths if lookalikes.module_name(path) in stems)
        used.update(path for path in code if tree.is_top_level(path) or "examples/" in path)
    unused = {folder for folder in folders - used if tree.is_top_level(folder)}
    importers = lookalikes.importers(tree.files, unused)
    for folder in unused:
        if not importers[folder] and not lookalikes.go_importers(tree.files, folder):
            used.add(folder)
    return _outermost(used)


def _outermost(places: set[str]) -> set[str]:
    return {place for place in places if places.isdisjoint(ancestors(place))}
