"""Whether a file may set a random seed. Every step asks this, so it is cheap."""

# One of these is a part of every name that `seed_edits` knows.
_CLUES = b"""
    seed rand rng mt19937 newsource mersenne mulberry xorshift xoshiro splitmix sfc32 pcg lcg
""".split()


def may_hold_seeds(source: bytes) -> bool:
    lower = source.lower()
    return any(clue in lower for clue in _CLUES)
