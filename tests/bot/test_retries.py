"""What drci reruns without being asked."""

import pytest

from tests.bot.commanding import (
    ASSERTION,
    BUILD,
    CONFLICT,
    NETWORK,
    buttons,
    findings,
    opened,
    replies,
    repo_with,
    reruns_sent,
    say,
)
from tests.bot.stories import verdicts
from tests.harness import summary


def test_only_the_job_that_failed_from_the_network_is_rerun_and_only_once(github, drci, repo):
    repo.ci({"data": None, "unit": None})
    pr = opened(drci, repo)
    run = pr.ci({"data": NETWORK, "unit": ASSERTION})
    drci.settle()
    assert (run.attempt, run.running) == (2, ["data"])
    assert "rerun started" in summary(pr)

    run.finish("data", "failure", NETWORK)
    say(drci, pr, "/drci refresh")
    drci.reconcile()
    assert (run.attempt, len(reruns_sent(github))) == (2, 1)
    assert "a rerun failed the same way" in summary(pr)
    assert "rerun started" not in summary(pr)


def test_a_retry_that_passes_clears_the_pull_request(drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["unit"])
    run.lose_runner("unit")
    drci.settle()
    assert pr.check.conclusion is None
    run.finish("unit")
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["infra"], "success")


def test_a_flake_of_the_base_is_retried_and_confirmed_by_its_rerun(drci, repo):
    on_base = repo.ci({"unit": ASSERTION})
    on_base.rerun().finish("unit")
    pr = opened(drci, repo)
    run = pr.ci({"unit": ASSERTION})
    drci.settle()
    assert (findings(pr)[0]["reason"], run.running) == ("flaky_elsewhere", ["unit"])
    run.finish("unit")
    drci.settle()
    assert (findings(pr)[0]["reason"], pr.check.conclusion) == ("passed_on_same_code", "success")


def test_conflicts_build_errors_and_a_broken_base_are_never_retried(github, drci, repo):
    on_base = repo.ci({"merge": None, "build": BUILD, "unit": ASSERTION})
    on_base.rerun("build").finish("build")  # Even a build error that has come and gone.
    pr = opened(drci, repo)
    pr.ci({"merge": CONFLICT, "build": BUILD, "unit": ASSERTION})
    drci.settle()
    assert sorted(verdicts(pr)) == ["flaky", "new", "trunk"]
    assert not reruns_sent(github)


def test_each_finding_says_what_would_help(drci, repo):
    repo.ci({"unit": ASSERTION, "build": None, "data": None})
    pr = opened(drci, repo)
    pr.ci({"unit": ASSERTION, "build": BUILD, "data": NETWORK})
    drci.settle()

    def remedies():
        return {finding["jobs"][0]["name"][5:]: finding["remedy"] for finding in findings(pr)}

    assert remedies() == {"unit": "nothing", "build": "nothing", "data": "same_commit"}
    fix = repo.push("main", {"loss.py": "fixed\n"})
    repo.ci({"unit": None, "build": None, "data": None})
    drci.settle()
    assert remedies()["unit"] == "fresh_merge"
    assert f"The base was fixed by [`{fix[:7]}`]" in summary(pr)
    assert "For a fresh run on the latest base, update the branch." in summary(pr)


def test_a_retry_waits_while_its_run_is_active(github, drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["data", "unit"])
    run.finish("data", "failure", NETWORK)
    drci.wait(hours=2)
    assert "rerun queued" in summary(pr)
    assert not reruns_sent(github)
    run.finish("unit")
    drci.settle()
    assert run.running == ["data"]


def test_jobs_that_share_a_run_with_a_real_failure_are_retried_in_turn(drci, repo):
    pr = opened(drci, repo)
    run = pr.ci({"data": NETWORK, "docs": NETWORK, "unit": ASSERTION})
    for name in ("data", "docs"):
        drci.settle()
        assert run.running == [name]
        run.finish(name)
    drci.settle()
    assert (run.attempt, run.running) == (3, [])
    assert [(f["verdict"], f["excused"]) for f in findings(pr)][1:] == [("infra", True)]


def test_a_waiting_retry_survives_an_attempt_that_lists_its_jobs_late(drci, repo):
    pr = opened(drci, repo)
    run = pr.ci({"data": NETWORK, "docs": NETWORK, "unit": ASSERTION})
    drci.settle()
    copy = run.jobs.pop("docs")
    say(drci, pr, "/drci refresh")
    run.jobs["docs"] = copy
    run.finish("data")
    drci.settle()
    assert run.running == ["docs"]


def test_a_job_that_a_person_has_rerun_is_not_retried_as_well(github, drci, repo):
    pr = opened(drci, repo)
    run = pr.ci({"data": NETWORK}).rerun()
    drci.settle()
    run.finish("data", "failure", NETWORK)
    drci.settle()
    assert not reruns_sent(github)


@pytest.mark.parametrize("arrived", [True, False])
def test_a_retry_whose_answer_was_lost_happens_once(github, drci, repo, arrived):
    pr = opened(drci, repo)
    github.fail("POST", "/rerun", after_effect=arrived)
    run = pr.ci({"data": NETWORK, "unit": ASSERTION})
    drci.settle()
    if arrived:
        run.finish("data", "failure", NETWORK)
    drci.wait(minutes=5)
    assert run.attempt == 2


def test_a_run_over_30_days_old_is_not_retried(github, drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["data"])
    drci.wait(days=31)
    run.finish("data", "failure", NETWORK)
    drci.settle()
    assert "too old for GitHub to rerun" in summary(pr)
    assert "over 30 days old" in say(drci, pr, "/drci rerun")
    assert (reruns_sent(github), buttons(pr), pr.check.conclusion) == ([], [], "failure")


def test_a_run_at_its_limit_of_attempts_is_not_retried(github, drci, repo):
    pr = opened(drci, repo)
    github.hold_webhooks()
    run = pr.ci({"data": NETWORK, "unit": None})
    for _ in range(49):
        run.rerun("unit").finish("unit")
    github.held.clear()
    github.resume_webhooks()
    say(drci, pr, "/drci refresh")
    assert "The rerun was refused" in summary(pr)
    assert "50 attempts" in say(drci, pr, "/drci rerun")
    assert not reruns_sent(github)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Resource not accessible by integration", "The rerun was refused"),
        ("Unable to retry: it was created over a month ago", "too old for GitHub"),
    ],
)
def test_githubs_refusal_is_shown_and_taken_as_final(github, drci, repo, message, shown):
    pr = opened(drci, repo)
    github.fail("POST", "/rerun", 403, message=message)
    run = pr.ci({"data": NETWORK})
    drci.settle()
    say(drci, pr, "/drci refresh")
    assert shown in summary(pr)
    assert (run.attempt, pr.check.conclusion, replies(pr)) == (1, "failure", [])


def test_a_retry_that_was_cancelled_while_it_waited_stays_cancelled(github, drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["data", "unit"])
    run.finish("data", "failure", NETWORK)
    drci.settle()
    assert say(drci, pr, "/drci cancel", "contributor") == ""
    run.finish("unit")
    drci.settle()
    assert not reruns_sent(github)
    assert "nothing to cancel" in say(drci, pr, "/drci cancel")
    say(drci, pr, "/drci rerun")
    assert run.running == ["data"]


@pytest.mark.parametrize("event", ["push", "close"])
def test_a_waiting_retry_is_dropped_with_its_commit(github, drci, repo, event):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["data", "unit"])
    run.finish("data", "failure", NETWORK)
    say(drci, pr, "/drci rerun")
    getattr(pr, event)()
    run.finish("unit")
    drci.settle()
    assert not reruns_sent(github)


def test_automatic_retries_can_be_turned_off(github, drci):
    pr = opened(drci, repo_with(github, "[retries]\nautomatic = false"))
    pr.ci({"data": NETWORK})
    drci.settle()
    assert (verdicts(pr), reruns_sent(github)) == (["infra"], [])
