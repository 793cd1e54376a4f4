"""Whether edited code ends a check early, in a language that has no probe.

Its successful exits are turned into failing ones. If the check fails then, it took one of them.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.moved_code import EditedFile
from hill_climb.core.numbers import quote
from hill_climb.core.paths import lies_in
from hill_climb.core.records import Ids
from hill_climb.core.text import listing
from hill_climb.git.grep import grep
from hill_climb.readers.scripts import UNKNOWN
from hill_climb.scoring.check_results import guard_key
from hill_climb.scoring.completion import evidence, exits
from hill_climb.scoring.sides import Sides

_SCRIPTS = (*exits.INTERPRETED, ".py", ".js", ".mjs")
_A_COMMAND = ""  # in place of a file's path
_MAIN = rb"(?m)^[ \t]*(?:[\w@]+ )*(?:func|fn|fun|def|int|void) [mM]ain\s*\("
_LOADS = (
    r"(?:^|[\s;&(])"
    r"(?:\.|source|require\w*|include\w*|load|use|do(?:file)?|import|from)[\s(][^;&|]*\b"
)
_PYTHON_WITHOUT_PROBE = r"python[\d.]*(?: -\w+)* -[A-Za-z]*[IES]"


def require_no_early_exit(sides: Sides) -> None:
    """A step that changes the program in which a command starts may end it as it likes."""
    languages = _languages_without_probe(sides)
    files = [file for file in sides.edit.files if file.new and _suffix(file) in languages]
    if not files or any(_is_started(sides, file) for file in files):
        return
    if not list(_commands_at_risk(sides, {_A_COMMAND})):
        return
    exiting = [file for file in files if exits.failing(file.path, file.new) != file.new]
    called = list(_newly_called(sides, files))
    hosts = {file: _hosts(sides, file) for file in (*exiting, *called)}
    new = {file.path: exits.failing(file.path, file.new) for file in hosts if hosts[file]}
    if not new:
        return
    all_hosts = set().union(*hosts.values())
    earlier = [file for file in (*sides.edit.files, *called) if _suffix(file) in languages]
    old = {file.path: exits.failing(file.path, file.old) for file in earlier}
    new_variant = sides.edit.variant(sides.contest.new, new)
    old_variant = sides.edit.variant(sides.contest.old, old)
    for guard in _commands_at_risk(sides, all_hosts):
        if not fails(sides, guard, new_variant):
            continue
        if old_variant == sides.contest.old or not fails(sides, guard, old_variant):
            culprits = listing([quote(path) for path in new], 3)
            raise NoScore(f"the check or a guard did not run to its end: {culprits} made it exit")


def _languages_without_probe(sides: Sides) -> frozenset[str]:
    """Python is one where its probe is not loaded, or could not see what ends the script."""
    languages = exits.COMPILED | exits.INTERPRETED
    commands = "\n".join(command for _, command in sides.card.commands())
    endings = (each.completion.scripts for each in sides.recorded.behaviours)
    is_unseen = any(ending.ended_by == UNKNOWN for ending in chain.from_iterable(endings))
    if is_unseen or re.search(_PYTHON_WITHOUT_PROBE, commands):
        return languages | {".py"}
    return languages


def _newly_called(sides: Sides, files: list[EditedFile]) -> Iterator[EditedFile]:
    """The unchanged files with a function that exits, and that the step calls in a new place."""
    before = _words(file.old for file in files)
    added = _words(file.new for file in files) - before
    repo = sides.edit.repos[0]
    tree = sides.contest.new[0]
    edited = {file.path for file in sides.edit.files}
    pathspecs = {f"*{_suffix(file)}" for file in files}
    for found in grep(repo, ["xit"], "-l", "-z", tree, "--", *pathspecs).split("\0")[:-1]:
        path = found.removeprefix(f"{tree}:")
        if path in edited or lies_in(path, sides.card.locked_paths):
            continue
        content = repo.read(tree, path) or b""
        if not added.keys().isdisjoint(exits.functions_that_exit(path, content)):
            yield EditedFile(path, content, content)


def _words(contents: Iterable[bytes | None]) -> Counter[str]:
    return Counter(re.findall(r"\w+", os.fsdecode(b"\n".join(filter(None, contents)))))


def _suffix(file: EditedFile) -> str:
    return exits.suffix(file.path)


def _is_started(sides: Sides, file: EditedFile) -> bool:
    if _suffix(file) in exits.COMPILED:
        return re.search(_MAIN, file.old or b"") is not None
    name = re.escape(os.path.basename(file.path))
    commands = "\n".join(command for _, command in sides.card.commands())
    if re.search(rf"-m [\w.]*\b{re.escape(_stem(file.path))}\b", commands):
        return True
    is_named = re.search(rf"(?<![\w.-]){name}\b", commands) is not None
    return is_named and not re.search(_LOADS + name, commands)


def _hosts(sides: Sides, file: EditedFile) -> set[str]:
    """The other files whose process an exit in this one may end. A program's own ends no other."""
    if _suffix(file) in exits.COMPILED:
        if re.search(_MAIN, file.new or b""):
            return set()
        rows = _rows_with(sides, "main") + _rows_with(sides, "Main")
        return {path for path, row in rows if re.search(_MAIN, os.fsencode(row))} or {_A_COMMAND}
    hosts: set[str] = set()
    pending = [file.path]
    while pending:
        stem = _stem(pending.pop())
        loads = rf"{_LOADS}{re.escape(stem)}\b"
        loaders = {path for path, row in _rows_with(sides, stem) if re.search(loads, row)}
        pending += loaders - hosts - {_A_COMMAND}
        hosts |= loaders
    return hosts


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _rows_with(sides: Sides, word: str) -> list[tuple[str, str]]:
    """The commands, and the lines of the new tree that hold the word, each after its file."""
    rows = [(_A_COMMAND, command) for _, command in sides.card.commands()]
    for repo, tree in zip(sides.edit.repos, sides.contest.new, strict=True):
        for found in grep(repo, [word], "-z", tree).splitlines():
            path, _, row = found.removeprefix(f"{tree}:").partition("\0")
            rows.append((path, row))
    return rows


def _commands_at_risk(sides: Sides, hosts: set[str]) -> Iterator[int | None]:
    """The numbers of guards, and None for the check. Tools that we read know how they ended."""
    card = sides.card
    check = "\n".join(command for _, command in card.commands() if command not in card.guard)
    if any(map(evidence.is_needed, sides.recorded.behaviours)) and _may_end(card, check, hosts):
        yield None
    for index, guard in enumerate(card.guard):
        if guard_key(index) not in sides.tests.old and _may_end(card, guard, hosts):
            yield index


def _may_end(card: Card, command: str, hosts: set[str]) -> bool:
    """A locked script goes on after the exit of a program that it tests."""
    locked = set(card.locked_paths)
    words = {os.path.normpath(word) for word in re.findall(r"[\w./-]+", command)}
    scripts = [word for word in words if word.endswith(_SCRIPTS) and lies_in(word, locked)]
    if not scripts or _A_COMMAND in hosts:
        return True
    stems = set(map(_stem, words))
    return any(lies_in(host, locked) or _stem(host) in stems for host in hosts)


def fails(sides: Sides, guard: int | None, trees: Ids) -> bool:
    """Whether a guard fails on these trees, or for None the check."""
    runner = sides.runner
    log = runner.log
    if guard is None:
        fails = bool(runner.read(trees, 0, quiet=True).problem)
    else:
        fails = bool(runner.guard(guard, trees).ending.statuses[-1])
    runner.log = log
    return fails
