"""Find the command, import its module and nothing else, and run it.

A command `NAME` is a function `NAME(args)` in its module, beside `NAME_arguments(parser)`. The
function's docstring is its help. A name that Python reserves gets a trailing underscore.
"""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from hill_climb.cli.command_table import COMMANDS, ESSENTIALS, GROUPS
from hill_climb.core.errors import ClimbError

if TYPE_CHECKING:
    import argparse

INTRODUCTION = """\
Hill Climb makes `git commit` the try step: a commit lands only if the score really improves.

  climb init fix --goal "No failing tests" --check "pytest -q"
  git commit -am "Handle empty input"      scored, then kept or undone
  git notes show                           the log
"""
EXAMPLES = "`climb COMMAND --help` has examples."


def main(argv: Sequence[str]) -> int:
    match argv:
        case [] | ["-h" | "--help" | "help"]:
            print(_overview())
            return 0
        case ["-h" | "--help" | "help", "-a" | "--all"]:
            print(_all_commands())
            return 0
        case ["help", name]:
            return main([name, "--help"])
        case ["-V" | "--version" | "version"]:
            from hill_climb import __version__

            print(f"climb {__version__}")
            return 0
        case ["hook", *rest] if rest:
            from hill_climb.gate import hook

            return hook.main(rest)
        case ["try", idea] if not idea.startswith("-"):  # the commonest call needs no parser
            from hill_climb.cli.commands import step

            return step.try_with(step.TryOptions(idea))
    parser, command = load(argv[0])
    try:
        args = parser.parse_args(argv[1:])
    except SystemExit as stop:
        return int(stop.code or 0)
    return command(args)


def load(name: str) -> "tuple[argparse.ArgumentParser, Callable[[argparse.Namespace], int]]":
    """The parser of a command's arguments, and the function that runs it."""
    import argparse

    if name not in COMMANDS:
        raise _no_such_command(name)
    module = import_module(f"hill_climb.cli.commands.{COMMANDS[name].module}")
    if hasattr(module, f"{name}_"):
        command = getattr(module, f"{name}_")
    else:
        command = getattr(module, name)
    description = command.__doc__ or COMMANDS[name].summary
    parser = argparse.ArgumentParser(
        prog=f"climb {name}",
        description=description.replace("\n    ", "\n"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    getattr(module, f"{name}_arguments")(parser)
    return parser, command


def _no_such_command(name: str) -> ClimbError:
    from difflib import get_close_matches

    guess = ""
    close = get_close_matches(name, COMMANDS, 1)
    if close:
        guess = f" Did you mean `{close[0]}`?"
    return ClimbError(f"There is no command `{name:.40}`.{guess} See `climb help --all`.")


def _overview() -> str:
    sections = [_section(title, names) for title, names in ESSENTIALS.items()]
    more = f"`climb help --all` lists all {len(COMMANDS)} commands. {EXAMPLES}"
    return "\n\n".join([INTRODUCTION.rstrip(), *sections, more])


def _all_commands() -> str:
    sections = []
    for title, commands in GROUPS.items():
        sections.append(_section(title, [command.name for command in commands]))
    return "\n\n".join([*sections, EXAMPLES])


def _section(title: str, names: Iterable[str]) -> str:
    rows = [f"  {name:<12}{COMMANDS[name].summary}" for name in names]
    return "\n".join([title, *rows])
