"""Remember, on this machine alone, the conditions under which the score to beat was taken."""

import os
from contextlib import suppress

from hill_climb.core import codec
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.state import untracked_record
from hill_climb.engine.state.climb import Climb
from hill_climb.scoring import conditions, shell
from hill_climb.system.writes import write_whole

LOSSES_BEFORE_A_CONTROL = 4
MAX_WATCHED = 500


class Conditions(NamedTuple):
    path: str = ""  # the PATH of the command that measured the baseline
    digest: str = ""


def remember_baseline(climb: Climb) -> None:
    _write(climb, Conditions(shell.user_environment()["PATH"], _digest(climb)))


def remember_control(climb: Climb) -> None:
    known = _read(climb)
    now = known._replace(digest=_digest(climb))
    if now != known:
        _write(climb, now)


def has_changed(climb: Climb) -> bool:
    return _read(climb).digest != _digest(climb)


def is_control_due(climb: Climb) -> bool:
    """Losses in a row may mean that the old tree has got worse in a way that we cannot see."""
    return (climb.summary.since_gain + 1) % LOSSES_BEFORE_A_CONTROL == 0


def restore_path(climb: Climb) -> None:
    """Let a commit from an IDE find the check's programs where the baseline found them."""
    known = _read(climb).path.split(os.pathsep)
    now = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if any(folder not in now and os.path.isdir(folder) for folder in known):
        os.environ["PATH"] = os.pathsep.join(dict.fromkeys(known + now))


def _digest(climb: Climb) -> str:
    root = climb.home.root
    places = sorted(climb.unmanaged(climb.home).places)[:MAX_WATCHED]
    files = [path for path in places if os.path.isfile(root / path)]
    files += untracked_record.outside_inputs(climb.home)
    digest = conditions.digest(climb.card, root, files)
    # No check has seen a free commit, so it may have moved the score as well.
    if climb.summary.free_commits:
        return f"{digest} {climb.summary.free_commits}"
    return digest


def _read(climb: Climb) -> Conditions:
    with suppress(OSError, codec.Damaged):
        return codec.load(Conditions, (climb.private / "conditions").read_bytes(), "The conditions")
    return Conditions()


def _write(climb: Climb, known: Conditions) -> None:
    write_whole(climb.private / "conditions", codec.dump(known))
