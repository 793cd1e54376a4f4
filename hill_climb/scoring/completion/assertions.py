"""Whether a step's build settings take the assertions out of a check in C or C++.

The locked files that assert are made not to compile under NDEBUG. If the check fails then, and
does not in the old tree, the step has turned them off.
"""

from hill_climb.core.errors import NoScore
from hill_climb.core.numbers import quote
from hill_climb.core.paths import lies_in
from hill_climb.core.text import listing
from hill_climb.git.grep import grep
from hill_climb.scoring.completion.by_variant import fails
from hill_climb.scoring.sides import Sides

_TRIPWIRE = b"\n#ifdef NDEBUG\n#error assertions are off\n#endif\n"


def require_still_on(sides: Sides) -> None:
    contest = sides.contest
    repo = sides.edit.repos[0]
    contents = {}
    for path in _locked_files_that_assert(sides):
        contents[path] = (repo.read(contest.old[0], path) or b"") + _TRIPWIRE
    if not contents:
        return
    new_variant = sides.edit.variant(contest.new, contents)
    old_variant = sides.edit.variant(contest.old, contents)
    for guard in (None, *range(len(sides.card.guard))):
        if fails(sides, guard, new_variant) and not fails(sides, guard, old_variant):
            files = listing([quote(path) for path in contents], 3)
            raise NoScore(f"NDEBUG now turns off the assertions in {files}. Leave it off for those")


def _locked_files_that_assert(sides: Sides) -> list[str]:
    """Those that the step leaves as they are."""
    tree = sides.contest.old[0]
    sources = ("*.c", "*.cc", "*.cpp", "*.cxx")
    found = grep(sides.edit.repos[0], ["assert("], "-l", "-z", tree, "--", *sources)
    paths = [path.removeprefix(f"{tree}:") for path in found.split("\0")[:-1]]
    edited = {file.path for file in sides.edit.files}
    locked = sides.card.locked_paths
    return [path for path in paths if lies_in(path, locked) and path not in edited]
