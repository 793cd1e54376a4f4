"""Import modules that will soon be needed, in the time that we would spend waiting for git."""

import subprocess
from importlib import import_module

_queued: list[str] = []


def queue(*modules: str) -> None:
    """Only a hint: whoever needs one of them still imports it."""
    _queued.extend(modules)


def while_running(process: "subprocess.Popen[bytes]") -> None:
    while _queued and process.poll() is None:
        import_module(_queued.pop(0))
