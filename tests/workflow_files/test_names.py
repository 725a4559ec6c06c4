"""From a name in GitHub's API to the job that was declared."""

import pytest

from drci.workflow_files import Work
from tests.workflow_files.written import file_of, ids, read

RUN = {"steps": [{"run": "pytest"}]}
LABEL = {"steps": [{"uses": "actions/labeler@v5"}]}


def job(matrix=None, **settings):
    return {**RUN, **settings, **({"strategy": {"matrix": matrix}} if matrix else {})}


def workflow(**jobs):
    return read(file_of(jobs))


def calls(file, **settings):
    return {"uses": f"./.github/workflows/{file}.yml", **settings}


def test_a_name_replaces_the_key():
    ci = workflow(a=job(name="Lint / Python"), b=job())
    assert [ids(ci, name) for name in ("Lint / Python", "b")] == [["a"], ["b"]]
    assert [ids(ci, name) for name in ("a", "Lint", "b (1)", "b / c", "")] == [[]] * 5


def test_legs_have_a_suffix_unless_they_are_skipped():
    ci = workflow(test=job({"python": [3.12]}), gpu=job(name="test (gpu)"))
    for name in ("test (3.12)", "test (3.99)", "test"):
        assert ids(ci, name) == ["test"]
    assert ids(ci, "test (gpu)") == ["gpu"]


def test_a_known_value_beats_a_wildcard_which_beats_a_bare_expression():
    ci = workflow(
        known=job({"os": [{"id": "linux"}]}, name="on ${{ matrix.os.id }}"),
        loose=job(name="on ${{ inputs.os }}"),
        bare=job(name="${{ inputs.name }}"),
    )
    assert ids(ci, "on linux") == ["known"]
    assert ids(ci, "on ${{ matrix.os.id }}") == ["known"]
    assert ids(ci, "on mac") == ["known", "loose"]
    assert ids(ci, "other") == ["bare"]


def test_a_name_that_fits_anything_gives_no_role():
    ci = workflow(a={**LABEL, "name": "${{ github.head_ref && 'Label' || 'Tidy' }}"})
    assert ci.jobs_named("Tidy")[0].work is Work.CHORE
    assert ci.jobs_named("new tests")[0].work is Work.TESTS


def test_long_names_are_cut_in_each_part():
    long = "x" * 120
    inner = file_of({"a": job({"v": [long]}), "b": job(name="b ${{ inputs.v }} end")})
    ci = read(file_of({"call": calls("inner", name=long)}), inner=inner)
    assert ids(ci, f"{long[:97]}... / a ({long[:94]}...") == ["call/a"]
    assert ids(ci, f"{long[:97]}... / b {long[:95]}...") == ["call/b"]
    assert ids(ci, "xxx...") == []


def test_legs_that_share_a_cut_name_may_fail_only_if_all_may():
    matrix = {"v": ["x" * 120], "soft": [True, False]}
    ci = workflow(a=job(matrix, **{"continue-on-error": "${{ matrix.soft }}"}))
    assert not ci.jobs_named(f"a ({'x' * 94}...")[0].may_fail


def test_include_and_exclude():
    ci = read("""
        on: push
        jobs:
          t:
            continue-on-error: ${{ matrix.soft }}
            strategy:
              matrix:
                os: [linux, mac]
                py: [3.10, '3.14']
                exclude: [{os: mac, py: '3.14'}]
                include:
                  - {py: '3.14', soft: true}
                  - {soft: true, py: pypy, os: linux}
    """)
    legs = ["linux, 3.1", "linux, 3.14", "mac, 3.14", "pypy, linux, true", "new"]
    may_fail = [ci.jobs_named(f"t ({leg})")[0].may_fail for leg in legs]
    assert may_fail == [False, True, False, True, False]
    assert ci.has_job_that_may_fail and not ci.jobs[0].may_fail


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        (True, True),
        ("${{ true }}", True),
        ("${{ matrix.v == 'Nightly' }}", True),
        ("${{ matrix['v'] != 'stable' && !matrix.absent }}", True),
        ("${{ matrix.v == 'a || b' || startsWith(matrix.v, 'night') }}", True),
        ("${{ matrix.absent || false }}", False),
        ("${{ matrix.v == 'stable' }}", False),
        ("${{ matrix.v }}", False),
        ("${{ matrix.v == 'nightly' && github.event_name == 'push' }}", False),
        ("${{ !(matrix.v == 'stable' || true || false) }}", False),
        ("${{ inputs.soft }}", False),
        (False, False),
    ],
)
def test_continue_on_error(setting, expected):
    ci = workflow(t=job({"v": ["nightly"]}, **{"continue-on-error": setting}))
    assert ci.jobs_named("t (nightly)")[0].may_fail is expected
    assert ci.has_job_that_may_fail is expected


def test_a_value_that_is_an_expression_is_unknown():
    matrix = {"include": [{"v": "${{ vars.V }}"}]}
    ci = workflow(t=job(matrix, **{"continue-on-error": "${{ matrix.v != 'a' }}"}))
    assert not ci.jobs_named("t (a)")[0].may_fail


def test_a_leg_that_may_fail_does_not_speak_for_one_of_unknown_name():
    matrix = {"include": [{"v": "${{ vars.V }}", "soft": True}]}
    ci = workflow(
        t=job(matrix, name="t ${{ matrix.v }}", **{"continue-on-error": "${{ matrix.soft }}"})
    )
    assert not ci.jobs_named("t new")[0].may_fail


def test_a_step_that_may_fail_gives_no_role():
    ci = workflow(t={"steps": [{"run": "pytest", "continue-on-error": True}]})
    assert not ci.has_job_that_may_fail


def test_local_reusable_workflows_are_flattened():
    inner = file_of({"build": job(), "test": job(needs="build", **{"if": "b"})}, "workflow_call")
    jobs = {
        "lint": job(),
        "gpu": calls("inner", name="GPU", needs="lint", **{"if": "a"}),
        "last": job(needs="gpu"),
    }
    ci = read(file_of(jobs), inner=inner)
    (test,) = ci.jobs_named("GPU / test")
    assert (test.id, test.name, test.condition) == ("gpu/test", "GPU / test", "(a) && (b)")
    assert test.upstream == {"lint", "gpu/build"}
    assert ci.jobs_named("last")[0].upstream == {"lint", "gpu/build", "gpu/test"}
    assert ids(ci, "GPU") == ["gpu/build", "gpu/test"]
    assert ids(ci, "GPU / other") == []


@pytest.mark.parametrize("called", ["ci", "missing", "broken"])
def test_a_call_that_cannot_be_followed_tests(called):
    ci = read(file_of({"call": calls(called)}), broken="{")
    assert [job.work for job in ci.jobs_named("call / a / b")] == [Work.TESTS]
