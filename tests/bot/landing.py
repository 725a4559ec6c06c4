"""A repository on whose main commits land, and what drci lists as broken there."""

import pytest

from drci.bot.evidence.broken import broken_on
from tests.bot.commanding import (
    SUITE,
    repo_with,
)
from tests.bot.stories import (
    NO_RETRIES,
)


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


@pytest.fixture
def repo(github):
    return repo_with(github, NO_RETRIES + SUITE + '[jobs]\noptional = ["CI / bench"]\n')


def land(drci, repo, pull, results=None, **options):
    """Squashes a pull request into main. Returns the commit."""
    drci.wait(hours=1)
    sha = repo.push("main", {"notes.txt": str(pull)}, f"Change the notes (#{pull})")
    if results:
        repo.ci(results, **options)
    return sha


def broken(drci, repo):
    drci.settle()
    before = len(drci.github.requests)
    found = broken_on(drci.bot.store.of(repo.id), "main")
    assert len(drci.github.requests) == before
    return found
