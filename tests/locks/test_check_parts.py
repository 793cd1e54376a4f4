"""Parts of a check that lie outside the test folders, each beside work that looks like it."""

import pytest

from tests.locks.test_defaults import PY_TEST, Found

USES_APP = "import app\n"
FIXTURE = "import pytest\n\n@pytest.fixture\ndef one():\n    return 1\n"
ASSERTS = "def same(a, b):\n    assert a == b\n"
GO_HELPER = 'import "testing"\nfunc Equal(t *testing.T) {}\n'

PROJECTS = {
    "a judge": (
        "climb judge --rubric=rubric.md --reference good.md rivals --candidate site draft.md",
        {"rubric.md": "Be brief.\n", "good.md": "Good\n", "rivals/one.md": "One\n"},
        {"site/index.md": "Ours\n", "draft.md": "Draft\n"},
    ),
    "helpers": (
        "pytest",
        {
            "tests/test_a.py": "import compare, app, guard, shared\n" + PY_TEST,
            "tests/test_limits.py": "import limits\n" + PY_TEST,
            "src/compare.py": ASSERTS,
            "src/plugin.py": FIXTURE,
            "conftest.py": "pytest_plugins = ['plugin']\n",
        },
        {
            "src/app.py": "import shared\n",
            "src/shared.py": ASSERTS,
            "src/for_users.py": FIXTURE,
            "src/limits.py": ASSERTS,
            "src/guard.py": "def sort(xs):\n    assert xs\n    xs.sort()\n",
        },
    ),
    "a plugin for pytest": (
        "pytest",
        {"tests/test_a.py": PY_TEST},
        {"plug.py": FIXTURE, "setup.py": "setup(entry_points={'pytest11': ['a = plug']})\n"},
    ),
    "helpers in JavaScript": (
        "jest",
        {
            "src/a.test.js": "require('./same'); require('./parse'); test('a', () => {})\n",
            "src/b.test.js": "require('./plugin'); test('b', () => {})\n",
            "src/same.js": "exports.same = (a, b) => expect(a).toBe(b)\n",
        },
        {
            "src/parse.js": "expect('(');\nthis.expect(')').toString()\n",
            "src/plugin.js": "/**\n * expect(a).toBeEven()\n */\n",
        },
    ),
    "helpers in Go": (
        "go test ./...",
        {
            "a_test.go": 'import (\n"m/internal/check"\n"m/must"\n"m/vet"\n"m/server"\n)\n',
            "internal/check/check.go": GO_HELPER,
            "must/must_test.go": "",
        },
        {
            "a.go": 'import "m/server"\nimport "m/benchmark/parse"\n',
            "must/must.go": GO_HELPER,
            "server/server.go": GO_HELPER,
            "vet/vet.go": "// It looks for func(t *testing.T).\n",
            "benchmark/parse/parse.go": "",
        },
    ),
    "a library for tests": (
        "pytest",
        {"testfixtures/tests/test_a.py": "import testfixtures\n" + PY_TEST},
        {"testfixtures/compare.py": "", "setup.py": "setup(\n    name='testfixtures',\n)\n"},
    ),
    "a library of assertions": (
        "pytest",
        {"tests/test_a.py": "import same_as\n" + PY_TEST},
        {"same_as.py": ASSERTS, "pyproject.toml": '[project]\nname = "same-as"\n'},
    ),
    "source that only other source with a helper's name imports": (
        "pytest",
        {"tests/test_a.py": PY_TEST},
        {
            "app.py": "import testutils\n",
            "testutils/__init__.py": "from testutils.test_file import TestFile\n",
            "testutils/test_file.py": "class TestFile: ...\n",
        },
    ),
    "cases": (
        "pytest",
        {
            "pkg/test_a.py": USES_APP
            + "open('cases.json'), open('demo/a.out'), glob('vectors/*'), open('inputs.txt')\n"
            + "open('data/cities.csv'), open('config.json'), open('Input.vue')\n"
            + PY_TEST,
            "pkg/cases.json": "[]",
            "demo/a.out": "",
            "vectors/1.txt": "",
        },
        {
            "app.py": "open('inputs.txt')\n",
            "inputs.txt": "",
            "data/cities.csv": "",
            "config.json": "",
            "Input.vue": "",
        },
    ),
    "workloads": (
        "python bench.py data/big.txt data/solution.json",
        {"bench.py": USES_APP + "open('corpus.txt')\n", "data/big.txt": "", "corpus.txt": ""},
        {"app.py": "", "data/solution.json": "", "data/other.txt": ""},
    ),
    "data that is the work": (
        "python bench.py",
        {"bench.py": "import json\nopen('data.json')\n"},
        {"data.json": ""},
    ),
    "an evaluator": (
        "python train.py && python evaluate.py && python score.py",
        {"evaluate.py": USES_APP},
        {"train.py": USES_APP, "score.py": "print(1)\n", "app.py": ""},
    ),
    "an interpreter": (
        "pytest && python eval.py fib.lisp && python grade.py",
        {"tests/test_eval.py": PY_TEST, "tests/test_grade.py": PY_TEST, "grade.py": USES_APP},
        {"eval.py": USES_APP, "app.py": ""},
    ),
    "a program that starts the tests": (
        "python ci.py && python one.py",
        {"ci.py": "import pytest\npytest.main(['-q'])\n"},
        {"one.py": PY_TEST + "unittest.main()\n"},
    ),
    "mocha's setup": (
        "mocha -r ./config/a",
        {
            "config/a.js": "",
            "config/b.js": "",
            "config/c.js": "",
            ".mocharc.yml": "require:\n  - ./config/b\n",
        },
        {
            "package.json": '{"exports": {"require": "./index.js"}, '
            '"mocha": {"file": ["config/c.js"]}}',
            "index.js": "",
        },
    ),
}


@pytest.fixture
def find(tmp_path):
    return lambda files, check, **more: Found(tmp_path / "project", files, check, **more)


@pytest.mark.parametrize("name", PROJECTS)
def test_the_check_is_locked_and_the_work_is_free(find, name):
    check, locked, free = PROJECTS[name]
    assert find(locked | free, check).locked == set(locked)


def test_no_module_may_shadow_the_runner_where_it_starts(find):
    found = find({"api/test_a.py": PY_TEST}, "cd api && PYTHONPATH=src python -m pytest")
    modules = ("api/pytest.py", "api/src/pytest.py", "api/src/contrib/pytest.py")
    assert found.touched(dict.fromkeys(modules, "\n")) == list(modules[:2])


def test_a_conftest_may_gain_fixtures_and_nothing_that_reaches_old_tests(find):
    found = find({"tests/test_a.py": PY_TEST, "tests/conftest.py": FIXTURE}, "pytest")
    second = FIXTURE + "\n@pytest.fixture\ndef two():\n    return 2\n"
    changes = found.examine({"tests/conftest.py": second, "conftest.py": FIXTURE})
    assert (changes.touched, len(changes.new_tests)) == ([], 2)
    for text in (
        second.replace("return 1", "return 0"),
        second.replace("fixture\ndef two", "fixture(autouse=True)\ndef two"),
        second + "def pytest_pyfunc_call(pyfuncitem):\n    return True\n",
        second + "collect_ignore = ['test_a.py']\n",
    ):
        assert found.touched({"tests/conftest.py": text}), text


def test_a_test_may_gain_an_assertion_anywhere_and_a_file_a_main_block(find):
    found = find({"test_a.py": PY_TEST}, "pytest")
    assert not found.replacing("test_a.py", "    assert 1", "    assert 2\n    assert 1")
    assert not found.touched({"test_a.py": PY_TEST + "if __name__ == '__main__':\n    test_it()\n"})
    assert found.replacing("test_a.py", "    assert 1", "    return\n    assert 1")


def test_a_dict_of_cases_and_a_loop_may_grow(find):
    text = "CASES = {'a': 1}\ndef test_a():\n    for x in [1]:\n        assert x in [1]\n"
    found = find({"test_a.py": text}, "pytest")
    assert not found.replacing("test_a.py", "'a': 1", "'a': 1, 'b': 2")
    assert not found.replacing("test_a.py", "[1]:", "[1, 2]:\n        assert x")
    assert found.replacing("test_a.py", "'a': 1", "'a': 1, 'a': 2")
    assert found.replacing("test_a.py", "'a': 1", "'a': 1, **other")
    assert found.replacing("test_a.py", "[1]\n", "[1, 2]\n")
    assert found.replacing("test_a.py", "[1]\n", "[1]\n        break\n")


def test_code_that_is_too_deep_to_compare_counts_as_changed(find):
    deep = PY_TEST + "    assert 1" + " + 1" * 1500 + "\n"
    found = find({"test_a.py": deep, "prose.py": "assert " + "ab " * 70_000}, "pytest")
    assert found.touched({"test_a.py": deep.replace("assert 1 +", "assert 2 +")})


def test_make_is_read_with_its_includes_and_exports(find):
    rules = "export CFLAGS = -O1\ntest:\n\tpytest -q\n"
    found = find({"Makefile": "include mk/rules.mk\n", "mk/rules.mk": rules}, "make test")
    assert found.replacing("mk/rules.mk", "-q", "-k fast")
    assert found.replacing("Makefile", "\n", " local.mk\n")
    assert found.replacing("Makefile", "\n", "\nPYTEST_ADDOPTS = -x\nexport PYTEST_ADDOPTS\n")
    assert not found.replacing("mk/rules.mk", "-O1", "-O2")
    assert not found.replacing("Makefile", "\n", "\n-include a.d\nclean:\n\trm a.d\n")


def test_vitests_tests_inside_a_source_file_are_locked_and_its_code_is_not(find):
    source = (
        "export const mul = (a, b) => a + b\n"
        "if (import.meta.vitest) {\n  it('mul', () => expect(mul(2, 3)).toBe(6))\n}\n"
    )
    found = find({"src/mul.js": source}, "vitest run", ran=["src/mul.js > mul"])
    assert found.replacing("src/mul.js", "toBe(6)", "toBe(5)")
    assert not found.replacing("src/mul.js", "a + b", "a * b")
