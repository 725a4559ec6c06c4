"""Cells on the team's own runners."""

import pytest

from drci.bot.tasks import RunCell
from drci.matrix.actions import WORKFLOW_PATH
from tests.bot.commanding import (
    ASSERTION,
    MATRIX,
    NETWORK,
    SUITE,
    end_cell,
    finish_cells,
    names,
    opened,
    replies,
    repo_with,
    running_cells,
    say,
)
from tests.bot.stories import verdicts
from tests.fake_github.story import workflows
from tests.harness import summary


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


@pytest.fixture
def repo(github):
    return repo_with(github, SUITE)


def test_each_cell_is_dispatched_on_the_latest_base_and_reported(github, drci):
    repo = repo_with(github, MATRIX)
    pr = opened(drci, repo)
    base = repo.push("main", {"other.py": ""})
    say(drci, pr, "/te-ci")
    assert names(repo.dispatches) == ["sums dtype=bf16", "sums dtype=fp16"]
    assert {(r.inputs["head"], r.inputs["base"]) for r in repo.dispatches} == {(pr.head, base)}
    assert "2 running" in summary(pr)
    assert "already running" in say(drci, pr, "/te-ci")

    failing, passing = repo.dispatches
    end_cell(passing)
    finish_cells(drci, repo, head=ASSERTION)
    finish_cells(drci, repo)
    assert verdicts(pr) == ["new"]
    assert failing.jobs["cell"].html_url in summary(pr)
    assert "Fails only with `dtype=fp16`" in summary(pr)


def test_a_cell_that_lost_its_runner_is_retried_once_on_the_same_merge(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    say(drci, pr, "/drci cancel")
    drci.wait(minutes=1)
    say(drci, pr, "/te-ci")
    repo.push("main", {"other.py": ""})
    for _ in range(2):
        (run,) = running_cells(repo)
        run.lose_runner("cell")
        drci.wait(minutes=1)
    merges = [(run.inputs["head"], run.inputs["base"]) for run in repo.dispatches]
    assert merges.count(merges[0]) == 3


def test_a_rerun_and_a_run_that_are_asked_for_together_start_one_cell(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo)
    say(drci, pr, "/drci rerun all\n/te-ci")
    assert len(running_cells(repo)) == 1


@pytest.mark.parametrize("event", ["cancel", "push", "close", "a run on a newer base"])
def test_superseded_cells_are_cancelled_and_others_are_left(drci, repo, event):
    pr, other = opened(drci, repo), opened(drci, repo, {"b.py": ""})
    say(drci, pr, "/te-ci")
    say(drci, other, "/te-ci")
    mine, theirs = repo.dispatches
    if event == "cancel":
        pr.comment("contributor", "/drci cancel")
    elif event in ("push", "close"):
        getattr(pr, event)()
    else:
        repo.push("main", {"other.py": ""})
        pr.comment("maintainer", "/te-ci")
    drci.settle()
    assert (mine.conclusion, theirs.conclusion, replies(pr)) == ("cancelled", None, [])
    assert "failed" not in summary(pr)
    assert pr.check.conclusion != "success"


def test_a_cell_that_is_cancelled_before_its_run_is_heard_of_is_still_stopped(github, drci, repo):
    pr = opened(drci, repo)
    drci.held_back = (RunCell,)
    say(drci, pr, "/te-ci")
    drci.held_back = ()
    github.hold_webhooks()
    drci.settle()
    pr.comment("maintainer", "/drci cancel")
    github.deliver(github.held[-1])
    drci.settle()
    assert running_cells(repo)
    github.resume_webhooks()
    drci.settle()
    assert [run.conclusion for run in repo.dispatches] == ["cancelled"]


@pytest.mark.parametrize("arrived", [True, False])
def test_a_dispatch_whose_answer_was_lost_happens_once(github, drci, repo, arrived):
    pr = opened(drci, repo)
    github.fail("POST", "/dispatches$", after_effect=arrived)
    github.hold_webhooks()
    pr.comment("maintainer", "/te-ci")
    github.deliver(github.held[0])
    drci.wait(minutes=5)
    assert len(repo.dispatches) == 1
    github.resume_webhooks()
    finish_cells(drci, repo)
    assert pr.check.conclusion == "success"


def test_a_second_run_of_one_dispatch_is_cancelled(github, drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    (first,) = repo.dispatches
    with github.lock:
        second = workflows.dispatch(repo, first.workflow, "main", first.inputs, github.bot_login)
    drci.settle()
    assert (first.conclusion, second.conclusion, pr.check.conclusion) == (None, "cancelled", None)


def test_a_result_that_no_webhook_brought_is_fetched(github, drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    github.hold_webhooks()
    finish_cells(drci, repo)
    drci.reconcile()
    assert pr.check.conclusion == "success"


def test_githubs_own_rerun_of_a_cell_counts(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo, head=ASSERTION)
    finish_cells(drci, repo)
    repo.dispatches[0].rerun()
    finish_cells(drci, repo)
    assert verdicts(pr) == ["flaky"]


def test_a_pull_request_cannot_report_its_own_cell(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    (run,) = repo.dispatches
    pr.ci({"cell": None}, "drci cell", title=run.title)
    drci.settle()
    assert "1 running" in summary(pr)
    assert run.running


def test_a_dispatch_that_github_refuses_is_reported(github, drci, repo):
    pr = opened(drci, repo)
    github.fail("POST", "/dispatches$", 422, message="Cannot trigger a disabled workflow")
    say(drci, pr, "/te-ci")
    assert "Cannot trigger a disabled workflow" in summary(pr)
    assert pr.check.conclusion == "failure"


def test_a_retry_of_a_suite_that_has_been_removed_runs_nothing(drci, repo):
    pr = opened(drci, repo)
    say(drci, pr, "/te-ci")
    repo.push("main", {".github/drci.toml": MATRIX})
    finish_cells(drci, repo, head=NETWORK)
    assert "nothing to rerun" in say(drci, pr, "/drci rerun")
    assert (len(repo.dispatches), pr.check.conclusion) == (1, "failure")


def test_a_run_that_cannot_start_says_why(drci, repo):
    pr = opened(drci, repo)
    for change, reason in [
        ({"train.py": "steps = 9\n"}, "has a merge conflict"),
        ({WORKFLOW_PATH: None}, f"`{WORKFLOW_PATH}`, is missing"),
        ({".github/drci.toml": SUITE + "level = 1"}, "name a level"),
        ({".github/drci.toml": SUITE + "gpu = 1"}, "line 4: suites.sums.gpu"),
        ({".github/drci.toml": None}, "has no suite configured"),
    ]:
        repo.push("main", change)
        assert reason in say(drci, pr, "/te-ci")
    assert not repo.dispatches
