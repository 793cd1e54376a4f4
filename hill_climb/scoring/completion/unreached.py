"""Whether a step makes a Node script end quietly before its assertions.

Node exits with 0 when a promise never settles or a callback is never called. Seeing what a script
has reached slows it down, so that takes a run of its own.
"""

import re
import shutil

from hill_climb.core.errors import NoScore
from hill_climb.core.numbers import quote
from hill_climb.readers import scripts
from hill_climb.scoring.check_results import check_key, guard_key
from hill_climb.scoring.completion.by_variant import fails
from hill_climb.scoring.sides import Sides

_WAITS = r"\bawait\b|\.then\(|[(,]\s*(?:async\s*)?(?:function\b|\(?[\w, ]*\)?\s*=>)"
_ASSERTS = r"\b(?:assert|expect|throw|process\.exit)|[eE]qual\("


def require_none(sides: Sides) -> None:
    for guard in (None, *range(len(sides.card.guard))):
        if not _is_at_risk(sides, guard):
            continue
        places = _unreached(sides, guard, is_new=True)
        if places:
            places -= _unreached(sides, guard, is_new=False)
        edited = {file.path for file in sides.edit.files}
        for place in sorted(places):
            if place.script not in edited:
                raise NoScore(
                    f"{quote(place.script)} never reached its assertion in line {place.line}: "
                    "Node exited while it still waited for a promise or a callback"
                )


def _is_at_risk(sides: Sides, guard: int | None) -> bool:
    """Whether the latest run started a script that waits and asserts. None is for the check."""
    keys = list(map(check_key, range(len(sides.card.check))))
    if guard is not None:
        keys = [guard_key(guard)]
    for key in keys:
        for script in scripts.read_folder(sides.runner.workspace.scratch / key):
            file = script.cwd / script.script
            if script.is_python or not file.is_file():
                continue
            text = file.read_text(errors="replace")
            if re.search(_WAITS, text) and re.search(_ASSERTS, text):
                return True
    return False


def _unreached(sides: Sides, guard: int | None, is_new: bool) -> set[scripts.Assertion]:
    runner = sides.runner
    folder = runner.workspace.scratch.absolute() / "unreached"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    trees = sides.contest.old
    if is_new:
        trees = sides.contest.new
    usual = runner.env
    runner.env = {**usual, scripts.NODE_UNREACHED: str(folder)}
    try:
        fails(sides, guard, trees)
    finally:
        runner.env = usual
    return scripts.read_unreached(folder, runner.workspace.root)
