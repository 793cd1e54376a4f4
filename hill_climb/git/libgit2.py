"""pygit2's two compiled modules, without the Python package around them.

Objects and refs need nothing else. The package would add half a step's time to each command, and
it fails to load on a machine that has no certificates. A later `import pygit2` works as ever.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

__all__ = ["pygit2", "switched"]

_CERTIFICATES = "SSL_CERT_FILE"


class _PlainIntegers(ModuleType):
    """In place of `pygit2.enums`, in whose types pygit2 wraps a mode or a kind of object."""

    def __getattr__(self, name: str) -> type[int]:
        if name.startswith("_"):
            raise AttributeError(name)
        return int


@cache
def _compiled(name: str) -> Any:
    package = PathFinder.find_spec("pygit2")
    if "pygit2" in sys.modules or not package:
        return import_module(name)
    spec = PathFinder.find_spec(name, package.submodule_search_locations)
    assert spec and spec.loader
    module = spec.loader.create_module(spec)
    assert module
    spec.loader.exec_module(module)
    sys.modules.pop(name, None)  # so that a later import binds it to its package
    return module


@contextmanager
def _without_certificates() -> Iterator[None]:
    """libgit2 parses this file as it starts. Only the C library's environment is changed."""
    os.putenv(_CERTIFICATES, os.devnull)
    try:
        yield
    finally:
        if _CERTIFICATES in os.environ:
            os.putenv(_CERTIFICATES, os.environ[_CERTIFICATES])
        else:
            os.unsetenv(_CERTIFICATES)


def _load() -> Any:
    with _without_certificates():
        core = _compiled("pygit2._pygit2")
    if "pygit2" not in sys.modules:
        stand_ins = {name: _PlainIntegers(name) for name in ("pygit2", "pygit2.enums")}
        sys.modules.update(stand_ins)
        try:
            core._cache_enums()
        finally:
            for name in stand_ins:
                del sys.modules[name]
    return core


if TYPE_CHECKING:
    from pygit2 import _pygit2 as pygit2
else:
    pygit2 = _load()


@contextmanager
def switched(
    option: Literal["ENABLE_FSYNC_GITDIR", "SET_OWNER_VALIDATION"], to: bool
) -> Iterator[None]:
    """Turn one of libgit2's options on or off, and afterwards back."""
    bindings = _compiled("pygit2._libgit2")
    number = getattr(bindings.lib, f"GIT_OPT_{option}")
    bindings.lib.git_libgit2_opts(number, bindings.ffi.cast("int", to))
    try:
        yield
    finally:
        bindings.lib.git_libgit2_opts(number, bindings.ffi.cast("int", not to))
