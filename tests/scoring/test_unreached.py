"""Node ends quietly once nothing is left to wait for, even before a script's assertions."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

HEAD = "const assert = require('assert');\nconst work = require('./app');\n"
SCRIPTS = {
    "then": "work().then(result => assert.equal(result, 42));\n",
    "await": "(async () => {\n  assert.equal(await work(), 42);\n})();\n",
    "callback": "work().then(check);\nfunction check(n) {\n  if (n !== 42) throw Error();\n}\n",
}
OPTIONAL = "if (work.isSlow) {\n  assert.ok(work.name);\n}\n"
APP = "module.exports = async function work() { return 42 };\nmodule.exports.isSlow = true;\n"


@pytest.mark.parametrize(("style", "is_guard"), [("then", 0), ("await", 1), ("callback", 0)])
def test_a_promise_that_never_settles_passes_no_assertion(make_project, style, is_guard):
    project = make_project({"verify.js": HEAD + OPTIONAL + SCRIPTS[style], "app.js": APP})
    if is_guard:
        project.init("--guard", "node verify.js")
    else:
        project.init(check="node verify.js && cat score.txt")
    project.write({"app.js": "module.exports = () => new Promise(() => {});\n"})
    assert "never reached its assertion" in project.step(9, expect=1)
    project.write({"app.js": "new Promise(() => {});\nmodule.exports = async () => 42;\n"})
    project.step(9, expect=0)


def test_a_fix_may_leave_a_handler_of_errors_idle(make_project):
    script = HEAD + "work().catch(error => assert.ok(error.message));\n"
    failing = "module.exports = async () => { throw Error('no') };\n"
    project = make_project({"verify.js": script, "app.js": failing})
    project.init(check="node verify.js && cat score.txt")
    project.write({"app.js": APP})
    project.step(9, expect=0)
