"""A process can die between doing what a command asks and noting that it has."""

from drci.bot.notes import ANSWERS
from drci.github.errors import UnavailableError
from drci.store.notes import Notes
from tests.bot.commanding import SUITE, opened, replies, repo_with


def test_a_run_is_not_refused_because_of_the_cells_that_it_started(github, start_drci, monkeypatch):
    drci, repo = start_drci(executors="acme/*=actions"), repo_with(github, SUITE)
    pr, put, crashes = opened(drci, repo), Notes.put, ["died"]

    def put_or_crash(notes, note, *rest):
        if note is ANSWERS and crashes:
            raise UnavailableError(crashes.pop())
        put(notes, note, *rest)

    monkeypatch.setattr(Notes, "put", put_or_crash)
    pr.comment("maintainer", "/te-ci")
    drci.wait(minutes=1)
    assert (crashes, replies(pr), len(repo.dispatches)) == ([], [], 1)
