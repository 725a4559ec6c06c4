"""Flakes and outages that strike more than once, or beside another failure."""

import pytest

from tests.bot.commanding import NETWORK
from tests.bot.shapes import end
from tests.bot.stories import (
    NO_RETRIES,
    ORDER,
    ORDER_ERROR,
    SHAPES,
    SHAPES_ERROR,
    commit,
    configure,
    failing_pull,
    flake,
    open_pull,
    pytest_log,
    reasons,
    verdicts,
)

BOTH = pytest_log(test_order=ORDER_ERROR, test_shapes=SHAPES_ERROR)


@pytest.fixture
def repo(repo):
    configure(repo, NO_RETRIES)
    return repo


def attempts(drci, repo, *logs):
    pr = open_pull(repo)
    run = pr.ci({"unit": logs[0]})
    for log in logs[1:]:
        end([run.rerun()], {"unit": log})
    drci.settle()
    return pr


@pytest.mark.parametrize("logs", [(BOTH, SHAPES), (SHAPES, BOTH)])
def test_a_rerun_can_clear_a_flake_in_a_job_that_is_broken_on_the_base(drci, repo, logs):
    repo.ci({"unit": SHAPES})
    pr = attempts(drci, repo, *logs)
    assert (verdicts(pr), pr.check.conclusion) == (["flaky", "trunk"], "success")


def test_a_race_that_strikes_another_test_each_time_is_not_cleared(drci, repo):
    repo.ci({"unit": None})
    assert verdicts(attempts(drci, repo, SHAPES, ORDER)) == ["new", "new"]


@pytest.mark.parametrize(
    ("flakes", "strikes", "verdict"), [(3, 2, "unknown"), (3, 3, "new"), (2, 2, "new")]
)
def test_a_frequent_flake_may_strike_twice(drci, repo, flakes, strikes, verdict):
    for _ in range(flakes):
        flake(commit(repo, {"unit": ORDER}))
    assert verdicts(attempts(drci, repo, *[ORDER] * strikes)) == [verdict]


@pytest.mark.parametrize(
    ("strikes_on_base", "reason"), [(1, "flaky_elsewhere"), (2, "fails_on_base")]
)
def test_one_strike_of_a_frequent_flake_on_the_base_excuses_nothing(
    drci, repo, strikes_on_base, reason
):
    for _ in range(3):
        flake(commit(repo, {"unit": ORDER}))
    for _ in range(strikes_on_base):
        commit(repo, {"unit": ORDER})
    assert reasons(attempts(drci, repo, ORDER)) == [reason]


@pytest.mark.parametrize(("hours_ago", "verdict"), [(1, "infra"), (24, "new")])
def test_an_infra_failure_that_repeats_is_an_outage_only_if_others_have_it_now(
    drci, repo, hours_ago, verdict
):
    repo.ci({"unit": None})
    failing_pull(repo, NETWORK)
    drci.wait(hours=hours_ago)
    assert verdicts(attempts(drci, repo, NETWORK, NETWORK)) == [verdict]


def test_a_job_that_no_runner_takes_twice_is_still_infra(drci, repo):
    repo.ci({"unit": None})
    pr = open_pull(repo)
    run = pr.start_run(jobs=["unit"])
    run.never_acquired("unit")
    run.rerun().never_acquired("unit")
    drci.settle()
    assert verdicts(pr) == ["infra"]
