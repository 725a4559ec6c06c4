"""GitHub misbehaves, or drci is away for a while. The comment comes all the same, once."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from drci.bot.handlers import perform
from drci.bot.tasks import Reconcile, ReconcileRepo
from drci.github.errors import UnavailableError
from tests.harness import summaries, summary
from tests.service.stories import ERROR

HANGS_UP = 0


@pytest.fixture
def pr(drci, repo):
    repo.ci({"unit": None})
    pr = repo.open_pull({"a.py": ""})
    drci.settle()
    return pr


def assert_reported_once(pr):
    assert ERROR in summary(pr)
    assert [check.conclusion for check in pr.checks if check.conclusion] == ["failure"]


@pytest.mark.parametrize("status", [500, 502, 503, 408, HANGS_UP])
def test_an_outage_is_waited_out(github, drci, pr, status):
    github.fail("*", "", status, times=6)
    pr.ci({"unit": ERROR})
    drci.wait(minutes=5)
    assert_reported_once(pr)


@pytest.mark.parametrize("path", ["/comments$", "/check-runs"])
@pytest.mark.parametrize("status", [502, HANGS_UP])
def test_a_write_whose_answer_was_lost_is_not_done_twice(github, drci, pr, path, status):
    for method in ("POST", "PATCH"):
        github.fail(method, path, status, after_effect=True)
    pr.ci({"unit": ERROR})
    drci.wait(minutes=5)
    assert status in {call.status for call in github.requests}
    assert_reported_once(pr)


def test_an_expired_token_is_replaced(github, drci, pr):
    github.expire_tokens()
    pr.ci({"unit": ERROR})
    drci.settle()
    assert 401 in {call.status for call in github.requests}
    assert_reported_once(pr)


@pytest.mark.parametrize("kind", ["primary", "secondary"])
@pytest.mark.parametrize("status", [403, 429])
def test_nothing_is_asked_while_a_rate_limit_lasts(github, drci, pr, kind, status):
    github.rate_limit(kind, seconds=120, status=status)
    pr.ci({"unit": ERROR})
    drci.wait(seconds=100)
    assert github.requests[-1].status == status
    assert not summaries(pr)
    drci.wait(minutes=2)
    assert_reported_once(pr)


def test_the_last_moment_of_a_rate_limit_is_sat_out(github, drci, repo, monkeypatch):
    clock = SimpleNamespace(time=time.time, sleep=lambda s: github.advance(timedelta(seconds=s)))
    monkeypatch.setattr("drci.github.limits.time", clock)
    drci.settle()
    api = drci.bot.identity.api_for(drci.bot.store.repo(repo.id))
    github.rate_limit("secondary", seconds=120)
    ends_at = github.now() + timedelta(seconds=120)
    for seconds in (0, 100):
        github.advance(timedelta(seconds=seconds))
        with pytest.raises(UnavailableError):
            api.get(f"/repos/{repo.full_name}")
    github.advance(timedelta(seconds=18.5))
    assert api.get(f"/repos/{repo.full_name}")["id"] == repo.id
    assert github.now() >= ends_at


def test_missed_deliveries_are_asked_for_and_a_missed_command_is_obeyed_once(github, drci, pr):
    drci.reconcile()
    github.drop_webhooks()
    pr.ci({"unit": ERROR})
    command = pr.comment("maintainer", "/drci help")
    github.advance(timedelta(hours=5))
    github.resume_webhooks()
    for _ in range(2):
        drci.reconcile(after_downtime=True)
    assert_reported_once(pr)
    assert command.reactions
    assert len(pr.bot_comments) == 2


def test_open_pull_requests_are_reconciled_when_no_delivery_is_left_to_ask_for(
    github, drci, repo, pr
):
    drci.reconcile()
    github.hold_webhooks()
    pr.ci({"unit": ERROR})
    opened_meanwhile = repo.open_pull({"b.py": ""})
    opened_meanwhile.ci({"unit": ERROR})
    github.advance(timedelta(days=4))
    drci.reconcile(after_downtime=True)
    assert_reported_once(pr)
    assert_reported_once(opened_meanwhile)


def test_a_lost_last_webhook_does_not_leave_the_summary_running(github, drci, pr):
    run = pr.start_run("CI", ["unit", "lint"])
    run.finish("unit", "failure", log=ERROR)
    drci.settle()
    github.hold_webhooks()
    run.finish("lint", "success")
    drci.reconcile()
    assert "1 passed" in summary(pr)


def test_a_delivery_that_a_proxy_redirected_is_asked_for_again(github, drci, pr):
    github.on_webhook = lambda *_: 302
    command = pr.comment("maintainer", "/drci help")
    github.flush()
    github.on_webhook = None
    drci.reconcile()
    assert command.reactions


def test_catching_up_loses_nothing_when_its_process_dies_at_the_last_moment(github, drci, repo, pr):
    drci.reconcile()
    github.hold_webhooks()
    opened_meanwhile = repo.open_pull({"b.py": ""})
    opened_meanwhile.ci({"unit": ERROR})
    github.held.clear()
    github.drop_webhooks()
    command = pr.comment("maintainer", "/drci help")
    github.advance(timedelta(hours=5))
    github.resume_webhooks()
    for follow_ups_are_lost in (Reconcile(after_downtime=True), ReconcileRepo(repo.id, True)):
        perform(drci.bot, follow_ups_are_lost)
    drci.reconcile(after_downtime=True)
    assert command.reactions
    assert_reported_once(opened_meanwhile)


def test_one_installation_at_its_rate_limit_does_not_hold_up_another(github, drci):
    _, calm, leaving = (github.create_repo(f"{owner}/a") for owner in ("busy", "calm", "gone"))
    pr = calm.open_pull({"a.py": ""})
    drci.settle()
    github.rate_limit("primary", 3600, path_regex="/installation/repositories")
    github.drop_webhooks()
    command = pr.comment("maintainer", "/drci help")
    leaving.uninstall()
    github.resume_webhooks()
    drci.reconcile()
    assert command.reactions
    assert {each.name for each in drci.bot.store.repos()} == {"busy/a", "calm/a"}
