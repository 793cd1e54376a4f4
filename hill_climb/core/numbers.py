"""Numbers as people print them: finding, reading, converting and showing."""

import math
import re
from collections.abc import Iterator

from hill_climb.core.errors import NoScore
from hill_climb.core.tuples import NamedTuple


class Quantity(NamedTuple):
    value: float
    unit: str = ""


class Numeral(NamedTuple):
    """A number in a line of text, with its unit, not yet read."""

    start: int
    end: int
    digits: str
    unit: str


# Sums and intervals of larger numbers overflow. Some checks print the largest float for a failure.
LARGEST = 1e300

# Patterns stay text until they are used: `re` caches them, and the import stays cheap.
_DIGITS = r"(?:\d++(?:[,._'\u00a0\u2009\u202f]\d++)*+|(?<![\w.])\.\d++)(?:[eE][-+\u2212]?\d++)?+"
_SIGN = r"(?:(?<![\w.)\]-])[-+\u2212])?"
_DURATION = r"(?:\d++h ?)?\d++m(?:in)? ?\d++(?:[.,]\d++)?s\b|\d++h ?\d++m(?:in)?\b"
_CLOCK = r"\d++(?::\d\d){1,2}(?:[.,]\d++)?(?!\d)"
_NUMERAL = rf"{_DURATION}|{_CLOCK}|{_SIGN}{_DIGITS}"
_PLAIN = r"[-+]?(?:\d+(?:_\d+)*|[1-9]\d{0,2}(?:[,' ]\d{3})+)?(?:\.\d+)?(?:[eE][-+]?\d+)?"
_CURRENCY = r"(?:[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20c0]|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR) ?"
_DASH = r"[-\u2212\u2013]"
# What makes the digits behind it negative: `-$`, `: - $`, or an en dash.
_MINUS_BEFORE = rf"(?:(?<![\w.)\]-])(?:{_DASH}{_CURRENCY}|\u2013)|[:=] *{_DASH} {_CURRENCY})$"
# An account writes a loss in brackets. Behind a word, they may as well hold an aside.
_BRACKET_BEFORE = rf"(?:(?:^|[:=|\t]|  ) *\({_CURRENCY}|{_CURRENCY}\()$"
_DOTTED_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+"
_WORD_AFTER = r"([ \t\u00a0\u202f]*)(%|\u00d7|[^\W\d_]+(?:/[^\W\d_]+)?)(?![\w/=-]|\.\w)"

# Sizes in picoseconds and bytes: whole numbers, so that a conversion rounds only once.
_TIMES = {
    "ps": 1,
    "ns": 10**3,
    "us": 10**6,
    "ms": 10**9,
    "s": 10**12,
    "min": 60 * 10**12,
    "h": 3600 * 10**12,
}
_SIZES = {
    "B": 1,
    "kB": 10**3,
    "MB": 10**6,
    "GB": 10**9,
    "TB": 10**12,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
    "TiB": 2**40,
}
# `du -h` means 1024 by K, and a count means 1000 by k. M against G keeps its order either way.
_DISK_USAGE = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
_THOUSANDS = {"k": 10**3, "M": 10**6}
_BITS = {"b": 1, "Mb": 10**6, "Gb": 10**9, "Tb": 10**12}  # `Kb` too often means kilobytes
_ELEMENTS = {"elem": 1, "Kelem": 10**3, "Melem": 10**6, "Gelem": 10**9}
_SPELLINGS = {
    "nsec": "ns",
    "nanosecond": "ns",
    "\u00b5s": "us",
    "\u03bcs": "us",
    "usec": "us",
    "microsecond": "us",
    "msec": "ms",
    "milli": "ms",
    "millisecond": "ms",
    "sec": "s",
    "second": "s",
    "min": "min",
    "minute": "min",
    "hr": "h",
    "hour": "h",
    "byte": "B",
    "kb": "kB",
    "kbyte": "kB",
    "kilobyte": "kB",
    "megabyte": "MB",
    "gigabyte": "GB",
    "percent": "%",
    "\u00d7": "x",
}
# Units that are recognised so that a change is noticed, and seldom converted.
_OTHER_UNITS = (
    r"[%xkKMGTmbd]|(?i:[kmgtpun]?(?:i?b|bits?|bps|flops?|hz|wh?|j|ops)|thousand|[mb]illion|days?)"
)


def parse(text: str) -> Quantity:
    """Read text that is one number, with or without a unit."""
    text = text.strip()
    numeral = next(find(text), None)
    if numeral is None or not re.fullmatch(rf"(?:{_DASH}?{_CURRENCY})?", text[: numeral.start]):
        raise NoScore(f"{quote(text)} is not a finite number")
    rest = text[numeral.end :].strip()
    if rest and (numeral.unit or not re.fullmatch(r"[^\W\d_]+(?:/[^\W\d_]+)?", rest)):
        raise NoScore(f"{quote(text)} is not one number with a unit")
    return read(numeral._replace(unit=numeral.unit or rest))


def compile_patterns() -> None:
    """Those that reading any number takes."""
    read(next(find("1")))


def find(line: str) -> Iterator[Numeral]:
    """Every run of digits in a line, each taken as far as a person would take it."""
    for match in re.finditer(_NUMERAL, line):
        unit = ""
        end = match.end()
        word = re.compile(_WORD_AFTER).match(line, end)
        if re.search("[:hm]", match[0]):
            unit = "s"
        elif word:
            name = "/".join(map(usual_spelling, word[2].split("/")))
            if not word[1] or is_unit(name):
                unit = name
                end = word.end()
        digits = match[0]
        if _is_loss(line, match.start(), end):
            digits = f"-{digits}"
        yield Numeral(match.start(), end, digits, unit)


def _is_loss(line: str, start: int, end: int) -> bool:
    """Whether something other than a sign right before the digits makes them negative."""
    lead = max(0, start - 12)
    before = line[lead:start]
    may_be_money = "$" in before or not before.isascii() or before.rstrip(" (")[-3:].isupper()
    if not may_be_money or line[start] in "-+\u2212":
        return False
    if re.compile(_MINUS_BEFORE).search(line, lead, start):
        return True
    if line.startswith(")", end):
        return bool(re.compile(_BRACKET_BEFORE).search(line, lead, start))
    is_money = re.compile(rf"{_CURRENCY}$").search(line, lead, start)
    return bool(is_money and re.match(r"-(?!\S)", line[end : end + 2]))


def dotted_thousands(digits: str) -> float | None:
    """What `1.250` is worth where a dot stands between thousands. None for any other form."""
    if not re.fullmatch(_DOTTED_THOUSANDS, digits):
        return None
    return float(digits.replace(".", ""))


def ambiguous_dot(digits: str) -> NoScore:
    return NoScore(
        f"{quote(digits)} is ambiguous: a dot may stand between its thousands. Print it without"
        " one, for example by running the check with LC_ALL=C, or with other than three decimals"
    )


def read(numeral: Numeral) -> Quantity:
    digits = numeral.digits
    if re.search("[:hm]", digits):
        value = _seconds(digits)
    else:
        value = _decimal(digits)
    if abs(value) > LARGEST:
        raise NoScore(f"{quote(digits)} is too large to be a score")
    return Quantity(value, numeral.unit)


def convert(quantity: Quantity, unit: str) -> float:
    """The quantity's value in another unit of the same kind. Rates such as MB/s convert too."""
    have, _, have_per = quantity.unit.partition("/")
    want, _, want_per = unit.partition("/")
    amount = _sizes(have, want)
    period = _sizes(want_per, have_per)
    if amount is None or period is None:
        wanted = "without a unit"
        if unit:
            wanted = f"in {unit}"
        raise NoScore(f"{show(*quantity)} cannot be compared with a number {wanted}")
    times = amount[0] * period[0]
    over = amount[1] * period[1]
    if times == over:
        return quantity.value
    # 15 digits drop the rounding error, which would make 1.1 s differ from 1100 ms.
    value = float(f"{quantity.value * (times / over):.15g}")
    if not math.isfinite(value):
        raise NoScore(f"{show(*quantity)} is too large to express in {unit}")
    return value


def show(value: float, unit: str = "") -> str:
    """A value to six significant digits, or to the last digit before the point if that is more."""
    if 1e5 <= abs(value) < 1e16:
        digits = f"{value:.0f}"
    else:
        digits = f"{value + 0.0:.6g}"  # adding zero turns -0 into 0
    if "e" in digits:
        digits = re.sub(r"e\+?(-?)0*", r"e\1", digits)
    if unit in ("", "%", "x"):
        return digits + unit
    return f"{digits} {unit}"


def is_time(unit: str) -> bool:
    return usual_spelling(unit) in _TIMES


def quote(text: str) -> str:
    """Someone else's text, short and safe enough to stand in a message."""
    text = text.strip()
    if len(text) > 120:
        text = f"{text[:50]} ... {text[-65:]}"
    return "`" + "".join(char if char.isprintable() else " " for char in text) + "`"


def _decimal(digits: str) -> float:
    plain = re.sub(r"\s", " ", digits).replace("\u2212", "-")
    if re.fullmatch(_PLAIN, plain):
        return float(re.sub("[,_' ]", "", plain))
    if "," in plain:
        raise NoScore(
            f"{quote(digits)} is ambiguous: the comma may be a decimal mark or stand between two"
            " numbers. Print a decimal point, for example by running the check with LC_ALL=C"
        )
    if dotted_thousands(plain):
        raise ambiguous_dot(digits)
    raise NoScore(f"{quote(digits)} is not a number")


def _seconds(digits: str) -> float:
    parts = [_decimal(part) for part in re.findall(r"[\d.,]+", digits)]
    if digits.endswith(("m", "min")):
        parts.append(0)
    if len(parts) == 2 and ":" in digits and "." not in digits:
        raise NoScore(f"{quote(digits)} is ambiguous: hours and minutes, or minutes and seconds")
    seconds = sum(part * size for part, size in zip(reversed(parts), (1, 60, 3600), strict=False))
    return float(f"{seconds:.15g}")


def usual_spelling(unit: str) -> str:
    """The one way in which we write a unit that people write in several, as `us` for `usec`."""
    word = unit.lower()
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    return _SPELLINGS.get(word.removesuffix("s"), unit)


def is_unit(word: str) -> bool:
    """Whether a word that stands apart from a number is its unit, and not a label or a path."""
    if any(part in _TIMES or part in _SIZES for part in word.split("/")):
        return True
    return re.fullmatch(_OTHER_UNITS, word) is not None


def _sizes(first: str, second: str) -> tuple[int, int] | None:
    first = usual_spelling(first)
    second = usual_spelling(second)
    if first == second:
        return 1, 1
    for table in _TIMES, _SIZES, _DISK_USAGE, _THOUSANDS, _BITS, _ELEMENTS:
        if first in table and second in table:
            return table[first], table[second]
    return None
