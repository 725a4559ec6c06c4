"""Runs that follow the workflow files."""

import pytest

CI = """
name: CI
on: [push, pull_request, merge_group]
jobs:
  lint: {runs-on: ubuntu-latest}
  test:
    needs: lint
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    continue-on-error: ${{ matrix.preview }}
    strategy:
      matrix:
        gpu: [a100, h100, t4]
        exclude: [{gpu: t4}]
        include: [{gpu: b200, preview: true}]
  all-green:
    if: always()
    needs: [lint, test]
"""
LEGS = ["test (a100)", "test (h100)", "test (b200, true)"]
CALLER = """
on: push
jobs:
  lint: {}
  gpu:
    needs: lint
    uses: ./.github/workflows/gpu.yml
    with: {cuda: "13"}
  report: {needs: gpu}
"""
CALLED = """
on: {workflow_call: {inputs: {cuda: {}, arch: {default: sm90}}}}
jobs:
  build: {name: "build ${{ inputs.cuda }} ${{ inputs.arch }}"}
  test: {needs: build}
"""


def add(repo, **workflows):
    repo.push("main", {f".github/workflows/{name}.yml": text for name, text in workflows.items()})


def results(run):
    return {name: job.conclusion for name, job in run.jobs.items()}


@pytest.mark.parametrize(
    ("filters", "path", "starts"),
    [
        ("{}", "a.py", True),
        ("{branches: ['release/**']}", "a.py", False),
        ("{branches-ignore: ['ma*']}", "a.py", False),
        ("{types: [labeled]}", "a.py", False),
        ("{paths: ['*.py']}", "lib/b.py", False),
        ("{paths: ['**.py']}", "lib/b.py", True),
        ("{paths: ['**/a.py']}", "a.py", True),
        ("{paths: ['lib/**', '!lib/*.md']}", "lib/b.md", False),
        ("{paths: ['lib/**', '!lib/*.md', lib/b.md]}", "lib/b.md", True),
        ("{paths: ['*.jsx?']}", "a.js", True),
        ("{paths-ignore: ['docs/**']}", "docs/a/b.md", False),
        ("{paths-ignore: ['docs/**']}", "a.py", True),
    ],
)
def test_filters(repo, filters, path, starts):
    add(repo, ci=f"on: {{pull_request: {filters}}}\njobs: {{unit: {{}}}}")
    assert len(repo.open_pull({path: "new"}).trigger()) == starts


def test_each_event_starts_its_own_workflows(repo):
    events = {
        "pulls": "pull_request",
        "labels": "pull_request_target",
        "queue": "{merge_group: {branches: [main]}}",
        "nightly": "{schedule: [{cron: 0 0 * * *}]}",
        "trunk": "{push: {branches: [main]}}",
        "release": "{push: {tags: ['v*']}}",
        "off": "push",
    }
    add(repo, **{n: f"name: {n}\non: {on}\njobs: {{a: {{}}}}" for n, on in events.items()})
    repo.disable_workflow("off")
    pull = repo.open_pull({"c.py": "c"}, fork=False)
    started = [
        pull.trigger(),
        pull.enqueue().trigger(),
        repo.trigger("schedule"),
        repo.trigger("push"),
        repo.trigger("push", pull.branch),
    ]
    names = [[run.name for run in runs] for runs in started]
    assert names == [["pulls", "labels"], ["queue"], ["nightly"], ["trunk"], []]


def test_a_job_waits_for_its_needs_and_a_rerun_reaches_what_was_skipped(repo):
    add(repo, ci=CI)
    (run,) = repo.open_pull().trigger()
    assert run.running == ["lint"]
    run.finish("lint", "failure")
    assert results(run) == {"lint": "failure", "test": "skipped", "all-green": None}
    run.finish("all-green", "failure")
    run.rerun().finish("lint")
    assert list(run.jobs) == ["lint", *LEGS]
    assert run.jobs[LEGS[1]].labels == ["self-hosted", "h100"]


def test_a_matrix_fails_fast_unless_the_leg_may_fail(github, repo):
    add(repo, ci=CI)
    (run,) = repo.trigger("push")
    run.finish("lint")
    run.finish(LEGS[2], "failure")
    assert run.running == LEGS[:2]
    run.finish(LEGS[0], "failure")
    assert (run.jobs[LEGS[1]].conclusion, run.running) == ("cancelled", ["all-green"])
    run.finish("all-green", "failure")
    run.rerun(LEGS[:2])
    for name in [*LEGS[:2], "all-green"]:
        run.finish(name)
    assert (run.conclusion, run.jobs[LEGS[2]].conclusion) == ("success", "failure")


def test_a_reusable_workflow_is_expanded_only_when_it_runs(repo):
    add(repo, ci=CALLER, gpu=CALLED)
    (run,) = repo.trigger("push")
    run.finish("lint", "failure")
    assert results(run) == {"lint": "failure", "gpu": "skipped", "report": "skipped"}
    run.rerun()
    for name in ["lint", "gpu / build 13 sm90", "gpu / test", "report"]:
        assert run.running == [name]
        run.finish(name)
    assert (run.conclusion, len(run.jobs)) == ("success", 4)


def test_a_triggered_run_can_wait_for_approval_and_be_cancelled(repo):
    add(repo, ci=CI)
    (run,) = repo.open_pull().trigger(approval=True)
    assert (run.jobs, run.approve().running) == ({}, ["lint"])
    run.cancel()
    assert run.conclusion == "cancelled"
