"""Start one of the user's shell commands, and learn from the shell how it ended."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from hill_climb.core.tuples import NamedTuple
from hill_climb.git.repo import LOCATION_VARIABLES
from hill_climb.system.processes import Finished

# `missing-linter | wc -l` prints 0 and succeeds. Bash can report what happened further up the pipe.
# Before version 4 it has no handler for a missing command, so at its exit it also looks for each
# program that the command names, also through a variable. This is one line, so that the command's
# line numbers stay right.
PRELUDE = (
    "_climb_report=$1; _climb_programs=$2; shift 2; "
    'command_not_found_handle() { echo "missing $1" >>"$_climb_report"; '
    'echo "$1: command not found" >&2; return 127; }; '
    """trap '{ echo "statuses ${PIPESTATUS[*]}"; IFS=" "; """
    "for _climb_program in $_climb_programs; do "
    "_climb_word=$_climb_program; "
    'case $_climb_program in "$"*) _climb_word=${_climb_program#?}; '
    "_climb_word=${!_climb_word-}; _climb_word=${_climb_word%% *}; "
    'case $_climb_word in "") continue;; */*) _climb_program=$_climb_word;; esac;; esac; '
    'if type -- "$_climb_word" >/dev/null 2>&1; '
    'then echo "found $_climb_program"; else echo "absent $_climb_program"; fi; '
    """done; } >>"$_climb_report"' EXIT; """
)
MAX_PROGRAMS = 100
MAX_SHEBANG = 256
MAX_SCRIPT = 1 << 16

_TEXT = r"""\\.|'[^']*'|"(?:\\.|[^"\\$]|\$(?!\())*"|(?<!\S)#.*"""
_BEFORE_PROGRAM = r"(?:if|then|elif|else|while|until|do|time|exec|env|xargs|[!{]|\w+=[^\s(`]*)\s+"
_NAME = r"[\w./+-]++|\$[A-Za-z_]\w*+"
_PROGRAM = rf"(?:^|[;|(`\n]|(?<![<>])&)\s*+(?:{_BEFORE_PROGRAM})*+({_NAME})(?![^\s;&|)<>`])"
_VARIABLE = r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(?::?[-=][^}]*)?\}"
_LOOKED_FOR = r"""(?:\b(?:command -v|which|type|hash)|-[efx]) +["']?([\w./+-]+)"""
# After any of these, a program that is absent at the end may have been found, or not needed.
_MAY_BE_ABSENT = (
    r"\b(?:command -v|which|type|hash|case|if|source|activate|deactivate)\b"
    r"|PATH=|<<|\(\(|\[\[|=\(|(?:^|[\s(])\. |\|\|\s*+(?!(?:true|echo|exit)\b|:)"
)
_OUR_VARIABLES = (
    "HILL_CLIMB_INSIDE",
    "HILL_CLIMB_IN_SCRIPT",
    "HILL_CLIMB_COMMITTER",
    "PRE_COMMIT_RUNNING_LEGACY",
    "PREK_RUNNING_LEGACY",
)


class CommandExit(NamedTuple):
    statuses: tuple[int, ...]  # of each stage of the last pipeline
    missing: str  # a program that the shell tried to start and could not find
    # The programs that the command names, by whether the shell could find them at its exit.
    found: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()


def argv(command: str, folder: Path, other_programs: Sequence[str] = ()) -> list[str]:
    bash = shutil.which("bash")
    if not bash:
        return ["/bin/sh", "-c", command]
    programs = " ".join([*named_programs(command), *other_programs])
    return [bash, "-c", PRELUDE + command, "bash", str(folder / "ending"), programs]


def named_programs(command: str) -> list[str]:
    """The plain words and the `$VARIABLES` that stand where the shell expects a program."""
    if "$" in command:
        command = re.sub(rf'"(?:{_VARIABLE})"|{_VARIABLE}', _bare_variable, command)
    code = re.sub(_TEXT, "''", command)
    return list(dict.fromkeys(re.findall(_PROGRAM, code)))[:MAX_PROGRAMS]


def _bare_variable(found: re.Match[str]) -> str:
    return "$" + "".join(found.groups(""))


def _values_of(programs: Sequence[str], text: str) -> list[str]:
    """The programs that a text gives to these variables, also as their defaults."""
    values = []
    for program in programs:
        if program.startswith("$"):
            values += re.findall(rf"""\b{program[1:]}(?::?[-=])["']?([\w./+-]+)""", text)
    return values


def piped_programs(command: str, root: Path) -> list[str]:
    """The programs in the pipelines of the shell scripts that the command names.

    A pipeline hides that one is missing. Those that a script first looks for are optional.
    """
    programs: list[str] = []
    if "${" in command:
        programs += _values_of(named_programs(command), command)
    for word in dict.fromkeys(re.findall(r"[\w./-]+", command)):
        script = _shell_script(os.path.join(root, word))
        optional = re.findall(_LOOKED_FOR, script)
        for row in script.replace("\\\n", " ").splitlines():
            if "|" in row:
                named = named_programs(row)
                named += _values_of(named, script)
                programs += [name for name in named if name not in optional]
    return list(dict.fromkeys(programs))[:MAX_PROGRAMS]


def _shell_script(path: str) -> str:
    """The text of a shell script. Any other file has none."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, errors="replace") as file:
        first = file.readline(MAX_SHEBANG)
        if path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(?:ba|da|z)?sh\b", first):
            return first + file.read(MAX_SCRIPT)
    return ""


def surely_missing(command: str, ended: CommandExit) -> str | None:
    """An absent program that the command, by the look of it, cannot have done without."""
    if not ended.absent or re.search(_MAY_BE_ABSENT, command):
        return None
    # A path may be relative to another folder, or name a file that the command removed.
    named = [program for program in named_programs(command) if "/" not in program]
    return next((program for program in ended.absent if program in named), None)


def ending(finished: Finished, folder: Path) -> CommandExit:
    said: dict[str, list[str]] = {"statuses": [""], "missing": [""], "found": [], "absent": []}
    report = folder / "ending"
    if report.exists():
        for row in report.read_text(errors="replace").splitlines():
            key, _, value = row.partition(" ")
            said.setdefault(key, []).append(value)
    upstream = said["statuses"][-1].split()[:-1]
    statuses = [int(word) for word in upstream if word.isdigit()]
    if finished.exit_code < 0:
        statuses.append(128 - finished.exit_code)
    else:
        statuses.append(finished.exit_code)
    missing = said["missing"][-1]
    return CommandExit(tuple(statuses), missing, tuple(said["found"]), tuple(said["absent"]))


def user_environment(env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The environment as it was before git and a hook runner added to it."""
    dropped = {*LOCATION_VARIABLES, *_OUR_VARIABLES, "GIT_CONFIG_PARAMETERS", "GIT_EXEC_PATH"}
    if "GIT_INDEX_FILE" in env:
        dropped |= {"GIT_EDITOR", "GIT_REFLOG_ACTION"}
        # Git exports the author of the commit. Whoever exports an identity sets a committer too.
        for part in ("NAME", "EMAIL", "DATE"):
            if f"GIT_COMMITTER_{part}" not in env:
                dropped.add(f"GIT_AUTHOR_{part}")
    path = env.get("PATH", os.defpath).split(os.pathsep)
    path = [folder for folder in path if folder != env.get("GIT_EXEC_PATH")]
    restored = {}
    if _is_hook_runners_environment(env):
        dropped |= {"VIRTUAL_ENV", "PRE_COMMIT", "PIP_DISABLE_PIP_VERSION_CHECK"}
        path = [folder for folder in path if folder != os.path.join(env["VIRTUAL_ENV"], "bin")]
        for folder in path:
            if (Path(folder).parent / "pyvenv.cfg").is_file():
                restored["VIRTUAL_ENV"] = str(Path(folder).parent)
                break
    restored["PATH"] = os.pathsep.join(path)
    # A hook's shell loses the others, such as exported functions, so no command may have them.
    names = filter(str.isidentifier, env.keys() - dropped)
    kept = {name: env[name] for name in sorted(names)}
    return kept | restored


def _is_hook_runners_environment(env: Mapping[str, str]) -> bool:
    """Whether the active virtualenv is one that pre-commit or prek made for our hook."""
    name = Path(env.get("VIRTUAL_ENV", "")).name
    return bool(env.get("PRE_COMMIT")) and name.startswith(("py_env-", "python-"))
