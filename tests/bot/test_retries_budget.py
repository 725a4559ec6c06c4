"""The GPU minutes that retries and outside authors may spend."""

import pytest

from tests.bot.commanding import (
    NETWORK,
    SUITE,
    approved,
    finish_cells,
    opened,
    repo_with,
    running_cells,
    say,
)
from tests.harness import summary

SPENT = "The GPU budget for retries is spent"
BUDGET = """
[retries]
gpu_minutes_per_pull = 100
gpu_minutes_per_day = 150
runner_gpus = { big = 4 }
"""


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


@pytest.fixture
def repo(github):
    return repo_with(github, BUDGET + SUITE)


def fail_on_four_gpus(drci, pr, minutes, name="CI"):
    run = pr.ci({"train": NETWORK}, name, labels=["big"], minutes=minutes)
    drci.settle()
    return run


def test_retries_stop_when_a_pull_requests_budget_is_spent(drci, repo):
    pr = approved(drci, repo)
    assert fail_on_four_gpus(drci, pr, 20, "First").running
    assert SPENT not in summary(pr)
    second = fail_on_four_gpus(drci, pr, 10, "Second")
    assert not second.running
    assert SPENT in summary(pr)
    assert "rerun started" not in summary(pr)
    assert "needed: about 40; left: 20" in say(drci, pr, "/drci rerun", "contributor")

    without_gpus = pr.ci({"docs": NETWORK}, "Docs", minutes=90)
    drci.settle()
    assert without_gpus.running
    assert say(drci, pr, "/drci rerun") == ""
    assert second.running
    assert SPENT not in summary(pr)


def test_the_days_budget_is_shared_and_comes_back_after_a_day(drci, repo):
    first, second = opened(drci, repo), opened(drci, repo, {"b.py": ""})
    assert fail_on_four_gpus(drci, first, 20).running
    assert not fail_on_four_gpus(drci, second, 20).running
    assert SPENT in summary(second)
    drci.wait(hours=25)
    second.push({"b.py": "more"})
    assert fail_on_four_gpus(drci, second, 20).running
    first.push({"a.py": "more"})
    assert not fail_on_four_gpus(drci, first, 10).running


def test_a_retry_costs_what_it_took_and_not_what_the_failure_took(drci, repo):
    pr = opened(drci, repo)
    fail_on_four_gpus(drci, pr, 1, "First").finish("train", minutes=25)
    assert not fail_on_four_gpus(drci, pr, 1, "Second").running


def test_a_retry_that_never_started_costs_nothing(github, drci, repo):
    pr = opened(drci, repo)
    github.fail("POST", "/rerun", 403, message="This workflow run cannot be retried")
    assert not fail_on_four_gpus(drci, pr, 20, "Refused").running
    waiting = pr.start_run("Superseded", ["train", "lint"], labels=["big"], minutes=20)
    waiting.finish("train", "failure", NETWORK)
    assert say(drci, pr, "/drci rerun Superseded / train") == ""
    pr.push({"a.py": "more"})
    assert fail_on_four_gpus(drci, pr, 20).running


def test_an_outside_authors_runs_are_held_to_the_budget_and_a_maintainers_are_not(drci, repo):
    pr = approved(drci, repo)
    assert say(drci, pr, "/te-ci", "contributor") == ""
    finish_cells(drci, repo, minutes=30)
    assert "needed: about 60; left: 40" in say(drci, pr, "/te-ci", "contributor")
    assert not running_cells(repo)
    assert say(drci, pr, "/te-ci") == ""
    assert running_cells(repo)


def test_cancelling_a_cell_does_not_undo_what_it_has_used(drci, repo):
    pr = approved(drci, repo)
    say(drci, pr, "/te-ci", "contributor")
    (run,) = running_cells(repo)
    pr.comment("contributor", "/drci cancel")
    run.finish("cell", "cancelled", "drci: running on 2 GPUs", minutes=50)
    drci.settle()
    assert "GPU budget is spent" in say(drci, pr, "/drci rerun", "contributor")


@pytest.mark.parametrize(
    ("limit", "is_retried"),
    [("", True), ("gpu_minutes_per_pull = 240", False), ("gpu_minutes_per_day = 300", False)],
)
def test_only_the_default_limit_admits_a_first_retry_of_any_length(github, drci, limit, is_retried):
    repo = repo_with(github, f"[retries]\nrunner_gpus = {{ x8 = 8 }}\n{limit}")
    pr = opened(drci, repo)
    run = pr.ci({"gpu": NETWORK}, labels=["x8"], minutes=45)
    drci.settle()
    assert bool(run.running) == is_retried
    assert "is spent" not in summary(pr)
    assert ("more GPU minutes than the budget allows" in summary(pr)) != is_retried
