"""`drci token`, and whom a token lets speak for what."""

from tests.adoption.user import complaint
from tests.bot.stories import (
    SHAPES,
    verdicts,
)


def test_a_token_for_pull_requests_cannot_speak_for_the_base(job, repo, pr):
    job.token = job.operate("--pulls-only").stdout.strip()
    assert "403" in complaint(job.send(repo.head(), SHAPES, "--branch", "main"))
    assert job.send(pr.head, SHAPES, "--branch", pr.branch).exit_code == 0
    assert verdicts(pr) == ["unknown"] and job.stored(pr.head)[0].branch is None


def test_tokens_are_listed_revoked_and_stored_as_hashes(job, drci, pr):
    second = job.operate("--pulls-only").stdout.strip()
    ids = [token.split("_")[1] for token in (job.token, second)]
    assert [line.split()[0] for line in job.operate("--list").stdout.splitlines()] == ids
    stored = b"".join(f.read_bytes() for f in drci.bot.settings.data_dir.glob("*.sqlite*"))
    assert ids[0].encode() in stored and job.token.rpartition("_")[2].encode() not in stored
    assert job.operate("--revoke", ids[0]).exit_code == 0
    assert "401" in complaint(job.send(pr.head))
    assert job.send(pr.head, DRCI_TOKEN=second).exit_code == 0
    assert "no such token" in complaint(job.operate("--revoke", ids[0]))


def test_another_repositorys_token_gets_404(github, job, repo, pr):
    other = github.create_repo("acme/other", files={"other.py": "x = 2"})
    job.token = job.operate(repo=other).stdout.strip()
    assert "404" in complaint(job.send(pr.head))
    assert "404" in complaint(job.send(other.head(), None, "--repo", repo.full_name))
    absent = github.create_repo("acme/absent", installed=False)
    assert "the App is not on" in complaint(job.operate(repo=absent))
