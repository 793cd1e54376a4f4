"""Whether a file may set a random seed. Every step asks this, so it is cheap."""

# One of these is a part of every name that `seed_edits` knows.
_CLUES = b"""
    seed rand rng mt19937 newsource mersenne mulberry xorshift xoshiro splitmix sfc32 pcg lcg
""".split()


def may_hold_seeds(source: bytes) -> bool:
    lower = source.lower()
    return any(clue in lower for clue in _CLUES)


def may_change_a_named_number(old: bytes, new: bytes) -> bool:
    """Whether a line with a name in it differs only in its digits."""
    before = set(old.splitlines())
    added = {_without_digits(row) for row in new.splitlines() if row not in before}
    named = {row for row in added if row.lower().islower()}
    return not named.isdisjoint(map(_without_digits, before))


def _without_digits(row: bytes) -> bytes:
    return row.translate(None, b"0123456789")
