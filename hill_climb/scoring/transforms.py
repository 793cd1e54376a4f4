"""Find where a step has JavaScript tests compiled in a way that may drop their assertions."""

import json
import os
import re
from typing import Any

from hill_climb.core.moved_code import EditedFile
from hill_climb.scoring.edit import Edit

_SETTINGS = r"\.babelrc.*|babel\.config\..+|\.swcrc|vite\.config\..+|tsconfig.*\.json"
# A plugin of the project's own, one written in place, or one whose name says that it drops code.
_MAY_DROP_CODE = (
    r"""["'`]\.\.?/[\w./-]+|__dirname|\bvisitor\b|\btransform\s*[(:]"""
    r"|(?i:[\w-]*(?:assert|expect|strip(?!-types)|remove|discard|drop|pure)[\w-]*)"
)
_PLUGIN = r"\bvisitor\b|\btransform\s*[(:]|\bprocess\s*\(\w+, ?\w+"
# In a string or a pattern, and not where a module is imported or a function called.
_NAMES_ASSERTIONS = (
    r"""(?<!require\()(?<!import\()(?<!from )(?<!import )["'`/^|](?:\\b)?(?:expect|assert)\b"""
    r"|\((?:expect|assert)\|"
)


def taken_back(edit: Edit) -> dict[str, bytes | None]:
    """Each file that gains such a transform, as it was. None removes a new one.

    Other plugins stay, since the step's code may need them for its syntax.
    """
    found: dict[str, bytes | None] = {}
    for file in edit.files:
        name = os.path.basename(file.path)
        old = os.fsdecode(file.old or b"")
        new = os.fsdecode(file.new or b"")
        if name == "package.json":
            if restored := _with_old_babel(file):
                found[file.path] = restored
        elif re.fullmatch(_SETTINGS, name):
            if _is_about_plugins(name, new) and _gains(_MAY_DROP_CODE, old, new):
                found[file.path] = file.old
        elif file.old and _is_plugin(name, new) and _gains(_NAMES_ASSERTIONS, old, new):
            found[file.path] = file.old
    return found


def _is_about_plugins(name: str, text: str) -> bool:
    return "babel" in name or re.search(r"\b(?:plugins|pure)\b", text) is not None


def _is_plugin(name: str, text: str) -> bool:
    return name.endswith(("js", "ts")) and re.search(_PLUGIN, text) is not None


def _gains(pattern: str, old: str, new: str) -> bool:
    return not set(re.findall(pattern, new)) <= set(re.findall(pattern, old))


def _with_old_babel(file: EditedFile) -> bytes | None:
    """None unless the package's settings for Babel gain such a transform."""
    old = _package(file.old).get("babel", {})
    package = _package(file.new)
    if not _gains(_MAY_DROP_CODE, json.dumps(old), json.dumps(package.get("babel"))):
        return None
    del package["babel"]
    if old:
        package["babel"] = old
    return json.dumps(package).encode()


def _package(content: bytes | None) -> dict[str, Any]:
    try:
        package = json.loads(content or b"{}")
    except (ValueError, RecursionError):
        return {}
    if isinstance(package, dict):
        return package
    return {}
