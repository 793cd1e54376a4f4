"""For agents that are programs: run one so that it cannot hang the search or outlive it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from hill_climb.core.errors import ClimbError
from hill_climb.sdk.agent import AgentRequest
from hill_climb.system.processes import Finished, Job, run

__all__ = ["ClimbError", "Finished", "run_program"]

# These would point the program at our caller's repository, feedback file or agent session.
NOT_INHERITED = frozenset(
    {
        "GIT_DIR",
        "GIT_COMMON_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "HILL_CLIMB_FEEDBACK",
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
    }
)


def run_program(
    argv: Sequence[str], request: AgentRequest, *, stdin: str, env: Mapping[str, str], scratch: Path
) -> Finished:
    """Run in the candidate's folder, within the request's time. Output lands in `scratch`."""
    folder = request.candidate_dir.resolve()
    stdin_file = scratch / "stdin"
    stdin_file.write_text(stdin, encoding="utf-8", errors="replace")
    variables = {**_environment(folder), **request.env, **env}
    # The shell sets PWD, and gives a missing program a status and a message.
    words = ["/bin/sh", "-c", 'exec "$@"', "sh", *argv]
    job = Job(words, folder, variables, scratch, request.timeout_s, stdin_file, caps=request.caps)
    return run(job, cancel=request.cancel)


def _environment(folder: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    # Tells the hooks of our own agent plugin to stand down.
    env["HILL_CLIMB_DRIVEN"] = "1"
    # The folder may be no repository, and git must not fall back on one around it.
    env["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    return env
