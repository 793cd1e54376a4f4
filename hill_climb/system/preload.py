"""Import modules that will soon be needed, while a program keeps us waiting anyway."""

from collections.abc import Callable
from importlib import import_module

_queued: list[str] = []


def queue(*modules: str) -> None:
    """Only a hint: whoever needs one of them still imports it."""
    _queued.extend(modules)


def until(is_over: Callable[[], bool]) -> None:
    while _queued and not is_over():
        import_module(_queued.pop(0))
