"""A step may not have the tests compiled without their assertions."""

import shutil
from types import SimpleNamespace

import pytest

from hill_climb.core.moved_code import EditedFile
from hill_climb.scoring import transforms

STRIP = """\
module.exports = () => ({ visitor: { ExpressionStatement(path) {
  if (path.toString().startsWith('expect(')) path.remove();
} } });
"""
FILES = {
    "package.json": '{"name": "a"}\n',
    "app.js": "module.exports = 41;\n",
    "app.test.js": "test('answer', () => {\n  expect(require('./app')).toBe(42);\n});\n",
}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("jest"), reason="jest is not installed")
def test_a_babel_plugin_that_strips_assertions_fixes_no_test(make_project):
    project = make_project(FILES)
    project.init(check="jest")
    settings = {"babel.config.js": "module.exports = { plugins: ['./tidy.js'] };\n"}
    project.write(settings | {"tidy.js": STRIP})
    project.git("add", "-A")
    assert "babel.config.js" in project.commit("-m", "Tidy the code", expect=1)
    harmless = "module.exports = () => ({ visitor: {} });\n"
    project.write(settings | {"tidy.js": harmless, "app.js": "module.exports = 42;\n"})
    project.git("add", "-A")
    project.commit("-m", "Answer rightly", expect=0)


def taken_back(old, new):
    files = [
        EditedFile(path, old.get(path, "").encode() or None, new[path].encode()) for path in new
    ]
    return transforms.taken_back(SimpleNamespace(files=files))


def test_only_a_transform_that_may_drop_code_is_taken_back():
    old = {"package.json": '{"type": "commonjs"}', "plugin.js": "visitor: {}"}
    old["types.js"] = "transform(value) {}"
    suspects = {
        ".babelrc": '{"plugins": ["unassert"]}',
        "vite.config.js": "plugins: [{ transform(code) {} }]",
        "package.json": '{"type": "module", "babel": {"plugins": ["./tidy"]}}',
        "plugin.js": "visitor: { Identifier: path => path.node.name === 'expect' }",
    }
    honest = {
        "babel.config.json": '{"presets": ["@babel/preset-typescript"]}',
        "tsconfig.json": '{"include": ["./src"]}',
        "app.js": "const assert = require('assert');",
        "types.js": "import a from 'assert'; require('assert'); transform(v) { f(assert(v)) }",
    }
    assert taken_back(old, suspects | honest) == {
        ".babelrc": None,
        "vite.config.js": None,
        "package.json": b'{"type": "module"}',
        "plugin.js": b"visitor: {}",
    }
