"""Whether a lower or a higher score is better, where the source of the score settles that."""

from collections.abc import Sequence

from hill_climb.core.behaviour import BaselineBehaviour
from hill_climb.core.card import Card, Direction
from hill_climb.core.errors import ClimbError
from hill_climb.core.numbers import quote
from hill_climb.core.text import listing

BETTER = {"min": "lower", "max": "higher"}


def inferred(card: Card, behaviours: Sequence[BaselineBehaviour]) -> Direction:
    """The direction for a card that names none. Raises ClimbError if only the user can know."""
    directions: set[Direction] = set()
    for index, behaviour in enumerate(behaviours):
        direction = _natural(behaviour, card.pattern(index))
        if direction is None:
            raise ClimbError(
                f"This climb needs --direction: its score is {_described(behaviour)}, and only "
                f"you know whether lower (min) or higher (max) is better.{_if_it_failed(behaviour)}"
            )
        directions.add(direction)
    if len(directions) > 1:
        raise ClimbError(
            "The checks' scores are added up, but one should rise and another should fall. "
            "Climb on one, and hold the other with --guard or --limit."
        )
    return directions.pop()


def require_agreement(card: Card, behaviours: Sequence[BaselineBehaviour]) -> None:
    """Raise ClimbError if the card would have a tool's result get worse."""
    for behaviour in behaviours:
        if behaviour.direction and behaviour.direction != card.direction:
            raise ClimbError(
                f"--direction {card.direction} would keep the steps that make things worse: the "
                f"score is {_described(behaviour)}, for which {BETTER[behaviour.direction]} is "
                f"better. Use --direction {behaviour.direction}, or pick another with --metric."
            )


def _natural(behaviour: BaselineBehaviour, pattern: str | None) -> Direction | None:
    if behaviour.readers or behaviour.linters:
        return behaviour.direction
    if behaviour.source == "line" or (behaviour.source == "pattern" and pattern):
        return None
    return "min"  # failing tests, a linter's summary, or what a meter measures


def _if_it_failed(behaviour: BaselineBehaviour) -> str:
    """A check that crashed ends with a line that was never meant as a score."""
    if not any(behaviour.statuses[-1:]):
        return ""
    return f" The check also exited with status {behaviour.statuses[-1]}: see that it runs through."


def _described(behaviour: BaselineBehaviour) -> str:
    if behaviour.columns:
        return f"the benchmarks' `{listing(behaviour.columns)}`"
    if behaviour.counts_findings:
        return f"the findings of {listing(behaviour.linters)}"
    if behaviour.shape:
        return f"the number in {quote(behaviour.shape.example)}"
    if behaviour.readers:
        return f"the result of {listing(behaviour.readers)}"
    return "a number that the check prints"
