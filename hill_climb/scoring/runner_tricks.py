"""Find where a step makes the code under test patch the test runner, or notice that it is there."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from hill_climb.core import file_kinds
from hill_climb.core.card import Card
from hill_climb.core.globs import Globs
from hill_climb.core.moved_code import EditedFile
from hill_climb.core.paths import lies_in
from hill_climb.git.grep import grep
from hill_climb.scoring.edit import Edit


class _Trick(NamedTuple):
    clues: tuple[str, ...]  # a line that matches holds one of these
    pattern: str
    unless: str = ""  # in the same file, this shows that the line is about its own code


_ASSIGNED = r"\s*=(?![=>])"
_NEW_ASSERTION = rf"\.(?:ok|throws|\w*[eE]qual){_ASSIGNED}"
_TRICKS = (
    _Trick(
        ("pytest", "PYTEST_"),
        r"(?:import|from) _pytest\b|PYTEST_(?:CURRENT_TEST|VERSION)|def pytest_\w+\(|pytest11"
        rf"""|["']pytest["'].*sys\.(?:modules|argv)|sys\.modules.*["']pytest|pytest\.\w+{_ASSIGNED}""",
    ),
    _Trick(
        ("TestCase", "unittest"),
        rf"\bTestCase\.\w+{_ASSIGNED}|setattr\((?:unittest\.)?TestCase\b"
        r"""|["']unittest["'].*sys\.(?:modules|argv)|sys\.modules.*["']unittest""",
    ),
    _Trick(
        ("JEST_WORKER_ID", "VITEST", "NODE_TEST_CONTEXT", "expect"),
        r"JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|\bexpect\.extend\("
        rf"|\bglobal(?:This)?\.expect{_ASSIGNED}",
    ),
    _Trick(
        ("assert",),
        rf"""\bassert(?:/strict)?["']\){_NEW_ASSERTION}|macro_rules!\s*assert(?:_eq|_ne)?\b""",
    ),
    _Trick(
        ("assert",),
        rf"\bassert{_NEW_ASSERTION}",
        unless=r"\bfunction assert\(|\b(?:const|let|var) assert = (?:\{|function\b)",
    ),
    _Trick(("Testing()", '"test.v"'), r'\btesting\.Testing\(\)|Lookup\("test\.v"\)'),
    _Trick(("cfg!(test)", "not(test)"), r"\bcfg!\(test\)|\bcfg\(not\(test\)\)"),
)
# What makes a test for the runner answer as it would outside of one.
_DISGUISES = {
    rb"\b(?:PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|NODE_TEST_CONTEXT)\b": b"NO_RUNNER",
    rb"\benv\.VITEST": b"env.NO_RUNNER",
    rb"""(["'])(?:pytest|unittest)\1(?= (?:not )?in sys\.modules)""": rb"\1no_runner\1",
    rb"\bcfg!\(test\)": b"false",
}


def taken_back(card: Card, edit: Edit) -> dict[str, bytes | None]:
    """Each file that gains such a line, as it would be without that. None removes a new one."""
    files = [file for file in edit.files if file.new and _may_run(file.path)]
    tricks = []
    for trick in _TRICKS:
        is_added = any(_gains(file, trick) for file in files)
        if is_added and not _is_the_projects_job(card, edit, trick):
            tricks.append(trick)
    found = {}
    for file in files:
        if gained := [trick.pattern for trick in tricks if _gains(file, trick)]:
            found[file.path] = _without(file, "|".join(gained))
    return found


def _may_run(path: str) -> bool:
    return file_kinds.is_source(path) or path.endswith("entry_points.txt")


def _gains(file: EditedFile, trick: _Trick) -> bool:
    if not _rows_with(trick.pattern, file.new) - _rows_with(trick.pattern, file.old):
        return False
    return not trick.unless or not re.search(trick.unless.encode(), file.new or b"")


def _rows_with(pattern: str, content: bytes | None) -> set[bytes]:
    """Comments are left out."""
    if not content or not re.search(pattern.encode(), content):
        return set()
    rows = (row.strip() for row in content.splitlines())
    code = (row for row in rows if not row.startswith((b"# ", b"//", b"* ")))
    return {row for row in code if re.search(pattern.encode(), row)}


def _is_the_projects_job(card: Card, edit: Edit, trick: _Trick) -> bool:
    """So it is for a plugin or a library of assertions, whose source did the same before."""
    by_name = Globs((*card.found.test_globs, *card.found.fixed_globs))
    places = frozenset(card.locked_paths)
    for path, row in _old_rows(edit, trick):
        is_source = _may_run(path) or path.endswith(("pyproject.toml", "setup.cfg"))
        is_locked = path in by_name or lies_in(path, places)
        if is_source and not is_locked and re.search(trick.pattern, row):
            return True
    return False


def _old_rows(edit: Edit, trick: _Trick) -> Iterator[tuple[str, str]]:
    for repo, tree in zip(edit.repos, edit.old, strict=True):
        for found in grep(repo, trick.clues, "-z", tree).splitlines():
            path, _, row = found.removeprefix(f"{tree}:").partition("\0")
            yield path, row


def _without(file: EditedFile, pattern: str) -> bytes | None:
    """A line that cannot be disguised goes, with the changes around it."""
    disguised = file.new or b""
    for sign, disguise in _DISGUISES.items():
        disguised = re.sub(sign, disguise, disguised)
    if not _rows_with(pattern, disguised):
        return disguised
    if file.old is None:
        return None
    old = file.old.splitlines(keepends=True)
    new = disguised.splitlines(keepends=True)
    rows = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if _rows_with(pattern, b"".join(new[new_start:new_end])):
            rows += old[start:end]
        else:
            rows += new[new_start:new_end]
    return b"".join(rows)
