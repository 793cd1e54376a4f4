"""Load what will soon be needed, while a program keeps us waiting anyway."""

from collections.abc import Callable
from importlib import import_module

Load = str | Callable[[], object]  # a module's name, or a function that fills a cache
_queued: list[Load] = []


def queue(*loads: Load) -> None:
    """Only a hint: whoever needs one of them still loads it."""
    _queued.extend(loads)


def until(is_over: Callable[[], bool]) -> None:
    while _queued and not is_over():
        load = _queued.pop(0)
        if isinstance(load, str):
            import_module(load)
        else:
            load()
