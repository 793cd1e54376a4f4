"""A winner may owe nothing to a tracked file that was edited during its run, and changed back."""

from hill_climb.core import file_kinds
from hill_climb.core.records import Ids
from hill_climb.scoring.sides import Sides


def among(sides: Sides, rewritten: list[str], is_exact: bool) -> list[str]:
    """Those of the rewritten files that held other content for a while, to the new tree's gain.

    A generator or a formatter rewrites files as well. So the new tree runs again, under watch.
    """
    score, altered = _watched_run(sides, sides.contest.new, rewritten)
    if score is None or (is_exact and score != sides.score(sides.new[0])):
        return rewritten
    if not altered:
        return []
    _, altered_by_old = _watched_run(sides, sides.contest.old, rewritten)
    return sorted(altered - altered_by_old)


def _watched_run(sides: Sides, trees: Ids, names: list[str]) -> tuple[float | None, set[str]]:
    """A watch can miss a brief edit, so for the check's own code any write counts as one."""
    workspace = sides.runner.workspace
    files = workspace.uncommitted_files
    workspace.show(trees)
    with files.watching(names) as altered:
        reading = sides.runner.read(trees, 0, quiet=True)
    locked_code = set(files.locked(sides.card, list(filter(file_kinds.is_source, names))))
    if locked_code:
        altered |= locked_code.intersection(files.rewritten())
    if reading.problem:
        return None, altered
    return sides.score(reading), altered
