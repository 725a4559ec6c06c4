"""No file raises or takes long."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drci.workflow_files import FOLDER, MAX_BYTES, read_workflows
from tests.workflow_files.written import PATH, change, file_of, ids, read, read_all

QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)
GOOD = "name: Café\non: push\njobs:\n  a:\n    steps:\n      - run: |\n          pytest\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(35))
BAD = {
    "empty": "",
    "no mapping": "- a",
    "no YAML": "{",
    "no trigger": "jobs: {a: {steps: []}}",
    "no jobs": "on: push",
    "two documents": f"{GOOD}---\n{GOOD}",
    "key twice": GOOD + "on: push",
    "unknown need": GOOD + "    needs: b",
    "circular need": GOOD + "    needs: a",
    "circular alias": GOOD + "x: &x [*x]",
    "alias bomb": GOOD + BOMB,
    "long aliases": GOOD + f"x: &x {'x' * 100_000}\ny: [{'*x, ' * 1000}]",
    "deep": GOOD + "x: " + "[" * 200_000,
    "huge": GOOD + "#" * MAX_BYTES,
    "many jobs": GOOD + "".join(f"  j{n}: {{needs: a}}\n" for n in range(2000)),
}


@pytest.fixture
def quickly():
    start = time.process_time()
    yield
    assert time.process_time() - start < 3


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_left_out(kind, quickly):
    assert list(read_all(ci=GOOD, bad=BAD[kind])) == [PATH]


def test_only_yaml_files_in_the_folder_are_workflows():
    paths = [f"{FOLDER}/a.yaml", f"{FOLDER}/a.md", f"{FOLDER}/old/a.yml", "a.yml"]
    assert list(read_workflows(dict.fromkeys(paths, GOOD.encode()))) == paths[:1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_the_same_however_they_were_saved(encoding):
    assert read_workflows({PATH: GOOD.replace("\n", "\r\n").encode(encoding)}) == read_all(ci=GOOD)


def test_anchors_are_followed():
    assert ids(read("on: push\njobs: {a: &job {name: same}, b: *job}"), "same") == ["a", "b"]


def test_a_huge_matrix_is_not_expanded(quickly):
    matrix = {f"axis{n}": list(range(20)) for n in range(20)}
    assert ids(read(file_of({"a": {"strategy": {"matrix": matrix}}})), "a (1, 2)") == ["a"]


def test_calls_that_multiply_are_refused(quickly):
    def calling(n):
        return {f"j{j}": {"uses": f"./{FOLDER}/w{n + 1}.yml"} for j in range(20)}

    files = {f"w{n}": file_of(calling(n)) for n in range(12)}
    assert f"{FOLDER}/w0.yml" not in read_all(**files)


def ask_everything(content, listed="a (x) / b"):
    for workflow in read_workflows({PATH: content}).values():
        workflow.start_for(change())
        workflow.runs_in_queue("main")
        workflow.jobs_named(listed)
        assert workflow.has_job_that_may_fail in (True, False)


@QUICK
@given(st.binary(max_size=20), st.integers(0, len(GOOD)))
def test_any_bytes(noise, at):
    ask_everything(noise)
    ask_everything(GOOD.encode()[:at] + noise + GOOD.encode()[at:])


SCRAPS = [
    *"ab1 \n'\"`\\()[]{}<>|&;#*?+!=$é",
    *("${{", "}}", "matrix.a", "==", "&&", "$(", "$((", "<<", "[[", "]]", ";;", " / "),
    *("case ", " in ", "esac", "if ", "function ", "echo ", "exit ", "needs.a.result"),
]
KEYS = ["a", "include", "exclude", "run", "uses", "if", "env", "branches", "paths", "types"]
texts = st.lists(st.sampled_from(SCRAPS), max_size=12).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@QUICK
@given(values, values, texts, texts)
def test_any_values(one, other, name, script):
    jobs = {
        "a": {"name": name, "strategy": {"matrix": one}, "continue-on-error": other, "steps": one},
        "b": {"needs": "a", "if": other, "env": one, "steps": [{"run": script}, other]},
    }
    on = {"push": one, "pull_request": {"paths": [script]}, "merge_group": {"branches": other}}
    ask_everything(json.dumps({"on": on, "jobs": jobs}).encode(), name)
