import pytest

from tests.adoption.reporting.job import Job
from tests.bot.stories import open_pull


@pytest.fixture
def drci(start_drci, github, repo):
    return start_drci(public=True, **github.gitlab.settings(repo))


@pytest.fixture
def job(github, drci, repo, tmp_path, monkeypatch):
    (folder := tmp_path / "job").mkdir()
    monkeypatch.chdir(folder)
    return Job(github, drci, repo, folder)


@pytest.fixture
def pr(drci, repo):
    return open_pull(repo)
