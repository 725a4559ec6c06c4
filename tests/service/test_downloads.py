"""A server that answers a byte at a time holds no worker for long."""

from itertools import count

import pytest

from drci.github import deadline
from drci.github.downloads import download, join_downloads
from drci.github.errors import UnavailableError
from drci.providers.client import Client
from tests.harness import summary, wait_for
from tests.service.stories import STARTS, trickling

FETCHES = {
    "signed address": lambda url, file: download(url, file, 10**9),
    "another system's log": lambda url, file: Client(url, {}, shadow=False).save("/", file, 10**9),
    "another system's API": lambda url, _: Client(url, {}, shadow=False).get("/"),
}


@pytest.mark.parametrize("fetch", FETCHES)
@pytest.mark.parametrize("part", STARTS)
def test_a_trickle_is_given_up_and_not_asked_for_again_at_once(part, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(deadline, "FIRST_SECONDS", 0.25)
    with trickling(STARTS[part]) as (url, served):
        with pytest.raises(UnavailableError, match=r"gave up on 127\.0\.0\.1"):
            FETCHES[fetch](url, tmp_path / "log")
        assert len(wait_for(lambda: served)) == 1


def test_a_fast_start_earns_no_more_than_the_longest_time(tmp_path, monkeypatch):
    monkeypatch.setattr(deadline, "BYTES_FOR_A_SECOND", 1)
    monkeypatch.setattr(deadline, "LONGEST_SECONDS", 0.25)
    with (
        trickling(STARTS["body"] + b"x" * 200_000) as (url, _),
        pytest.raises(UnavailableError, match="gave up"),
    ):
        download(url, tmp_path / "log", 10**9)


def test_a_log_of_endless_parts_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("drci.github.downloads.LONGEST_SECONDS", 0.01)
    parts = (lambda path, _: bool(path.write_text("x")) for _ in count())
    with pytest.raises(UnavailableError, match="gave up on the parts of a log"):
        join_downloads(parts, tmp_path / "log", 10**9)


def test_a_log_that_trickled_is_read_later(github, drci, repo, monkeypatch):
    pr = repo.open_pull({"a.py": ""})
    with trickling() as (url, served), monkeypatch.context() as patch:
        patch.setattr(deadline, "FIRST_SECONDS", 0.25)
        patch.setattr(github, "storage_url", url)
        pr.ci({"unit": "ValueError: shapes do not align"})
        drci.settle()
        assert wait_for(lambda: served)
    assert "shapes do not align" not in summary(pr)
    drci.wait(minutes=5)
    assert "shapes do not align" in summary(pr)
