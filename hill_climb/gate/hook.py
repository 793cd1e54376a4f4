"""What the shims call. Exit status 0 lets git go on."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.message import SCORE_TRAILER, Message
from hill_climb.display import terminal, verdict
from hill_climb.engine import gather
from hill_climb.engine.commit_hooks import run_post_commit_hooks
from hill_climb.engine.state import climb as climbs
from hill_climb.engine.state import committer, session, ticket
from hill_climb.engine.state.climb import Climb
from hill_climb.engine.step import FreeCommit, NothingToTry, StepRunner, expect_a_step
from hill_climb.gate import post_commit_helper
from hill_climb.git import index_times
from hill_climb.git.repo import Change, Repo
from hill_climb.system import notices, processes


def main(argv: Sequence[str]) -> int:
    repo = Repo(Path.cwd())
    if argv[0] in ("recover", "pre-commit", "step", "commit-msg", "hold"):
        repo.commit_index = Path(os.environ.get("GIT_INDEX_FILE", repo.index)).absolute()
    match argv:
        case ["recover"]:
            return recover(repo)
        case ["pre-commit"]:
            return pre_commit(repo)
        case ["step", file]:
            return commit_msg(repo, Path(file))
        case ["commit-msg", file]:  # from a shim that version 0.1.0 installed
            mend(repo)
            return commit_msg(repo, Path(file))
        case ["post-commit"]:
            return post_commit(repo)
        case ["mend"]:
            return mend(repo)
        case ["runner"]:
            return runner(repo)
        case ["hold"]:
            from hill_climb.gate.hold import hold

            return hold(repo)
    print(_veto(repo, argv), file=sys.stderr)
    return 1


def _veto(repo: Repo, argv: Sequence[str]) -> str:
    """The words for what a shim has already refused."""
    from hill_climb.engine import install
    from hill_climb.gate import vetoes

    match argv:
        case ["strayed", branch]:
            return vetoes.strayed(branch)
        case ["pre-rebase", branch, upstream]:
            vetoes.return_autostash(repo)
            return vetoes.rebase(branch, upstream)
        case ["unscored", branch, commit]:
            return vetoes.unscored(repo, branch, commit)
        case ["diverted"]:
            install.install(repo)
            return vetoes.DIVERTED
    raise ClimbError(f"No such hook: {' '.join(argv)}. Run `climb install`.")


def recover(repo: Repo) -> int:
    """Git may have staged files that a killed step left swapped, so this commit cannot go on."""
    if climbs.current(repo):
        with session.working(repo, "git commit") as climb:
            news = climb.news
            changed_files = climb.files_were_returned
    else:
        news = session.return_files_now(repo, "git commit")
        changed_files = bool(news)
    notices.tell(news)
    if changed_files:
        raise Refused(
            "files_returned",
            "the work tree has just been put right",
            "look at `git status`, and commit again",
        )
    return 0


def pre_commit(repo: Repo) -> int:
    """Refuse a touched lock before the user writes a message."""
    climb = climbs.current(repo)
    if climb:
        head = repo.tree_of(repo.resolve("HEAD") or "")
        staged = repo.staged_tree()
        changes: list[list[Change]] = [[] for _ in climb.repos]
        changes[climb.repos.index(repo)] = repo.diff(head, staged)
        gather.refuse_bad_changes(climb, changes)
    return 0


def commit_msg(repo: Repo, file: Path) -> int:
    expect_a_step()
    _forget_ended_steps(repo)
    message = _read_message(repo, file)
    if _is_abandoned(repo, message) or not climbs.current(repo):
        return 0
    with session.working(repo, "git commit") as climb:
        notices.tell(climb.news)
        if committer.is_amending(repo):
            return _amend(climb, message, file)
        cwd = repo.root / os.environ.get("GIT_PREFIX", "")
        step = StepRunner(climb, message, terminal.progress(), cwd)
        try:
            outcome = step.take(_reach(repo))
        except NothingToTry:
            if committer.is_visible():
                raise
            return _reword(climb, message, file)
    if isinstance(outcome, FreeCommit):
        print(verdict.render_free(climb, outcome, sys.stderr), file=sys.stderr)
    else:
        print(verdict.render(climb, outcome, cwd, sys.stderr), file=sys.stderr)
        if outcome.event.verdict != "kept":
            return 1
    file.write_bytes(os.fsencode(str(outcome.message)))
    repo.commit_index = None
    changes = step.changes[climb.repos.index(repo)]
    post_commit_helper.until_committed(climb.private, lambda: post_commit(repo, changes))
    return 0


def post_commit(repo: Repo, changes: Sequence[Change] = ()) -> int:
    with index_times.refreshing(repo, changes), session.working(repo, "git commit") as climb:
        notices.tell(climb.news)
    if climb.landed:
        run_post_commit_hooks(climb, climb.landed, but=repo)
    return 0


def mend(repo: Repo) -> int:
    """Called by a shim that finds another stage of the gate missing."""
    from hill_climb.engine import install

    notices.tell(install.mend(repo))
    return 0


def runner(repo: Repo) -> int:
    """Called by pre-commit or prek when a stage of the gate is missing."""
    from hill_climb.engine import install

    absent = install.missing(repo)
    install.install(repo)
    print(f"Hill Climb installed the rest of its gate: {', '.join(absent)}.")
    return 0


def _forget_ended_steps(repo: Repo) -> None:
    """The shim notes the branch that each `git commit` began on, under git's process id."""
    with suppress(FileNotFoundError):
        for note in (repo.git_dir / "climb" / "steps").iterdir():
            if note.name.isdecimal() and not processes.is_alive(int(note.name)):
                note.unlink(missing_ok=True)


def _reach(repo: Repo) -> gather.Reach:
    """`-a` reaches as far in the climb's other repositories as it does in this one."""
    if repo.commit_index and repo.commit_index.name == "index.lock":
        return "tracked"
    return "staged"


def _read_message(repo: Repo, file: Path) -> Message:
    text = os.fsdecode(file.read_bytes())
    # Git sets the editor to `:` for its hooks when it opened none.
    edited = os.environ.get("GIT_EDITOR") != ":"
    cleanup = repo.config.get("commit.cleanup", "default")
    comment = repo.config.get("core.commentstring") or repo.config.get("core.commentchar", "#")
    strips = cleanup == "strip" or (edited and cleanup == "default")
    if comment == "auto":
        comment = "#"
    return Message.parse(text, comment, strips)


def _is_abandoned(repo: Repo, message: Message) -> bool:
    """Whether git is about to give this commit up, as it does after the hook, not before."""
    if all(row.startswith("Signed-off-by:") for row in message.text.split("\n") if row):
        return True
    if not message.comment or "commit.template" not in repo.config:
        return False
    template = repo.root / os.path.expanduser(repo.config["commit.template"])
    if not template.is_file():
        return False
    unedited = message._replace(body=os.fsdecode(template.read_bytes()))
    return unedited.text.split() == message.text.split()


def _amend(climb: Climb, message: Message, file: Path) -> int:
    repo = climb.here
    staged = repo.staged_tree()
    if staged != repo.tree_of(repo.resolve("HEAD") or ""):
        raise Refused(
            "amend",
            "--amend would change a commit that has been scored",
            '`git commit -am "your idea"` tries it as a step of its own; '
            "add `--trailer Climb:fix` if it only holds the score",
        )
    return _reword(climb, message, file)


def _reword(climb: Climb, message: Message, file: Path) -> int:
    """The tree is the tip's, so this can only be a new message for it. The score stays with it."""
    repo = climb.here
    for row in repo.message(repo.resolve("HEAD") or "").splitlines():
        if row.startswith(f"{SCORE_TRAILER}: "):
            scored = message.with_trailer(SCORE_TRAILER, row.partition(" ")[2])
            file.write_bytes(os.fsencode(str(scored)))
    ticket.issue_blank(climb)
    return 0
