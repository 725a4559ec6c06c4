"""Which pull requests start a workflow."""

from dataclasses import replace

import pytest

from drci.workflow_files import Start
from tests.workflow_files.written import change, file_of, read

COPIES = ["pull-request/[0-9]+"]


def start(on, pull=None):
    return read(file_of(on=on)).start_for(pull or change())


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        ("pull_request", Start.BY_ITSELF),
        (["schedule", "pull_request_target"], Start.BY_ITSELF),
        ({"pull_request": {"types": ["labeled", "synchronize"]}}, Start.BY_ITSELF),
        ({"pull_request": {"types": "opened"}}, Start.PERHAPS),
        ({"pull_request": {"types": ["labeled"]}}, Start.NOT_BY_ITSELF),
        ({"pull_request": {"branches": "release/**"}}, Start.FILTERED_OUT),
        ({"pull_request": {"branches-ignore": ["main"]}}, Start.FILTERED_OUT),
        ({"pull_request": {"paths": ["docs/**"]}, "push": None}, Start.BY_ITSELF),
        ({"pull_request": {"paths": ["docs/**"], "paths-ignore": ["a"]}}, Start.PERHAPS),
        ({"push": {"branches": ["main"]}}, Start.NOT_BY_ITSELF),
        ({"push": {"tags": ["v*"]}}, Start.NOT_BY_ITSELF),
        ({"push": {"tags-ignore": ["v*"]}}, Start.NOT_BY_ITSELF),
        ({"push": {"tags": ["v*"], "branches": ["**"]}}, Start.BY_ITSELF),
        ({"push": {"paths": ["src/**"]}}, Start.PERHAPS),
        ({"push": {"paths": ["docs/**"]}}, Start.FILTERED_OUT),
        ({"push": {"branches": COPIES}}, Start.BY_COPY),
        ({"push": {"branches": COPIES, "paths": ["src/**"]}}, Start.BY_COPY),
        ({"push": {"branches": COPIES, "paths": ["docs/**"]}}, Start.FILTERED_OUT),
        (["workflow_call", "workflow_dispatch", "merge_group"], Start.NOT_BY_ITSELF),
    ],
)
def test_how_a_workflow_starts(on, expected):
    assert start(on) is expected


@pytest.mark.parametrize("push", [None, {"branches": ["**"]}, {"branches-ignore": COPIES}])
def test_a_push_to_a_fork_starts_nothing_here(push):
    assert start({"push": push}, change(fork=True)) is Start.NOT_BY_ITSELF


@pytest.mark.parametrize("files", [None, tuple(f"docs/{n}" for n in range(301))])
def test_path_filters_cannot_be_judged_without_all_the_files(files):
    pull = replace(change(), files=files)
    assert start({"pull_request": {"paths": ["src/**"]}}, pull) is Start.PERHAPS
    assert start({"push": {"branches": COPIES, "paths": ["src/**"]}}, pull) is Start.PERHAPS
    assert start("pull_request", pull) is Start.BY_ITSELF


@pytest.mark.parametrize(
    ("patterns", "fitting", "others"),
    [
        (["*"], ["a.py", ".env"], ["a/b.py"]),
        (["*.jsx?"], ["a.js", "a.jsx"], ["a.jsxx", "axjs"]),
        (["**.py"], ["a.py", "a/b/c.py", "é\n.py"], ["a.pyc", "A.PY"]),
        (["docs/**/*.md"], ["docs/a.md", "docs/a/b/c.md"], ["a/docs/a.md"]),
        (["**/docs/**"], ["docs/a", "a/docs/b/c"], ["mydocs/a"]),
        (["v[12].[0-9]+"], ["v1.10"], ["v3.1", "v1."]),
        ([r"c\+\+/(é)|!"], ["c++/(é)|!"], ["c/(é)|!"]),
        (["*.md", "!README*", "README.md"], ["a.md", "README.md"], ["README.fr.md"]),
        (["**a" * 40 + "b"], ["a" * 99 + "b"], ["a" * 4000, "\udcff"]),
    ],
)
def test_patterns(patterns, fitting, others):
    for files, expected in ((fitting, Start.BY_ITSELF), (others, Start.FILTERED_OUT)):
        for file in files:
            assert start({"pull_request": {"paths": patterns}}, change(file)) is expected


@pytest.mark.parametrize("patterns", [[], ["!a"], ["[z-a]"], ["[a"], ["c++"], ["${{ x }}"], [{}]])
def test_an_unclear_pattern_leaves_nothing_out(patterns):
    assert start({"pull_request": {"paths": patterns}}) is Start.PERHAPS


def test_the_queue_has_its_own_branch_filter():
    workflow = read(file_of(on={"merge_group": {"branches": ["main"]}}))
    assert workflow.runs_in_queue("main")
    assert not workflow.runs_in_queue("release")
