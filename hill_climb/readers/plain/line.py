"""The reader of a score that needs no pattern: a named number, or the one on the last line."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

from hill_climb.core import numbers
from hill_climb.core.errors import NoScore
from hill_climb.core.numbers import Numeral, quote
from hill_climb.core.shape import MAX_LINES, ScoreLine, Shape, is_progress, words
from hill_climb.readers.contract import CommandOutput, Reader, ToolResult
from hill_climb.readers.plain import named, score, table_header
from hill_climb.readers.plain.output import lines
from hill_climb.readers.plain.score import MAX_QUOTED, NamedNumbers, Streams

# How many lines that mention the score's label are examined for a second score, from the end.
MAX_SUSPECTS = 20_000

_ASIDES = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*+(?:Z|[-+]\d\d:?\d\d)?)?"  # a date
    r"|^\[?\d\d:\d\d:\d\d[\d.,]*+\]?(?=.*\d)"  # a log line's time of day
    r"|(?:\u00b1|\+/-|\+-) ?\d[\d.]*+(?: ?(?:[nu\u00b5m]?s\b|%))?"  # a margin of error
)
_NOT_FINITE = re.compile(r"(?i)(?:^|[:=])\s*[-+]?(?:nan|inf|infinity)\b")


def read(output: CommandOutput) -> ToolResult:
    return score.read(output, partial(_find, output.invocation.metric, output.shape))


def is_like(line: str, shape: Shape) -> bool:
    """Whether a line has the label of the baseline's score line, and a unit of the same kind."""
    if shape.form == "named":
        names = [entry.name for entry in named.on_line(line)]
        return shape.label in names or line.rstrip() in ("}", "]")
    line = line.strip()[-MAX_QUOTED:]
    found = _numerals(line)
    if len(found) != 1 or _label(line, found[0]) != shape.label:
        return False
    return shape.unit_stands_apart or _converts(found[0], shape.unit)


def _converts(numeral: Numeral, unit: str) -> bool:
    try:
        numbers.convert(numbers.Quantity(1, numbers.read(numeral).unit), unit)
    except NoScore:
        return False
    return True


def _find(
    metric: str, expected: Shape | None, streams: Streams, entries: NamedNumbers
) -> ScoreLine:
    stream, line = _closing_line(streams)
    if metric:
        by_name = True
    elif expected:
        by_name = expected.form == "named"
    else:
        by_name = _is_named(line, entries)
    if by_name:
        entry, label = _labelled(entries, metric, expected, line)
        found = _read_entry(entry, Shape(form="named", label=label, stream=stream))
        key = words(entry.name.rpartition(".")[2])
    else:
        numeral = _only_numeral(line)
        quantity = numbers.read(numeral)
        shape = Shape(quantity.unit, "line", _label(line, numeral), stream, digits=numeral.digits)
        found = table_header.with_unit(ScoreLine(quantity, shape, line), numeral, streams[stream])
        key = _key(line, numeral)
    return found._replace(shape=_with_count(found.shape, streams.values(), key))


def _closing_line(streams: Streams) -> tuple[str, str]:
    """The name and the last line of the first stream that has a line."""
    for name, stream in streams.items():
        last = [line.strip() for line in islice(lines(stream, str.strip), 3)]
        # The shell's `time` ends with `sys`, and people mean `real`.
        if [line.split()[0] for line in last] == ["sys", "user", "real"]:
            return name, last[2]
        if last:
            return name, last[0]
    raise NoScore("the check printed nothing. It must print its score on the last line")


def _with_count(shape: Shape, streams: Iterable[BinaryIO], key: str) -> Shape:
    """The shape, with how many lines give the score and whether they report progress."""
    found = islice(_score_lines(streams, key, shape), MAX_LINES)
    latest = list(islice(found, 3))
    count = len(latest) + sum(1 for _ in found)
    # A key that repeats inside pretty-printed JSON is not progress.
    progress = is_progress(latest) and (shape.form == "line" or bool(named.on_line(latest[0])))
    return shape._replace(lines=max(1, count), progress=progress)


def _is_named(line: str, entries: NamedNumbers) -> bool:
    if all(entry.is_flag for entry in entries.values()):
        return False
    if named.ends_output(line):
        return True
    if "score" in entries and entries["score"].line.lstrip().startswith("METRIC"):
        return True
    return not _numerals(line) and not _NOT_FINITE.search(line)


def _labelled(
    entries: NamedNumbers, metric: str, expected: Shape | None, line: str
) -> tuple[named.NamedNumber, str]:
    """The score's entry and its label. Among several in an array, it is followed by its name."""
    if metric and expected and expected.label:
        for entry in entries.values():
            if expected.label == entry.alias:
                return entry, entry.alias
    entry = _choose(entries, metric, line)
    if expected and expected.label == entry.name:
        return entry, entry.name
    alike = named.matching(entries, entry.name.rpartition(".")[2])
    if entry.alias and (len(alike) > 1 or expected):
        return entry, entry.alias
    return entry, entry.name


def _choose(entries: NamedNumbers, metric: str, line: str) -> named.NamedNumber:
    entries = {name: entry for name, entry in entries.items() if not entry.is_flag}
    if metric:
        name = metric
    elif len(entries) == 1:
        name = next(iter(entries))
    else:
        name = "score"
    if name in entries:
        return entries[name]
    if metric and (found := named.matching(entries, metric)):
        if len(found) == 1:
            return found[0]
        raise NoScore(f"{quote(metric)} may be any of {_listed(found)}. Give --metric one of them")
    names = _listed(entries.values())
    if not entries:
        raise NoScore(
            f"the check printed no METRIC line or JSON number; it ends with {quote(line)}"
        )
    if metric:
        raise NoScore(f"the check printed no number called {quote(metric)}, only {names}")
    raise NoScore(f"the check printed several metrics: {names}. Choose one with --metric NAME")


def _listed(entries: Iterable[named.NamedNumber]) -> str:
    names = sorted(entry.alias or entry.name for entry in entries)
    return ", ".join(map(quote, names[:10]))


def _read_entry(entry: named.NamedNumber, shape: Shape) -> ScoreLine:
    try:
        quantity = numbers.parse(entry.text)
    except NoScore as error:
        raise NoScore(f"in {quote(entry.line)}, {error}") from None
    shape = shape._replace(unit=quantity.unit)
    if not entry.json:
        digits = next(numbers.find(entry.text)).digits
        return ScoreLine(quantity, shape._replace(digits=digits), entry.line)
    shape = shape._replace(nearby_unit=entry.json.nearby_unit, complaints=entry.json.complaints)
    return ScoreLine(quantity, shape, entry.line).with_stated_unit(entry.json.unit)


def _numerals(line: str) -> list[Numeral]:
    """The first few numbers that stand by themselves."""
    line = _ASIDES.sub(lambda aside: " " * len(aside[0]), line)
    alone = (numeral for numeral in numbers.find(line) if _stands_alone(numeral, line))
    return list(islice(alone, 5))


def _stands_alone(numeral: Numeral, line: str) -> bool:
    """False for the digits in p95, top-1, 2.js, 3rd and 3.11.7."""
    before = line[max(0, numeral.start - 2) : numeral.start]
    after = line[numeral.end : numeral.end + 2]
    if re.search(r"(?:\w|[^\W\d][-@/.])$", before) or re.match(r"\w|[-./][^\W\d]", after):
        return False
    return numeral.unit not in ("st", "nd", "rd", "th") and numeral.digits.count(".") < 2


def _only_numeral(line: str) -> Numeral:
    found = _numerals(line)
    if not found and (dotted := re.search(r"(?<!\S)[1-9]\d{0,2}(?:\.\d{3}){2,}(?!\S)", line)):
        raise numbers.ambiguous_dot(dotted[0])
    if not found or _NOT_FINITE.search(line):
        raise NoScore(
            f"the last line of output, {quote(line)}, has no finite number for a score."
            " Print the score last, or say where it is with --score REGEX"
        )
    if len(found) > 1:
        listed = ", ".join(quote(line[numeral.start : numeral.end]) for numeral in found)
        raise NoScore(
            f"the last line of output, {quote(line)}, has more than one number: {listed}."
            " Print the score alone, or say which it is with --score REGEX"
        )
    return found[0]


def _label(line: str, numeral: Numeral) -> str:
    before = _ASIDES.sub("", line[: numeral.start])
    after = _ASIDES.sub("", line[numeral.end :])
    return f"{words(before)} # {words(after)}".strip()


def _key(line: str, numeral: Numeral) -> str:
    """The label's words alone, which are the same in `loss: 3` and `METRIC loss=3`."""
    return " ".join(_label(line, numeral).replace("#", "").split())


def _score_lines(streams: Iterable[BinaryIO], key: str, shape: Shape) -> Iterator[str]:
    """The lines that give a number under this name or as "score", in any form, last first."""
    clue = max(key.split(), key=lambda word: (word != "file", len(word)), default="")

    def is_suspect(text: str) -> bool:
        lower = text.lower()
        if "score" in lower:
            return True
        # File names are masked in a label, so lines without another word are known by their number.
        if clue in ("", "file"):
            return re.search(r"\n[^\w\n]*+\d", "\n" + text) is not None
        return clue in lower

    for stream in streams:
        for line in islice(lines(stream, is_suspect), MAX_SUSPECTS):
            for name in _names(line):
                if name in (key, "score") and (name or not _has_other_unit(line, shape)):
                    yield line


def _has_other_unit(line: str, shape: Shape) -> bool:
    """Where a score has no words, only its unit tells it from a log such as `50%`."""
    found = _numerals(line[-MAX_QUOTED:])
    return bool(found and found[0].unit) and not _converts(found[0], shape.unit)


def _names(line: str) -> list[str]:
    entries = [entry for entry in named.on_line(line) if not entry.is_flag]
    if entries:
        return [words(entry.name.rpartition(".")[2]) for entry in entries]
    end = line[-MAX_QUOTED:]
    found = _numerals(end)
    if len(found) != 1:
        return []
    return [_key(end, found[0])]


READER = Reader(read)
