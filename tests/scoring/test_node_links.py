"""A worktree's check may not run the main checkout's Node packages."""

from tests.project import Project

FILES = {
    ".gitignore": "node_modules\n.trees\n",
    "package.json": '{"workspaces": ["packages/*"]}',
    "packages/a/package.json": "{}",
    "packages/unused/package.json": "{}",
    "bench.js": "require('@app/a')\n",
    "score.txt": "10\n",
}


def link(project, name):
    place = project.root / "node_modules/@app" / name
    place.parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(f"../../packages/{name}")


def test_a_nested_worktree_needs_its_own_links(make_project):
    main = make_project(FILES)
    link(main, "a")
    link(main, "unused")
    main.git("worktree", "add", "-q", ".trees/side")
    side = Project(main.root / ".trees/side")
    check = "cat score.txt # as node would"
    assert "@app/a from another checkout" in side.init(check=check, expect=None)
    link(side, "a")
    side.init(check=check)
    assert "KEPT" in side.step(9)
