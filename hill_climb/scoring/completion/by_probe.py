"""What the probe in a script knows: whether the script ended, and who printed the score.

A script is the work itself in the step that changes it, so nothing is asked of it there.
"""

from pathlib import Path
from typing import NamedTuple

from hill_climb.core.behaviour import BaselineBehaviour, ScriptEnding
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.numbers import quote
from hill_climb.core.paths import lies_in
from hill_climb.core.shape import MAX_LINES
from hill_climb.readers import registry, scripts
from hill_climb.readers.plain import output as terminal
from hill_climb.readers.scripts import AuthorOutput, ScriptRun
from hill_climb.scoring.reading import CommandRun, Part, output_to_read

_NOT_FILES = (scripts.LIBRARY, scripts.UNKNOWN)


class Authors(NamedTuple):
    of_score: AuthorOutput
    others: list[AuthorOutput]  # what the files that are no part of the check printed


def observe(card: Card, run: CommandRun, part: Part) -> tuple[ScriptEnding, ...]:
    endings = []
    root = run.output.invocation.root
    for script in scripts.read(run.output.invocation):
        ends_itself = script.ended_by in _NOT_FILES or _is_check(
            card, root, script, script.ended_by
        )
        if not ends_itself:
            continue  # the work ends it, and may come to do so in another place
        score_author = ""
        for author, printed in script.printed.items():
            if not _is_check(card, root, script, author):
                continue
            if _gives_score(card, run, part, printed) and _has_score_line(part, printed):
                score_author = author
        endings.append(ScriptEnding(script.script, script.checksum, script.ended_by, score_author))
    return tuple(dict.fromkeys(endings))


def require(card: Card, run: CommandRun, part: Part) -> None:
    expected = part.behaviour.completion.scripts
    if not expected:
        return
    found = scripts.read(run.output.invocation)
    for script in found:
        _require_ending(script, expected)
    for ending in expected:
        same = [script for script in found if _is_same(script, ending)]
        if ending.score_author and same:
            _require_author(card, run, part, same, ending.score_author)


def authors(card: Card, run: CommandRun, behaviour: BaselineBehaviour) -> Authors | None:
    """None unless one run of an unchanged script has the author of the baseline's score."""
    root = run.output.invocation.root
    own = []
    others = []
    for script in scripts.read(run.output.invocation):
        for ending in behaviour.completion.scripts:
            if not _is_same(script, ending) or ending.score_author not in script.printed:
                continue
            own.append(script.printed[ending.score_author])
            for author, printed in script.printed.items():
                if not _is_check(card, root, script, author):
                    others.append(printed)
    if len(own) != 1:
        return None
    return Authors(own[0], others)


def ended_by_other_code(card: Card, run: CommandRun) -> list[ScriptRun]:
    """The scripts that were ended by neither themselves, a locked file nor a library."""
    root = run.output.invocation.root
    found = []
    for script in scripts.read(run.output.invocation):
        if script.ended_by == scripts.LIBRARY:
            continue
        if not _is_check(card, root, script, script.ended_by):
            found.append(script)
    return found


def early_exit(card: Card, cut_short: list[ScriptRun], control: CommandRun) -> str | None:
    """Why one of these scripts did not run to its end, if it does in the control."""
    endings = scripts.read(control.output.invocation)
    complete = {(script.script, script.checksum) for script in endings}
    for script in ended_by_other_code(card, control):
        complete.discard((script.script, script.checksum))
    for script in cut_short:
        if (script.script, script.checksum) in complete:
            return _left_early(script)
    return None


def _left_early(script: ScriptRun) -> str:
    culprit = _named(script.ended_by)
    return f"{_named(script.script)} did not run to its end: {culprit} made it exit"


def _require_ending(script: ScriptRun, expected: tuple[ScriptEnding, ...]) -> None:
    usual = {ending.ended_by for ending in expected if _is_same(script, ending)}
    if not script.script and not usual:
        raise NoScore("Python exited before the script began, unlike at the baseline")
    if not usual or script.ended_by in usual or script.ended_by == script.script:
        return
    raise NoScore(_left_early(script))


def _require_author(
    card: Card, run: CommandRun, part: Part, found: list[ScriptRun], author: str
) -> None:
    shape = part.result.shape
    if not shape or not all(script.printed for script in found):
        return
    own = [script.printed[author] for script in found if author in script.printed]
    if any(_gives_score(card, run, part, printed) for printed in own):
        return
    complaint = f"the score line {quote(shape.example)} was not printed by {_named(author)}"
    for script in found:
        for other, printed in script.printed.items():
            if _gives_score(card, run, part, printed):
                raise NoScore(f"{complaint}, but by {_named(other)}. Remove or reword it there")
    # A pipeline may have picked another of the author's lines.
    if not any(_has_score_line(part, printed) or printed.is_cut() for printed in own):
        raise NoScore(f"{complaint}. Only the check may print a score")


def _named(file: str) -> str:
    if file in _NOT_FILES:
        return "other code"
    if file.startswith("<"):
        return "the inline script"
    return quote(file)


def _is_same(script: ScriptRun, ending: ScriptEnding) -> bool:
    return script.script == ending.script and script.checksum == ending.checksum


def _is_check(card: Card, root: Path, script: ScriptRun, file: str) -> bool:
    """Whether a file is the script itself, or is locked."""
    if file == script.script:
        return True
    path = (script.cwd / file).resolve()
    if file in _NOT_FILES or not path.is_relative_to(root.resolve()):
        return False
    return lies_in(str(path.relative_to(root.resolve())), card.locked_paths)


def _gives_score(card: Card, run: CommandRun, part: Part, printed: AuthorOutput) -> bool:
    """Whether this author's output alone gives the score that the whole output gave."""
    if not part.result.shape:
        return False
    output = output_to_read(card, run, part.pattern)
    shape = part.result.shape._replace(lines=MAX_LINES)  # a pipeline may let through only the last
    output = output._replace(stdout=printed.stdout, stderr=printed.stderr, shape=shape)
    try:
        result = registry.load(registry.PLAIN, part.behaviour.source).read(output)
    except NoScore:
        return False
    return result is not None and result.metrics[0].value == part.value


def _has_score_line(part: Part, printed: AuthorOutput) -> bool:
    assert part.result.shape
    wanted = f" {' '.join(part.result.shape.example.split())} "
    for file in printed:
        with file.open("rb") as stream:
            for block in terminal.blocks(stream):
                if wanted in f" {' '.join(block.split())} ":
                    return True
    return False
