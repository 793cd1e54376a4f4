"""What most commands start with: the repository, the climb, and the options that choose them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hill_climb.core.errors import ClimbError
from hill_climb.display import terminal
from hill_climb.engine import install
from hill_climb.engine.state import climb as climbs
from hill_climb.engine.state import session
from hill_climb.engine.state.climb import Climb
from hill_climb.git.repo import Repo
from hill_climb.system import notices

if TYPE_CHECKING:
    import argparse


def here() -> Repo:
    return Repo(terminal.cwd())


def add_json(parser: "argparse.ArgumentParser") -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_name(parser: "argparse.ArgumentParser", flag: str = "name") -> None:
    """The climb to act on, as a positional argument or as `--name`."""
    about = "the climb (default: that of the checked-out branch)"
    if flag == "name":
        parser.add_argument(flag, nargs="?", metavar="NAME", help=about)
    else:
        parser.add_argument(flag, metavar="NAME", help=about)


def add_why(parser: "argparse.ArgumentParser") -> None:
    parser.add_argument("--why", required=True, metavar="TEXT", help="the reason, for the log")


def reading(name: str | None = None) -> Climb:
    repo = here()
    climb = session.reading(repo, name or climbs.the_only_one(repo))
    try:
        _mend_gate(climb)
    except (ClimbError, OSError) as error:  # a repository that we may not write to is still read
        climb.news.append(f"The hooks are not in order. {error}")
    notices.tell(climb.news)
    return climb


@contextmanager
def working(doing: str, name: str | None = None, runs_commands: bool = True) -> Iterator[Climb]:
    with session.working(here(), doing, name, runs_commands) as climb:
        _mend_gate(climb)
        try:
            yield climb
        finally:
            notices.tell(climb.news)


def _mend_gate(climb: Climb) -> None:
    """Another tool may have overwritten a hook, and an upgrade outdates them all."""
    if climb.is_active:
        for repo in climb.repos:
            climb.news += install.mend(repo)
