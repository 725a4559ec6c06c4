from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drci_rerun import Budget, FailedJob, Judged, Retry, is_stale, plan_retries, should_remind

NOW = datetime(2026, 3, 1, tzinfo=UTC)
PLENTY = Budget(for_pull=240, for_day=2400)
INFRA = Judged("infra", "infra", excused=False)
FLAKE = Judged("flaky", "collective_timeout", excused=False)
NEW = Judged("new", "test_failure", excused=False)
TRUNK = Judged("trunk", "test_failure", excused=True)


@pytest.mark.parametrize(
    ("findings", "retried"),
    [
        ([INFRA], True),
        ([FLAKE, INFRA], True),
        ([FLAKE, TRUNK], True),
        ([FLAKE, NEW], False),
        ([NEW], False),
        ([TRUNK], False),
        ([Judged("flaky", "crash", excused=True)], False),
        ([Judged("flaky", "build_error", excused=False)], False),
        ([Judged("new", "merge_conflict", excused=False)], False),
        ([Judged("unknown", "unknown", excused=False)], False),
        ([], False),
    ],
)
def test_a_job_is_retried_only_when_that_can_settle_it(findings, retried):
    plan = plan_retries([FailedJob("job", tuple(findings))], PLENTY, NOW)
    assert plan == {"job": Retry.START if retried else Retry.NO_USE}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"retried": True}, Retry.ALREADY_RETRIED),
        ({"run_active": True}, Retry.WAIT),
        ({"first_run_at": NOW - timedelta(days=29)}, Retry.START),
        ({"first_run_at": NOW - timedelta(days=30)}, Retry.TOO_OLD),
        ({"attempt": 49}, Retry.START),
        ({"attempt": 50}, Retry.TOO_MANY_ATTEMPTS),
        ({"gpu_minutes": 240}, Retry.START),
        ({"gpu_minutes": 241}, Retry.OVER_BUDGET),
    ],
)
def test_what_holds_a_retry_back(fields, expected):
    assert plan_retries([FailedJob("job", (INFRA,), **fields)], PLENTY, NOW) == {"job": expected}


@pytest.mark.parametrize("budget", [Budget(-5, 100), Budget(100, 0)])
def test_a_spent_budget_stops_only_what_needs_gpus(budget):
    jobs = [FailedJob("gpu", (INFRA,), gpu_minutes=1), FailedJob("lint", (INFRA,))]
    assert plan_retries(jobs, budget, NOW) == {"gpu": Retry.OVER_BUDGET, "lint": Retry.START}


def test_a_first_retry_may_exceed_the_limit_of_its_pull_request_but_not_that_of_the_day():
    jobs = [FailedJob(key, (INFRA,), cost) for key, cost in {"lint": 0, "a": 300, "b": 301}.items()]
    plan = plan_retries(jobs, Budget(240, 2400, admits_one=True), NOW)
    assert plan == {"lint": Retry.START, "a": Retry.START, "b": Retry.OVER_BUDGET}
    assert plan_retries(jobs, Budget(240, 299, admits_one=True), NOW)["a"] is Retry.OVER_BUDGET


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 50)), st.integers(0, 150), st.integers(0, 150))
def test_a_plan_uses_the_budget_without_overspending_it(costs, for_pull, for_day):
    jobs = [FailedJob(str(key), (INFRA,), cost) for key, cost in enumerate(costs)]
    plan = plan_retries(jobs, Budget(for_pull, for_day), NOW)
    assert plan == plan_retries(jobs[::-1] + jobs, Budget(for_pull, for_day), NOW)
    started = [job for job in jobs if plan[job.key] is Retry.START]
    left = min(for_pull, for_day) - sum(job.gpu_minutes for job in started)
    assert left >= 0
    assert all(job.gpu_minutes > left for job in jobs if job not in started)


def test_a_pass_goes_stale_when_it_is_old_and_the_base_has_moved():
    week_ago = NOW - timedelta(days=7)
    older = week_ago - timedelta(seconds=1)
    assert is_stale(older, base_moved=True, days=7, now=NOW)
    assert not is_stale(week_ago, base_moved=True, days=7, now=NOW)
    assert not is_stale(older, base_moved=False, days=7, now=NOW)
    assert not is_stale(older, base_moved=True, days=10**12, now=NOW)
    assert not is_stale(None, base_moved=True, days=7, now=NOW)


def test_one_reminder_for_each_commit_and_none_for_drafts_or_muted_pull_requests():
    due = {"stale": True, "draft": False, "muted": False, "head_sha": "b", "reminded_sha": "a"}
    assert should_remind(**due)
    for change in {"stale": False}, {"draft": True}, {"muted": True}, {"reminded_sha": "b"}:
        assert not should_remind(**due | change)
