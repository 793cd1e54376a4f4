"""What a run does in the stand-in folders stays there, and nothing of the user's goes with them."""

import os
from pathlib import Path

import pytest

from hill_climb.scoring import mirror as mirrors
from hill_climb.scoring.mirror import Mirror


@pytest.fixture
def site(home):
    (home / "site").mkdir()
    for name, size in (("ready", 0), ("large", 90), ("small", 20), ("tiny", 10)):
        (home / "site" / name).write_text("x" * size)
    return home / "site"


@pytest.fixture
def mirror(site, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(mirrors, "MAX_COPIED_BYTES", 100)
    (tmp_path / "holder").mkdir()
    made = Mirror(str(tmp_path / "holder"), [], [f"{site}/ready"], [str(site)])
    made.build(is_whole=False)
    return made


def test_only_the_largest_files_are_links(mirror, site):
    inside = Path(f"{mirror.folder}{site}")
    kinds = {file.name: file.is_symlink() for file in inside.iterdir()}
    assert kinds == {"large": True, "small": False, "tiny": False}


def test_a_read_only_folder_reaches_no_later_run_and_is_not_left_behind(mirror, site, tmp_path):
    for clear in (lambda: mirror.build(is_whole=False), mirror.remove):
        cache = Path(f"{mirror.folder}{site}/cache")
        cache.mkdir()
        (cache / "answer").touch()
        cache.chmod(0o500)
        cache.parent.chmod(0)
        clear()
        assert not cache.exists()
    assert list(tmp_path.iterdir()) == []
    assert sorted(os.listdir(site)) == ["large", "ready", "small", "tiny"]


def test_a_file_that_was_moved_in_is_kept_and_replaces_none(mirror, site, tmp_path):
    for name in ("free", "small"):
        (tmp_path / name).write_text("moved")
        os.utime(tmp_path / name, (1, 1))
        os.rename(tmp_path / name, f"{mirror.folder}{site}/{name}")
    os.rename(f"{mirror.folder}{site}/tiny", f"{mirror.folder}{site}/renamed-copy")
    mirror.remove()
    assert sorted(os.listdir(site)) == ["free", "large", "ready", "small", "tiny"]
    assert (site / "small").read_text() == "x" * 20
    [left] = tmp_path.iterdir()
    assert Path(f"{left}{site}/small").read_text() == "moved"
