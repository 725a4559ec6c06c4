"""A reported result is judged like any other, and counts once."""

import json

import pytest

from tests.adoption.reporting.job import check_out, git
from tests.bot.stories import (
    ORDER,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    commit,
    configure,
    open_pull,
    verdicts,
)
from tests.harness import summary


def test_a_reported_job_gets_a_verdict_with_proof_and_a_rerun_makes_it_green(job, repo, pr):
    job.send(repo.head(), None, "--branch", "main", "--url", "https://ci.example/1")
    job.run("--job", "gpu", "--status", "running", "--sha", pr.head)
    assert pr.check.conclusion is None
    assert job.send(pr.head, SHAPES).exit_code == 0
    assert verdicts(pr) == ["new"] and pr.check.conclusion == "failure"
    assert SHAPES_ERROR in summary(pr) and "https://ci.example/1" in summary(pr)
    job.send(pr.head[:10])
    assert verdicts(pr) == ["flaky"] and pr.check.conclusion == "success"


def test_a_result_is_the_bases_only_for_a_commit_on_that_branch(job, repo, pr):
    other = open_pull(repo)
    job.send(other.head, SHAPES, "--branch", "main")
    job.send(repo.head(), SHAPES)
    job.send(pr.head, SHAPES)
    assert verdicts(pr) == ["unknown"]
    assert [each.branch for each in job.stored(other.head)] == [None]
    job.send(repo.head(), SHAPES, "--branch", "main")
    assert verdicts(pr) == ["trunk"]


@pytest.mark.parametrize("logs", [(SHAPES, None), (None, SHAPES)])
def test_within_one_attempt_a_failure_stands(job, pr, logs):
    for log in logs:
        job.send(pr.head, log, "--attempt", "1")
    assert verdicts(pr) == ["unknown"]
    job.send(pr.head, None, "--attempt", "2")
    assert pr.check.conclusion == "success"


def test_two_failures_of_one_attempt_both_count(job, repo, pr):
    job.send(repo.head(), ORDER, "--branch", "main")
    for log in SHAPES, ORDER:
        job.send(pr.head, log, "--attempt", "1")
    assert verdicts(pr) == ["new", "trunk"]


def test_one_task_of_a_slurm_array_is_not_anothers_rerun(job, pr):
    for task, log in enumerate([SHAPES, None]):
        job.send(pr.head, log, SLURM_JOB_ID=70 + task, SLURM_ARRAY_TASK_ID=task)
    assert verdicts(pr) == ["unknown"] and "gpu (task 0)" in summary(pr)


@pytest.mark.parametrize(
    "files",
    [
        {"cut.xml": "<testsuite><testcase"},
        {"logs.tgz": "never opened"},
        {"more.log": "==== test session starts ====\ncollected 9 items\n\ntests/test_dist.py .."},
    ],
    ids=["broken", "left out", "unfinished"],
)
def test_the_base_excuses_nothing_that_was_not_seen(job, repo, pr, files):
    job.send(repo.head(), ORDER, "--branch", "main")
    job.send(pr.head, ORDER, files=files)
    assert "trunk" in verdicts(pr) and pr.check.conclusion != "success"


@pytest.mark.parametrize(
    ("own_link", "state", "is_green"),
    [
        ([], "success", False),
        ([], "failure", False),
        (["--url", "https://ci.example/7"], "success", True),
        (["--url", "https://ci.example/7"], "failure", False),
    ],
)
def test_a_later_status_is_a_rerun_only_at_another_link(
    job, drci, repo, pr, own_link, state, is_green
):
    job.send(repo.head(), ORDER, "--branch", "main")
    job.send(pr.head, SHAPES if state == "success" else ORDER, *own_link)
    drci.wait(hours=2)
    repo.status(pr.head, "gpu", state, "https://ci.example/8")
    drci.settle()
    assert (pr.check.conclusion == "success") == is_green


def test_jobs_that_share_a_builds_link_do_not_take_its_status(job, drci, repo, pr):
    job.send(repo.head(), ORDER, "--branch", "main")
    repo.status(pr.head, "whole-build", "failure", "https://ci.example/7")
    job.send(pr.head, None, "--url", "https://ci.example/7", name="lint")
    job.send(pr.head, ORDER, "--url", "https://ci.example/7")
    assert sorted(verdicts(pr)) == ["trunk", "unknown"] and "1 passed" in summary(pr)


def test_a_job_that_never_reports_its_end_is_given_up_on(job, drci, pr):
    job.run("--job", "gpu", "--status", "running", "--sha", pr.head)
    drci.wait(hours=25)
    drci.reconcile()
    assert pr.check.conclusion not in (None, "success")


@pytest.mark.parametrize("report_first", [True, False])
@pytest.mark.parametrize(
    ("log", "state", "expected"),
    [(SHAPES, "failure", "new"), (SHAPES, "success", "new"), (None, "failure", "unknown")],
    ids=["both failed", "only the report failed", "only the status failed"],
)
def test_a_report_joins_its_status_and_a_failure_of_either_counts(
    job, drci, repo, pr, report_first, log, state, expected
):
    job.send(repo.head(), None, "--branch", "main")
    link = "https://ci.example/7"
    steps = [lambda: job.send(pr.head, log, "--url", link)]
    steps.insert(report_first, lambda: repo.status(pr.head, "cluster/gpu", state, link))
    for step in steps:
        step()
        drci.settle()
    assert verdicts(pr) == [expected] and "1 failed" in summary(pr)
    assert "passed" not in summary(pr).partition("\n\n")[0]


def test_a_status_for_many_reporting_jobs_can_be_their_gate(job, drci, repo):
    configure(repo, '[jobs]\ngates = ["blossom-ci"]\n')
    job.send(repo.head(), SHAPES, "--branch", "main")
    pr = open_pull(repo)
    repo.status(pr.head, "blossom-ci", "failure", "https://ci.example/7")
    job.send(pr.head, SHAPES)
    assert verdicts(pr) == ["trunk"]


@pytest.mark.parametrize("report_first", [True, False])
def test_a_report_gives_its_cause_to_the_job_that_drci_reads(github, job, drci, pr, report_first):
    build = github.gitlab.start(pr, ["unit"])
    variables = {"GITLAB_CI": "true", "CI_PROJECT_NAME": "mirror", "CI_JOB_NAME": "unit"}
    steps = [
        lambda: job.run(
            "--status", "failed", files={"job.log": SHAPES}, CI_COMMIT_SHA=pr.head, **variables
        )
    ]
    steps.insert(report_first, lambda: build.finish("unit", "the tests failed; see job.log"))
    for step in steps:
        step()
        drci.settle()
    assert len(verdicts(pr)) == 1 and SHAPES_ERROR in summary(pr)
    pr.comment("maintainer", "/drci rerun")
    drci.settle()
    github.gitlab.finish_all()
    drci.settle()
    assert pr.check.conclusion == "success"


def test_a_report_from_actions_does_not_double_its_job(github, job, drci, repo, pr):
    run = pr.start_run("CI", ["unit"])
    (event := job.folder / "event.json").write_text(
        json.dumps({"pull_request": {"head": {"sha": pr.head}}})
    )
    variables = {"ACTIONS": "true", "EVENT_NAME": "pull_request", "EVENT_PATH": event}
    variables |= {"SHA": "f" * 40, "WORKFLOW": "CI", "JOB": "unit", "RUN_ID": run.id}
    variables |= {"REPOSITORY": repo.full_name, "SERVER_URL": github.web_url, "RUN_ATTEMPT": 1}
    prefixed = {f"GITHUB_{name}": value for name, value in variables.items()}
    assert job.run("--status", "failed", files={"job.log": SHAPES}, **prefixed).exit_code == 0
    run.finish("unit", "failure", SHAPES)
    drci.settle()
    assert [[j["name"] for j in f["jobs"]] for f in check_json(pr)["findings"]] == [["CI / unit"]]


@pytest.mark.parametrize(
    "skipped",
    [
        {"job.log": "=========== 9 skipped in 0.20s ==========="},
        {"junit.xml": '<testsuite><testcase name="test_it"><skipped/></testcase></testsuite>'},
    ],
)
def test_a_pass_in_which_every_test_skipped_is_not_green(job, repo, pr, skipped):
    job.send(repo.head(), None, "--branch", "main")
    job.run("--job", "gpu", "--status", "passed", "--sha", pr.head, files=skipped)
    assert check_json(pr)["answer"] == "unknown"


@pytest.mark.parametrize("maker", ["GitHub", "Jenkins"])
def test_a_merge_is_reported_on_the_head_and_compared_with_its_base(job, repo, pr, maker):
    base = commit(repo)
    job.send(base, SHAPES, "--branch", "main")
    first, second = (base, pr.head) if maker == "GitHub" else (pr.head, base)
    check_out(repo, job.folder, first)
    message = f"Merge {second} into {first}" if maker == "GitHub" else "Merge commit into HEAD"
    git(job.folder, "merge", "--no-ff", "-m", message, second, author=maker)
    job.run("--job", "gpu", "--status", "failed", files={"job.log": SHAPES})
    assert verdicts(pr) == ["trunk"]
