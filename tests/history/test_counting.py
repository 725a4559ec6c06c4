"""What counts as a flake, a retry and a suspect host on a repository's page."""

import re

import pytest

from tests.harness import summary
from tests.pages.stories import FLAKE, HARDWARE, repository_page, text_of


@pytest.fixture
def repo(github):
    return github.create_repo("acme/trainer", {".github/drci.toml": "[retries]\nautomatic = false"})


def section(drci, repo, name):
    return text_of(repository_page(drci, repo), name)


def pull_of(repo):
    return repo.open_pull({"train.py": str(len(repo.pulls))}, fork=False)


def test_pull_requests_that_are_tested_on_push_make_a_host_suspect(drci, repo):
    for _ in range(2):
        pr = pull_of(repo)
        repo.ci({"unit": HARDWARE}, branch=pr.branch, runner="gpu-17")
    hosts = section(drci, repo, "hosts")
    assert "gpu-17" in hosts and "#1 #2" in hosts


def test_a_place_in_githubs_pool_is_no_host(drci, repo):
    for _ in range(2):
        pull_of(repo).ci({"unit": HARDWARE}, runner="GitHub Actions 2")
    assert "No host stands out" in section(drci, repo, "hosts")


def test_a_namesake_that_passes_is_no_flake_and_no_retry(drci, repo):
    repo.ci({"test": None})
    run = pull_of(repo).start_run("CI", ["test", "lint"])
    run.finish("test", "failure", FLAKE)
    run.add_job("test")
    run.finish("test")
    run.finish("lint")
    assert "test_prefetch_order" not in section(drci, repo, "flakes")
    assert "Test failure" not in section(drci, repo, "retries")

    other = pull_of(repo)
    other.ci({"test": FLAKE})
    drci.settle()
    assert "❄️" not in summary(other)


def test_flakes_are_counted_in_commits(drci, repo):
    run = pull_of(repo).ci({"unit": FLAKE})
    for conclusion in ("failure", "success"):
        run.rerun("failed")
        run.finish("unit", conclusion, FLAKE)
    for _ in range(2):
        pull_of(repo).ci({"unit": None})
    assert re.search(r"came early 1 (in|of) 3 ", section(drci, repo, "flakes") + " ")
