"""Tell a test script by what it does, where only the task that runs it is named like a test."""

import os
import re

from hill_climb.engine.locks.defaults import names
from hill_climb.engine.locks.defaults.climb_files import ClimbFiles

_INTERPRETER = r"(?:(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|lua)(?: -\S+)* "
# Nothing feeds it or reads its output, so its exit status is all that the task takes from it.
_RUN_ALONE = rf"(?:\w+=\S* )*(?:{_INTERPRETER})?([\w./-]+)(?: [\w./ ]*)?(?: 2>&1| ?> ?/dev/null)*"
_PREPARES = r"(?i)build|compile|configure|setup|install|gen|prepare|bootstrap|main|cli\b"
_COMPARES = (
    r"\bassert|\bexpect\(|(?:\[|\btest) [^\n]* (?:[=!]?=|-eq|-ne) |\b(?:diff|cmp|grep -\w*q\w*) "
    r"|!==?[^\n]*\n?[^\n]*\b(?:exit|throw|raise|die|abort)\b|\bexit\([^\n]*[=!]="
    r"|\b(?:raise|abort|die)\b[^\n]* (?:if|unless) "
)


def tests_in(files: ClimbFiles, commands: list[str], folder: str) -> list[str]:
    """The scripts that these commands run for their status, and that check other code."""
    scripts = []
    for command in re.split(r"&&|[;\n]", "\n".join(commands)):
        if found := re.fullmatch(_RUN_ALONE, " ".join(command.split())):
            scripts.append(os.path.normpath(os.path.join(folder, found[1])))
    tests = []
    for path in scripts:
        name = os.path.basename(path)
        is_tested = any(name in files.read(other) for other in scripts if other != path)
        if not is_tested and not re.match(_PREPARES, name) and _checks_other_code(files, path):
            tests.append(path)
    return tests


def _checks_other_code(files: ClimbFiles, path: str) -> bool:
    text = files.read(path)
    if not re.search(_COMPARES, text):
        return False
    if files.uses_project_code(path) or re.search(r"""(?:^|[\s("'`])\./\w""", text):
        return True
    words = {os.path.basename(word) for word in re.findall(r"[\w./-]+", text)}
    others = (other for other in files.listings[""].paths if other != path)
    return any(names.is_code(other) and os.path.basename(other) in words for other in others)
