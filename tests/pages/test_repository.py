"""A repository's page, for its CI owner."""

import re

import pytest

from drci.bot.evidence import period
from drci.service.pages import pull, repository
from tests.pages.stories import ASSERTION, FLAKE, HARDWARE, OOM, repository_page, text_of

CONFIG = '[retries]\nautomatic = false\nrunner_gpus = { "big" = 4 }\n'


@pytest.fixture
def repo(github):
    return github.create_repo("acme/trainer", {".github/drci.toml": CONFIG})


def fail(repo, log, retry=None, **options):
    pr = repo.open_pull({"train.py": str(len(repo.pulls))}, fork=False)
    run = pr.ci({"unit": log}, **options)
    if retry:
        run.rerun("failed")
        run.finish("unit", retry, log)


def test_failures_add_up(start_drci, repo, either_database):
    drci = start_drci(database_url=either_database)
    repo.ci({"unit": None})
    fail(repo, FLAKE, retry="success")
    fail(repo, OOM, retry="failure", labels=["big"], minutes=30)
    fail(repo, HARDWARE, retry="success", runner="gpu-17", labels=["big"], minutes=15)
    fail(repo, HARDWARE, runner="gpu-17")
    fail(repo, HARDWARE, retry="failure", runner="gpu-03")
    fail(repo, "sync-tool: lease 41 is broken")
    fail(repo, "sync-tool: lease 7 is broken")

    page = repository_page(drci, repo)
    assert "Jobs run 12 Failed 9 75.0% GPU-hours lost 5.0 Retries that passed 50%" in text_of(page)
    assert text_of(page, "hours").endswith("Out of GPU memory 4.0 h Hardware fault 1.0 h")
    for row in ("Hardware fault 1 of 2", "Out of GPU memory 0 of 1", "Test failure 1 of 1"):
        assert row in text_of(page, "retries")
    assert text_of(page, "flakes").endswith(
        "code. tests/test_loader.py::test_prefetch_order AssertionError: batch 7 came early "
        "1 of 8 commits"
    )
    hosts = text_of(page, "hosts")
    assert "gpu-17" in hosts and hosts.endswith("#3 #4 2 jobs in 2 PRs") and "gpu-03" not in hosts
    unknown = text_of(page, "unknown")
    assert unknown.count("sync-tool") == 1 and unknown.endswith("2 jobs")
    assert "Nothing is known to be broken" in text_of(page, "broken")


def test_a_broken_base_is_dated_to_its_first_commit_until_it_is_fixed(github, drci, repo):
    def land(log):
        drci.wait(hours=1)
        sha = repo.push("main", {"train.py": str(github.now())})
        return sha[:7], repo.ci({"unit": log, "nightly": log, "lint": None})

    _, old_run = land(None)
    first, _ = land(ASSERTION)
    land(ASSERTION)
    land(HARDWARE)
    drci.wait(hours=1)
    old_run.rerun("all")
    for name in old_run.running:
        old_run.finish(name)

    broken = text_of(repository_page(drci, repo), "broken")
    assert broken.count("test_step") == 1 and "and 1 more" in broken
    assert broken.endswith(f"first bad {first}")

    land(None)
    assert "Nothing is known to be broken" in text_of(repository_page(drci, repo), "broken")


def test_the_period_is_chosen_and_the_page_says_when_it_shortens_it(drci, repo, monkeypatch):
    repo.ci({"unit": ASSERTION})
    drci.wait(days=10)
    fail(repo, OOM)
    assert "Failed 1 " in text_of(repository_page(drci, repo, "?days=7"))
    whole = text_of(repository_page(drci, repo))
    assert "Failed 2 " in whole and "or earlier" in whole and "cover only" not in whole

    monkeypatch.setattr(period, "MOST_FAILED_JOBS", 1)
    shortened = text_of(repository_page(drci, repo))
    assert "Failed 1 " in shortened and "cover only the time since" in shortened


def test_the_page_says_that_retention_shortens_the_period(start_drci, repo):
    drci = start_drci(retention_days=30)
    fail(repo, OOM)
    drci.wait(days=40)
    page = text_of(repository_page(drci, repo, "?days=90"))
    assert "keeps results for 30 days" in page and "Failed 0 " in page
    assert "keeps results" not in text_of(repository_page(drci, repo, "?days=30"))


def test_a_gpu_error_on_an_unlisted_label_brings_a_hint(drci, repo):
    fail(repo, OOM, labels=["big"], minutes=30)
    assert "runner_gpus" not in text_of(repository_page(drci, repo), "hours")
    fail(repo, OOM, labels=["h100-x8"], minutes=30)
    hours = text_of(repository_page(drci, repo), "hours")
    assert "2.0 h 1 job had a GPU error on a runner with no known GPUs" in hours
    assert "runner_gpus" in hours


def test_red_pull_requests_come_first_and_all_can_be_reached(
    start_drci, repo, either_database, monkeypatch
):
    monkeypatch.setattr(repository, "ROWS", 3)
    monkeypatch.setattr(pull, "PULLS_PER_PAGE", 4)
    drci = start_drci(database_url=either_database)
    repo.ci({"unit": None})
    for log in (ASSERTION, HARDWARE, None, None, None):
        fail(repo, log)
    repo.open_pull({"a.py": ""}, title='"conclusion":"failure"')

    page = repository_page(drci, repo)
    assert re.findall(r"#(\d)", text_of(page, "pulls")) == ["2", "1", "6"]
    assert f'/repos/{repo.id}/pulls">All 6 open PRs' in page.text
    listed = [text_of(repository_page(drci, repo, f"/pulls?page={n}")) for n in (1, 2)]
    assert re.findall(r"#(\d)", " ".join(listed)) == ["2", "1", "6", "5", "4", "3"]


def test_a_breakage_and_a_host_link_to_their_issues_and_a_card_names_who_broke_main(github, drci):
    github.app.permissions["issues"] = "write"
    config = CONFIG + "[alerts]\nissues = true\n"
    repo = github.create_repo("acme/alerted", {".github/drci.toml": config})
    repo.ci({"unit": None})
    drci.wait(hours=1)
    repo.open_pull({"a.py": ""}, fork=False).merge()
    repo.ci({"unit": ASSERTION})
    fail(repo, ASSERTION)
    for _ in range(3):
        fail(repo, HARDWARE, runner="gpu-17")
    drci.wait(hours=2)
    drci.sweep()

    page = repository_page(drci, repo)
    issue, of_host = (
        re.search(r"tracked in #(\d+)", text_of(page, s))[1] for s in ("broken", "hosts")
    )
    assert issue != of_host and f'/issues/{issue}"' in page.text
    assert "broken by #1" in text_of(page, "broken")
    card = text_of(repository_page(drci, repo, "/pulls/2"))
    assert f"tracked in #{issue}" in card and "broken on main by #1" in card


def test_a_nightly_failure_is_listed_in_any_period_until_its_job_is_dropped(drci, repo):
    repo.ci({"unit": None, "soak": ASSERTION})
    drci.wait(days=10)
    assert "CI / soak" in text_of(repository_page(drci, repo, "?days=7"), "broken")
    repo.push("main", {"train.py": "steps = 5\n"})
    repo.ci({"unit": None})
    assert "Nothing is known to be broken" in text_of(repository_page(drci, repo), "broken")
