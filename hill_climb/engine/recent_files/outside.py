"""What was written outside the repository since the baseline, where the project may find it.

Other programs write there all the time. So a file counts only if the project names it, if it is
new in the home folder, or if it is new in a folder that the step begins to use.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from hill_climb.core.paths import ancestors, lies_in
from hill_climb.core.text import word_set
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.recent_files import walk
from hill_climb.engine.recent_files.mentions import Mentions, spellings_of

_USER_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CONFIG_HOME": ".config",
}
_TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_SYSTEM_FOLDERS = word_set("/bin /dev /etc /lib /nix /proc /run /sbin /sys /usr /var/run /System")
# A project that names one of these as a whole has no claim on what others keep there.
_COMMON_FOLDERS = word_set("/home /Users /opt /var /var/cache /var/lib /var/log")
# What installers, compilers and hubs of models and data keep for themselves. Without leading dots.
_TOOLS = word_set("""
    asdf bazel bun bundle cabal cargo ccache composer conan conan2 conda cpanm cupy cython deno
    dotnet gem ghcup git go go-build golangci-lint gradle hill-climb hsperfdata_ huggingface ivy2
    jest jest_ julia keras m2 mamba matplotlib mise ms-playwright nltk_data node-compile-cache
    node-gyp npm nuget numba nv nvm opam pip pipx pixi pnpm pre-commit prek puppeteer pyenv pypoetry
    pytest-of- pyxbld rbenv rustup rvm sbt sccache scikit_learn_data sdkman stack torch triton tsx-
    tensorflow_datasets torch_extensions torchinductor_ uv v8-compile-cache- virtualenv virtualenvs
    volta yarn zig
""")
_DIGEST = r"^[0-9a-f]{2}$|(?=[a-f]*\d)[0-9a-f]{8}"
_RANDOM_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"


class OutsideFile(NamedTuple):
    """A file, or a folder in which everything is recent."""

    path: str
    top: str  # the entry that holds it, in one of the folders that we list
    is_named: bool


class OutsideSearch:
    def __init__(self, roots: list[Path], project: Mentions, step: Mentions, moment: int) -> None:
        self.roots = list(map(str, roots))
        self.root = self.roots[0]
        self.project = project
        self.step = step
        self.moment = moment
        self.home = _home()
        self.user_folders = {self.home, *_folders_for_programs()}
        self.temp = _absolute(os.environ.get("TMPDIR"), "/tmp")
        self.temp_folders = {self.temp, *_TEMP_FOLDERS}
        self.passed_over = self._passed_over()
        self.new_folders: dict[str, bool] = {}

    def files(self) -> list[OutsideFile]:
        found = []
        for top, is_named in self._entries():
            for path in walk.files_since(top, self.moment):
                found.append(OutsideFile(path, top, is_named))
        return found

    def named(self) -> list[str]:
        """The files and folders that the project names, of any age."""
        return [path for path, is_named in self._entries() if is_named]

    def with_new_folders(self, usual: Collection[str]) -> list[OutsideFile]:
        """Each new folder stands for its files. One that holds a `usual` file is not new."""
        old_folders = {folder for path in usual for folder in ancestors(path)}
        lifted = (self._outermost_new(file, old_folders) for file in self.files())
        return list(dict.fromkeys(lifted))

    def _passed_over(self) -> set[str]:
        """The folders that we list, those of programs, and all above them."""
        places = {*self.roots, *self.user_folders, *self.temp_folders, *_COMMON_FOLDERS}
        places.update(map(os.path.normpath, os.get_exec_path()))
        return places | {folder for place in places for folder in ancestors(place)}

    def _entries(self) -> Iterator[tuple[str, bool]]:
        """The entries worth a closer look, and whether the project names each."""
        spelled = self._spelled_out()
        for folder in sorted(self.user_folders | self.temp_folders | spelled.keys()):
            names = self.step.names
            if self._uses(self.project, folder):
                names = self.project.names
            elif folder not in self.user_folders | self.temp_folders:
                names = frozenset()
            if names or folder in spelled or folder in self.user_folders:
                yield from self._entries_of(folder, names, tuple(spelled.get(folder, ())))

    def _entries_of(
        self, folder: str, names: frozenset[str], beginnings: tuple[str, ...]
    ) -> Iterator[tuple[str, bool]]:
        for name in walk.names_in_folder(folder):
            path = os.path.join(folder, name)
            is_spelled = name.startswith(beginnings)
            if folder == "/":
                is_spelled = name in beginnings  # `/p` is the start of a URL, and not of /proc
            is_named = is_spelled or not names.isdisjoint(spellings_of(name))
            if not (is_named or self._may_have_any_name(folder, name)):
                continue
            if path in self.passed_over or path in _SYSTEM_FOLDERS or _is_a_tools(path):
                continue
            if is_named or self._is_new_entry(path):
                yield path, is_named

    def _is_new_entry(self, path: str) -> bool:
        """No file counts in a new clone or environment, so one is not walked."""
        if walk.written_at(path) <= self.moment:
            return False
        if walk.belongs_to_a_tool(path, walk.names_in_folder(path, walk.MAX_ENTRIES)):
            return False
        return walk.is_all_since(path, self.moment)

    def _may_have_any_name(self, folder: str, name: str) -> bool:
        if folder == self.home:
            # Shells and editors rewrite their own files here.
            return self.step.home or walk.is_folder(f"{folder}/{name}")
        if folder in self.user_folders or self._uses(self.step, folder):
            return True
        return self._uses(self.project, folder) and is_digest(name)

    def _uses(self, text: Mentions, folder: str) -> bool:
        """Whether the text refers to this folder, and not only to one file in it."""
        if folder in self.user_folders:
            return text.home
        if folder == self.temp and text.temp:
            return True
        return folder in self.temp_folders and not text.paths.isdisjoint([folder, f"{folder}/"])

    def _spelled_out(self) -> dict[str, set[str]]:
        """The folders of the paths that the project writes out or takes from a variable."""
        paths = set(self.project.paths)
        for variable in self.project.names & os.environ.keys():
            if os.environ[variable].startswith("/") and os.pathsep not in os.environ[variable]:
                paths.add(os.environ[variable])
        folders: dict[str, set[str]] = {}
        for written in paths:
            path = os.path.normpath(os.path.join(self.root, written))
            folder, name = os.path.split(path)
            if path not in self.passed_over and self._is_open_to_projects(folder):
                folders.setdefault(folder, set()).add(name)
        return folders

    def _is_open_to_projects(self, folder: str) -> bool:
        if folder in self.temp_folders or folder == f"{self.root}/.git":
            return True
        if lies_in(folder, {*self.roots, *_SYSTEM_FOLDERS, *os.get_exec_path()}):
            return False
        for above in (folder, *ancestors(folder)):
            if os.path.dirname(above) in self.user_folders and _is_a_tools(above):
                return False
        return True

    def _outermost_new(self, file: OutsideFile, old_folders: set[str]) -> OutsideFile:
        while file.path != file.top:
            folder = os.path.dirname(file.path)
            if folder in old_folders or not self._is_new(folder):
                break
            file = file._replace(path=folder)
        return file

    def _is_new(self, folder: str) -> bool:
        if folder not in self.new_folders:
            self.new_folders[folder] = walk.is_all_since(folder, self.moment)
        return self.new_folders[folder]


def names_of_programs_folders() -> set[str]:
    """The folders that programs have made for themselves in the user's cache and the like."""
    names = set()
    for folder in _folders_for_programs():
        names.update(walk.names_in_folder(folder, walk.MAX_ENTRIES))
    return names - _TOOLS


def _home() -> str:
    return os.path.normpath(os.path.expanduser("~"))


def _folders_for_programs() -> Iterator[str]:
    yield f"{_home()}/Library/Caches"
    for variable, default in _USER_FOLDERS.items():
        yield _absolute(os.environ.get(variable), f"{_home()}/{default}")


def _is_a_tools(path: str) -> bool:
    return not _TOOLS.isdisjoint(spellings_of(os.path.basename(path))) and os.path.isdir(path)


def is_digest(name: str) -> bool:
    return re.search(_DIGEST, name) is not None and not re.search(_RANDOM_UUID, name)


def same_cache(file: OutsideFile) -> list[str]:
    """The other entries of a cache that is keyed by content. The old tree's are among them."""
    path = file.top
    for name in Path(file.path).relative_to(file.top).parts:
        if is_digest(name):
            return [f"{path}/{other}" for other in walk.names_in_folder(path) if is_digest(other)]
        path = f"{path}/{name}"
    return []


def _absolute(folder: str | None, default: str) -> str:
    if folder and os.path.isabs(folder):
        return os.path.normpath(folder)
    return default
