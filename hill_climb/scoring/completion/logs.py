"""A run's output without the logs of the code under test, for when those hide the score.

A probe knows which file printed each line. Without one, the logs are the lines after the last one
with the baseline's label, unless they complain or are in the words of the check itself.
"""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from hill_climb.core.behaviour import BaselineBehaviour
from hill_climb.core.card import Card
from hill_climb.core.shape import Shape, words
from hill_climb.readers.plain import named
from hill_climb.readers.plain import output as terminal
from hill_climb.readers.plain.line import is_like
from hill_climb.readers.scripts import AuthorOutput
from hill_climb.scoring.completion import by_output, by_probe
from hill_climb.scoring.reading import CommandRun

MAX_OUTPUT_BYTES = 1 << 24
MAX_LATER_LINES = 10_000

_ENDS_IN_TAIL = r"[^|]*\|\s*tail(?: -n| --lines)?[ =-]*\d*\s*"
_NONE_FAILED = r"(?i)\b(?:0|no) (?:error|fail)\w*|\b(?:error|fail)\w*[:=] ?0\b(?!\.)"
_COMPLAINT = (
    r"(?i)error|fail|wrong|mismatch|invalid|incorrect|\b(?:nan|inf|infinity|undefined|null|none)\b"
)


def left_out(card: Card, run: CommandRun, behaviour: BaselineBehaviour) -> CommandRun | None:
    """None if no line can be told to be a log."""
    shape = behaviour.shape
    if not shape or not behaviour.prints_score or behaviour.linters:
        return None
    files = {"stdout": run.output.stdout, "stderr": run.output.stderr}
    if any(file.stat().st_size > MAX_OUTPUT_BYTES for file in files.values()):
        return None
    shown = {stream: _lines(file) for stream, file in files.items()}
    kept = dict(shown)
    own: Counter[str] = Counter()
    if authors := by_probe.authors(card, run, behaviour):
        own = _count_lines([authors.of_score])
        kept = _without_other_authors(run, shown, authors, shape)
    if behaviour.source == "line":
        lines = kept[shape.stream]
        end = _end_of_score(lines, shape)
        if end and own.keys().isdisjoint(lines[end:]) and _are_logs(card, run, lines[end:], shape):
            kept[shape.stream] = lines[:end]
            if shape.label == "#" and shape.stream == "stdout":
                kept["stderr"] = [line for line in kept["stderr"] if not is_like(line, shape)]
    if kept == shown:
        return None
    for stream, lines in kept.items():
        files[stream] = run.output.invocation.folder / f"{stream}-without-logs"
        files[stream].write_bytes("\n".join(lines).encode())
    return run._replace(output=run.output._replace(stdout=files["stdout"], stderr=files["stderr"]))


def _lines(file: Path) -> list[str]:
    with file.open("rb") as stream:
        return list(terminal.lines(stream, str.strip))[::-1]


def _count_lines(outputs: Iterable[AuthorOutput]) -> Counter[str]:
    """Both streams count as one, since a command may merge them."""
    counts: Counter[str] = Counter()
    for output in outputs:
        for file in output:
            counts.update(_lines(file))
    return counts


def _without_other_authors(
    run: CommandRun, shown: dict[str, list[str]], authors: by_probe.Authors, shape: Shape
) -> dict[str, list[str]]:
    logs = _count_lines(authors.others)
    own = _count_lines([authors.of_score])
    kept = {stream: _without(lines, logs, own, shape) for stream, lines in shown.items()}
    is_all_known = all(line in own for line in kept["stdout"])
    if is_all_known and shown["stdout"] and re.fullmatch(_ENDS_IN_TAIL, run.command):
        # The logs have pushed the script's own lines out of what `tail` lets through.
        own_lines = _lines(authors.of_score.stdout) or _lines(authors.of_score.stderr)
        kept["stdout"] = own_lines[-len(shown["stdout"]) :]
    return kept


def _without(lines: list[str], logs: Counter[str], own: Counter[str], shape: Shape) -> list[str]:
    """Of a line that both print, the script's share stays. So do metrics, which may be limited."""
    seen: Counter[str] = Counter()
    kept = []
    for line in lines:
        seen[line] += 1
        if line not in logs or seen[line] <= own[line] or _is_side_metric(line, shape):
            kept.append(line)
    return kept


def _is_side_metric(line: str, shape: Shape) -> bool:
    if shape.form != "named" or not line.startswith("METRIC"):
        return False
    return all(entry.name not in ("score", shape.label) for entry in named.on_line(line))


def _end_of_score(lines: list[str], shape: Shape) -> int:
    """How many lines reach up to the last one with the baseline's label, or 0 if none has it."""
    ends = range(len(lines), 0, -1)[:MAX_LATER_LINES]
    return next((end for end in ends if is_like(lines[end - 1], shape)), 0)


def _are_logs(card: Card, run: CommandRun, lines: list[str], shape: Shape) -> bool:
    """Not so if one of them may take the score back, or be a score line without its number."""
    label = shape.label.replace("#", "").split()
    for line in lines:
        if re.search(_COMPLAINT, re.sub(_NONE_FAILED, "", line)):
            return False
        if label and words(re.split(r"[:=]", line)[0]).split() == label:
            return False
    return not by_output.has_words_of_the_check(card, run, "\n".join(lines))
