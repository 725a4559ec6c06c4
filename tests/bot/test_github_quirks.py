"""Where GitHub does not behave as its API suggests."""

import pytest
import sqlalchemy as sa

from drci.model import Status
from tests.bot.commanding import ASSERTION, NETWORK, opened, repo_with, reruns_sent, say
from tests.bot.stories import NO_RETRIES, verdicts
from tests.fake_github.story.runs import play
from tests.harness import summary

WITH_RUN_NAME = "name: CI\nrun-name: Tests of ${{ github.sha }}\non: [push, pull_request]\n"
LEGS = ["test (a)", "test (b)", "test (c)"]


@pytest.fixture
def repo(github):
    return repo_with(github, NO_RETRIES)


def stored_jobs(drci, repo, sha):
    return drci.bot.store.of(repo.id).jobs.on(sha)


@pytest.mark.parametrize("by_webhook", [True, False])
@pytest.mark.parametrize("event", ["push", "schedule"])
def test_run_name_does_not_rename_jobs(github, drci, event, by_webhook):
    repo = repo_with(github, NO_RETRIES, {".github/workflows/tests.yml": WITH_RUN_NAME})
    if not by_webhook:
        github.drop_webhooks()
    repo.ci({"unit": ASSERTION}, event=event, title="Tests of main")
    github.resume_webhooks()
    pr = opened(drci, repo)
    pr.ci({"unit": ASSERTION}, title="Tests of a pull request")
    drci.settle()
    assert verdicts(pr) == ["trunk"]
    assert [job.name for job in stored_jobs(drci, repo, pr.head)] == ["CI / unit"]


@pytest.mark.parametrize("title", [None, "Tried by hand"])
def test_a_manual_run_has_its_workflows_name(github, drci, title):
    repo = repo_with(github, "", {".github/workflows/tests.yml": WITH_RUN_NAME})
    run = repo.ci({"unit": None}, event="workflow_dispatch", title=title)
    drci.settle()
    assert drci.bot.store.of(repo.id).runs.get(run.id, 1).workflow == "CI"


def test_a_check_that_is_listed_among_the_jobs_is_no_job(drci, repo):
    repo.ci({"unit": ASSERTION})
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["unit"])
    run.add_check("Test report", "failure")
    run.finish("unit", "failure", ASSERTION)
    drci.settle()
    assert verdicts(pr) == ["trunk"]
    assert [job.name for job in stored_jobs(drci, repo, pr.head)] == ["CI / unit"]


@pytest.mark.parametrize("good_pages", [0, 1])
def test_jobs_are_listed_in_smaller_pages_when_large_ones_fail(github, drci, repo, good_pages):
    def fail_large_pages(request, chaotic):
        if sum(call.path.endswith("/jobs") for call in github.requests) >= good_pages:
            github.most_jobs_per_page = 30

    pr = opened(drci, repo)
    github.drop_webhooks()
    run = pr.start_run(jobs=[*(f"shard {n}" for n in range(130)), "last"])
    play(run, dict.fromkeys(run.running[:-1]))
    github.resume_webhooks()
    github.faults.pick = fail_large_pages
    run.finish("last", "failure", ASSERTION)
    drci.settle()
    assert any(call.status == 502 for call in github.requests)
    assert len(stored_jobs(drci, repo, pr.head)) == 131
    assert "the loss went up" in summary(pr)


@pytest.mark.parametrize("ending", ["never_acquired", "wait_out_runner"])
def test_a_job_that_no_runner_took_is_retried_and_costs_nothing(github, drci, ending):
    github.rerun_takes_cancelled = False
    pr = opened(drci, repo_with(github, ""))
    run = pr.start_run(jobs=["lint", "unit"], labels=["gpu"], minutes=24 * 60)
    run.finish("lint", minutes=1)
    getattr(run, ending)("unit")
    drci.settle()
    assert (verdicts(pr), run.running) == (["infra"], ["unit"])
    run.finish("unit", minutes=1)
    drci.settle()
    assert pr.check.conclusion == "success"


def pass_whatever_runs(drci, run):
    """Returns the jobs that ran in each attempt. A gate fails while a leg has not passed."""
    attempts = []
    while running := run.running:
        attempts.append(running)
        play(run, {name: None for name in running if name != "gate"})
        passed = all(run.jobs[leg].conclusion == "success" for leg in LEGS)
        play(run, {"gate": None if passed else "Process completed with exit code 1."})
        drci.settle()
    return attempts


@pytest.mark.parametrize(
    ("takes_cancelled", "attempts"), [(True, [LEGS]), (False, [[leg] for leg in LEGS])]
)
@pytest.mark.parametrize("stopped_by", ["fail-fast", "a person"])
def test_cancelled_legs_are_rerun_once(github, drci, repo, stopped_by, takes_cancelled, attempts):
    github.rerun_takes_cancelled = takes_cancelled
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["lint", *LEGS], fail_fast=LEGS)
    run.finish("lint")
    if stopped_by == "fail-fast":
        run.finish(LEGS[0], "failure", NETWORK)
    else:
        run.cancel()
    assert say(drci, pr, "/drci rerun") == ""
    assert pass_whatever_runs(drci, run) == attempts
    assert pr.check.conclusion == "success"


def test_legs_that_are_cancelled_again_are_not_rerun_again(github, drci, repo):
    github.rerun_takes_cancelled = True
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["lint", *LEGS], fail_fast=LEGS)
    play(run, {"lint": None, LEGS[0]: NETWORK})
    say(drci, pr, "/drci rerun")
    run.finish(LEGS[0], "failure", NETWORK)
    drci.wait(minutes=5)
    assert (len(reruns_sent(github)), pr.check.conclusion) == (1, "failure")


def test_a_gate_is_never_rerun_without_a_job_that_it_needs(github, drci, repo):
    github.rerun_takes_cancelled = False
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["lint", *LEGS], fail_fast=LEGS, needs={"gate": LEGS}, minutes=1)
    run.finish("lint")
    run.add_job("gate")
    play(run, {LEGS[0]: NETWORK, "gate": "Process completed with exit code 1."})
    say(drci, pr, "/drci rerun")
    assert pass_whatever_runs(drci, run) == [[leg, "gate"] for leg in LEGS]
    assert pr.check.conclusion == "success"


def test_a_status_that_turns_red_is_never_missing_in_between(drci, repo):
    pr = opened(drci, repo)
    repo.status(pr.head, "te-ci/gpu", "pending")
    pr.ci({"lint": None})
    drci.wait(minutes=2)
    seen = []

    def look_between_writes(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO jobs"):
            seen.append({job.name: job.status for job in stored_jobs(drci, repo, pr.head)})

    sa.event.listen(drci.bot.store.database.engine, "before_cursor_execute", look_between_writes)
    repo.status(pr.head, "te-ci/gpu", "failure")
    drci.wait(minutes=2)
    assert seen == [{"CI / lint": Status.PASSED, "te-ci/gpu": Status.RUNNING}]
    assert pr.check.conclusion == "failure"
