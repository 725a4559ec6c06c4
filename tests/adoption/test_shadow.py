"""`--shadow` records verdicts and writes nothing."""

import json
from datetime import timedelta

import pytest

from drci.bot.scope import Scope, utc_now
from drci.github.errors import ShadowError
from drci.model import RerunState, Verdict
from drci.store import Store
from tests.adoption.user import BROKEN, OUTAGE, documented
from tests.harness import Served, summary, wait_for, writes

CONFIG = 'greeting = true\n[stale]\nhold_check = true\n[suites.unit]\ncommand = "true"\n'


def verdicts(store, pr):
    recorded = store.of(pr.repo.id).pulls.summary(pr.number)
    return {finding.verdict for finding in recorded.findings} if recorded else set()


def test_the_flag_reaches_the_service(github, repo, tmp_path):
    repo.ci({"unit": None})
    service = Served(github, tmp_path)
    service.argv += documented("Trying it in the shadow").split()[2:]
    with service:
        pr = repo.open_pull()
        pr.ci({"unit": BROKEN})
        store = Store(f"sqlite:///{tmp_path}/data/drci.sqlite", utc_now)
        wait_for(lambda: verdicts(store, pr) == {Verdict.NEW})
        store.database.close()
    assert not writes(github)
    entries = [json.loads(line) for line in service.log.read_text().splitlines()]
    assert any("shadow mode" in entry["message"] for entry in entries)


def test_a_busy_week_changes_nothing_until_the_shadow_is_left(github, start_drci):
    circleci = github.circleci
    settings = {"executors": "acme/*=actions", "circleci_token": circleci.token}
    drci = start_drci(shadow=True, **settings)
    repo = github.create_repo("acme/trainer", files={".github/drci.toml": CONFIG})
    repo.ci({"unit": None})
    green = repo.open_pull({"a.py": "1"})
    green.ci({"unit": None})
    green.enqueue().ci({"unit": None})
    repo.push("main", {"b.py": "2"})
    repo.ci({"unit": None})
    drci.settle()
    github.advance(timedelta(days=9))
    red = repo.open_pull({"c.py": "3"})
    red.ci({"unit": BROKEN})
    red.ci({"fetch": OUTAGE}, name="Data")
    circleci.job(repo, red.head, "gpu", OUTAGE)
    for text in "/te-ci", "/drci rerun all", "/drci help", "/drci nonsense":
        red.comment("maintainer", text)
    drci.settle()
    github.drop_webhooks()
    repo.push("main", {"d.py": "4"})
    github.resume_webhooks()
    drci.sweep()
    drci.reconcile(after_downtime=True)

    assert verdicts(drci.bot.store, red) == {Verdict.NEW, Verdict.INFRA}
    assert not writes(github) and not circleci.reruns

    start_drci(**settings).reconcile(after_downtime=True)
    assert BROKEN in summary(red) and circleci.reruns
    assert any("drci:reminder" in comment.body for comment in green.bot_comments)


def test_code_that_forgets_the_shadow_still_writes_nothing(github, start_drci, repo):
    circleci = github.circleci
    drci, pr = start_drci(shadow=True, circleci_token=circleci.token), repo.open_pull()
    circleci.job(repo, pr.head, "gpu", OUTAGE)
    drci.settle()
    scope = Scope(drci.bot, drci.bot.store.repo(repo.id))
    with pytest.raises(ShadowError):
        scope.github.post_comment(pr.number, "hello")
    jobs = scope.data.jobs.on(pr.head)
    *_, progress = scope.system("circleci").rerun(jobs, jobs)
    assert list(progress.states.values()) == [RerunState.REFUSED]
    assert not writes(github) and not circleci.reruns
