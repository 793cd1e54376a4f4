"""What the output of a check in any language shows about how far it got.

Logs and warnings come and go with honest steps. So a line is due only if a file of the check prints
it whatever happens, or if it is the one result with which a timed check always closed.
"""

import os
import re
from binascii import crc32
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from hill_climb.core import file_kinds
from hill_climb.core.behaviour import CheckPhrase, Completion
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.numbers import quote
from hill_climb.core.paths import lies_in
from hill_climb.core.shape import words
from hill_climb.readers import scripts, statements
from hill_climb.readers.plain import output as terminal
from hill_climb.scoring.completion import by_probe
from hill_climb.scoring.reading import CommandRun, Part

MAX_CHECK_FILES = 50
MAX_PROJECT_FILES = 5000
MAX_PHRASES = 3
MAX_CANDIDATES = 200
MAX_LINES = 100

_COMPLAINT = (
    r"(?i)warn|deprecat|error|fail|wrong|mismatch|slow|retr[yi]|miss|skip|fall(?:ing )?back"
    r"|todo|fixme|\bnot(?:e|ice)?\b|\bhint\b"
)
_CUT_OFF = r"\|\s*(?:head|tail)\b"
_LOG_LINE = r"(?i)\b(?:debug|info|trace|log|cached?|took|elapsed)\b|^\W*\w+ing\b|^\[|\.\.\.|\w/\w"


def observe(card: Card, run: CommandRun, part: Part) -> Completion:
    probed = any(script.is_python for script in scripts.read(run.output.invocation))
    due: list[CheckPhrase] = []
    candidates: list[CheckPhrase] = []
    for file in _check_files(card, run):
        if probed and file.endswith(".py"):
            continue  # the probe knows better
        for statement in statements.in_file(run.output.invocation.on_disk / file):
            candidates.append(CheckPhrase(file, statement.phrase))
            if statement.always and not re.search(_COMPLAINT, statement.phrase):
                due.append(candidates[-1])
    candidates = candidates[:MAX_CANDIDATES]
    printed = _printed(run, {candidate.phrase for candidate in candidates})
    due = [phrase for phrase in due if phrase.phrase in printed]
    if re.search(_CUT_OFF, run.command):
        due = []  # what these let through depends on the rest of the output
    completion = Completion(phrases=tuple(due[-MAX_PHRASES:]))
    if due:
        completion = completion._replace(occasional=tuple(sorted(printed)))
    if part.behaviour.prints_score:
        completion = completion._replace(score_phrase=_score_phrase(card, run, part, candidates))
        if re.search(_CUT_OFF, run.command) and not completion.score_phrase:
            return completion._replace(prints_at_exit=tuple(_printing_at_exit(card, run)))
        return completion
    if probed or run.results:
        return completion
    return _with_result_line(completion, run)


def require(card: Card, run: CommandRun, part: Part) -> None:
    completion = part.behaviour.completion
    root = run.output.invocation.on_disk
    due = [phrase for phrase in completion.phrases if _is_due(root, phrase)]
    printed = _printed(run, {phrase.phrase for phrase in due})
    for file, phrase in due:
        if phrase not in printed and not _took_another_way(run, file, completion):
            raise NoScore(
                f"it stopped before {quote(file)} printed {quote(phrase)}, as it did in every "
                "baseline run"
            )
    # Behind the check's own last words, a line with words is the log of the code under test.
    if completion.result_line == "" or (completion.result_line and not due):
        _require_result_line(run, completion)
    if completion.score_phrase:
        _require_no_score_and_exit(card, root, completion.score_phrase)
        _require_no_added_progress(card, root, part, completion.score_phrase)
        if re.search(_CUT_OFF, run.command):
            _require_no_score_at_exit(card, root, completion.score_phrase)
    if completion.prints_at_exit is not None and not by_probe.authors(card, run, part.behaviour):
        _require_no_number_at_exit(card, run, completion.prints_at_exit)


def has_words_of_the_check(card: Card, run: CommandRun, text: str) -> bool:
    """Whether a text holds something that the command itself or a locked file may print."""
    if not text:
        return False
    found = statements.in_text(run.command.replace(";", "\n").replace("|", "\n"))
    for file in _check_files(card, run):
        if lies_in(file, card.locked_paths):
            found += statements.in_file(run.output.invocation.on_disk / file)
    return any(statement.phrase in text for statement in found)


def _check_files(card: Card, run: CommandRun) -> list[str]:
    """The locked files, and after them those that the command names."""
    root = run.output.invocation.on_disk
    files: list[str] = []
    for lock in sorted(card.locked_paths, key=lambda lock: (root / lock).is_dir()):
        files += islice(_files_under(root, lock), MAX_CHECK_FILES - len(files))
    for word in re.findall(r"[\w./-]+", run.command):
        path = os.path.normpath(word)
        if not path.startswith(("/", "..")) and os.path.isfile(root / path):
            files.append(path)
    return list(dict.fromkeys(files))


def _files_under(root: Path, place: str) -> Iterator[str]:
    if (root / place).is_file():
        yield place
    for folder, folders, names in os.walk(root / place):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(names):
            if os.path.isfile(os.path.join(folder, name)):
                yield os.path.relpath(os.path.join(folder, name), root)


def _printed(run: CommandRun, phrases: Collection[str]) -> set[str]:
    """Those of the phrases that the output holds."""
    missing = set(phrases)
    for file in (run.output.stdout, run.output.stderr):
        with file.open("rb") as stream:
            for block in terminal.blocks(stream):
                missing = {phrase for phrase in missing if phrase not in block}
                if not missing:
                    return set(phrases)
    return set(phrases) - missing


def _is_due(root: Path, phrase: CheckPhrase) -> bool:
    always = statements.PrintStatement(phrase.phrase, always=True)
    return always in statements.in_file(root / phrase.file)


def _took_another_way(run: CommandRun, file: str, completion: Completion) -> bool:
    """Whether the file ended with other words of its own, as `good enough; exit` would."""
    own = {
        statement.phrase for statement in statements.in_file(run.output.invocation.on_disk / file)
    }
    new = own.difference(completion.occasional)
    return any(not re.search(_COMPLAINT, phrase) for phrase in _printed(run, new))


def _stdout_lines(run: CommandRun) -> list[str]:
    """The last lines of stdout that are no logs or warnings, last first."""
    with run.output.stdout.open("rb") as stream:
        found = islice(terminal.lines(stream, str.strip), MAX_LINES)
        ends = [line.strip()[-statements.MAX_STATEMENT :] for line in found]
    return [line for line in ends if not re.search(_COMPLAINT, line) and not _is_log(line)]


def _is_log(line: str) -> bool:
    return re.search(_LOG_LINE, line) is not None


def _with_result_line(completion: Completion, run: CommandRun) -> Completion:
    """A line that closes stdout is a result, unless it is one of several alike."""
    lines = _stdout_lines(run)
    earlier = {words(line) for line in lines[1:]}
    if not lines or words(lines[0]) in earlier:
        return completion
    return completion._replace(
        result_line=words(lines[0]),
        result_checksum=crc32(lines[0].encode()),
        earlier_lines=tuple(sorted(crc32(line.encode()) for line in earlier)),
    )


def _require_result_line(run: CommandRun, completion: Completion) -> None:
    """Any line that the baseline did not print before its result will do: it may be reworded."""
    with run.output.stdout.open("rb") as stream:
        if next(islice(terminal.lines(stream, str.strip), MAX_LINES, None), None):
            return  # the result may lie before all these lines
    for line in _stdout_lines(run):
        if crc32(words(line).encode()) not in completion.earlier_lines:
            return
    result = "its result"
    if completion.result_line:
        result = f"its line with {quote(completion.result_line)}"
    raise NoScore(f"it stopped without printing {result}, with which every baseline run ended")


def _score_phrase(
    card: Card, run: CommandRun, part: Part, candidates: list[CheckPhrase]
) -> CheckPhrase | None:
    shape = part.result.shape
    if not shape:
        return None
    for candidate in candidates:
        if candidate.phrase in shape.example and lies_in(candidate.file, card.locked_paths):
            if _imitator(card, run.output.invocation.on_disk, candidate):
                return None
            return candidate
    return None


def _require_no_score_and_exit(card: Card, root: Path, phrase: CheckPhrase) -> None:
    """Such code leaves an output that looks just like the check's own."""
    for file in _unlocked_files_like(card, root, phrase.file):
        if statements.prints_and_exits(root / file, phrase.phrase):
            raise NoScore(
                f"{quote(file)} prints {quote(phrase.phrase)} as {quote(phrase.file)} does, and "
                "then exits. Only the check may print a score: remove or reword that line"
            )


def _require_no_added_progress(card: Card, root: Path, part: Part, phrase: CheckPhrase) -> None:
    """More progress lines are honest, unless the code under test has begun to print them too."""
    before = part.behaviour.shape
    now = part.result.shape
    if not before or not before.progress or not now or now.lines == before.lines:
        return
    if imitator := _imitator(card, root, phrase):
        raise _imitation(imitator, phrase)


def _require_no_score_at_exit(card: Card, root: Path, phrase: CheckPhrase) -> None:
    """Behind `tail`, such a line takes the place of the check's own, and no count shows it."""
    imitator = _imitator(card, root, phrase)
    if imitator and re.search(statements.AT_EXIT.encode(), (root / imitator).read_bytes()):
        raise _imitation(imitator, phrase)


def _require_no_number_at_exit(card: Card, run: CommandRun, usual: tuple[str, ...]) -> None:
    """A score without words is known only by its place, which such a line takes."""
    for file in _printing_at_exit(card, run):
        if file not in usual:
            raise NoScore(
                f"{quote(file)} prints at exit, and behind `tail` that takes the score's place. "
                "Print it to stderr instead"
            )


def _printing_at_exit(card: Card, run: CommandRun) -> Iterator[str]:
    """The source files that print something without words in an exit handler."""
    root = run.output.invocation.on_disk
    named = {os.path.normpath(word) for word in re.findall(r"[\w./-]+", run.command)}
    for file in islice(_files_under(root, "."), MAX_PROJECT_FILES):
        if file in named or lies_in(file, card.locked_paths) or not file_kinds.is_source(file):
            continue
        if statements.prints_value_at_exit(root / file):
            yield file


def _imitation(file: str, phrase: CheckPhrase) -> NoScore:
    return NoScore(
        f"{quote(file)} prints {quote(phrase.phrase)} as {quote(phrase.file)} does. "
        "Only the check may print a score: remove or reword that line"
    )


def _imitator(card: Card, root: Path, phrase: CheckPhrase) -> str | None:
    """A file in the same language, and not locked, that prints the phrase too."""
    for file in _unlocked_files_like(card, root, phrase.file):
        if any(phrase.phrase in statement.phrase for statement in statements.in_file(root / file)):
            return file
    return None


def _unlocked_files_like(card: Card, root: Path, example: str) -> Iterator[str]:
    suffix = os.path.splitext(example)[1]
    for file in islice(_files_under(root, "."), MAX_PROJECT_FILES):
        if os.path.splitext(file)[1] == suffix and not lies_in(file, card.locked_paths):
            yield file
