"""What an outage, a late write or a dropped task leaves behind is put right."""

import itertools
from types import SimpleNamespace

import pytest

from drci.bot.handlers import when_dropped
from drci.bot.tasks import Refresh, RunCell
from drci.github.api import Api
from drci.github.errors import RefusedError
from drci.store.logs import Logs
from tests.bot.commanding import SUITE, opened, replies, repo_with, say
from tests.bot.stories import (
    ORDER,
    SHAPES,
    SHAPES_ERROR,
    check_json,
    failing_pull,
    open_pull,
    reasons,
    verdicts,
    waive_first,
)
from tests.fake_github.web import Response
from tests.harness import summaries, summary

WAYS_TO_ASK = {
    "sweep": lambda drci, pr: drci.sweep(),
    "command": lambda drci, pr: say(drci, pr, "/drci refresh"),
    "button": lambda drci, pr: (pr.check.rerequest(), drci.settle()),
}


@pytest.fixture(params=WAYS_TO_ASK)
def ask(request):
    return WAYS_TO_ASK[request.param]


def test_a_log_is_read_after_a_long_outage(github, drci, repo, ask, monkeypatch):
    monkeypatch.setattr(Api._download.retry, "sleep", lambda _: None)
    repo.ci({"unit": None})
    github.fail("GET", "/blobs/", 503, times=10**9)
    pr = failing_pull(repo, SHAPES)
    drci.wait(minutes=90)
    drci.sweep()
    assert reasons(pr) == ["no_log"]

    github.faults.orders.clear()
    ask(drci, pr)
    assert SHAPES_ERROR in summary(pr) and verdicts(pr) == ["new"]


def test_a_log_of_the_base_is_read_once_there_is_room(drci, repo, ask, monkeypatch):
    def disk_is_full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Logs, "save", disk_is_full)
        repo.ci({"unit": SHAPES})
        drci.wait(minutes=10)
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert verdicts(pr) == ["unknown"]
    ask(drci, pr)
    assert verdicts(pr) == ["trunk"]


def test_a_log_that_is_gone_is_asked_for_only_for_a_day(github, drci, repo):
    pr = open_pull(repo)
    pr.start_run("CI", ["unit"]).finish("unit", "failure", log=None)
    drci.wait(hours=25)
    github.downloads.clear()
    drci.sweep()
    assert "write access" in say(drci, pr, "/drci refresh", "stranger")
    assert github.downloads == []


def land_late(github, method, path_end):
    """The next such write times out. It takes effect when the returned function is called."""
    serve, held = github._serve, []

    def time_out_once(request, *rest):
        if request.method == method and path_end in request.path and not held:
            held.append((request, *rest))
            return Response(504, {"message": "We couldn't respond to your request in time."})
        return serve(request, *rest)

    github._serve = time_out_once
    return lambda: serve(*held[0])


def test_a_summary_that_lands_late_is_removed(github, drci, repo):
    land = land_late(github, "POST", "/comments")
    pr = failing_pull(repo, SHAPES)
    drci.wait(seconds=5)
    land()
    assert len(summaries(pr)) == 2
    drci.wait(minutes=2)
    assert SHAPES_ERROR in summary(pr)

    github.requests.clear()
    drci.reconcile()
    assert not any("/comments" in call.path for call in github.requests)


def test_a_reply_that_lands_late_is_removed_but_a_stranger_s_copy_stays(github, drci, repo):
    pr = opened(drci, repo)
    land = land_late(github, "POST", f"/issues/{pr.number}/comments")
    pr.comment("maintainer", "/drci help")
    drci.wait(seconds=5)
    land()
    copy = pr.comment("stranger", replies(pr)[0].splitlines()[0])
    drci.wait(minutes=2)
    assert len(replies(pr)) == 1 and copy in pr.comments


def test_an_edit_that_lands_late_is_overwritten(github, drci, repo):
    pr = open_pull(repo)
    run = pr.start_run("CI", ["a", "b", "c"])
    run.finish("a", "failure", ORDER)
    drci.settle()
    land = land_late(github, "PATCH", "/comments/")
    run.finish("b")
    pr.comment("maintainer", "/drci refresh")
    drci.settle()
    run.finish("c", "failure", SHAPES)
    drci.wait(seconds=5)
    land()
    assert SHAPES_ERROR not in summary(pr)
    drci.wait(minutes=2)
    assert SHAPES_ERROR in summary(pr)


def test_a_check_that_lands_late_does_not_stay_in_progress(github, drci, repo):
    land = land_late(github, "POST", "/check-runs")
    pr = opened(drci, repo)
    pr.ci({"unit": None})
    drci.wait(seconds=5)
    land()
    assert pr.check.conclusion is None
    drci.wait(minutes=2)
    assert pr.check.conclusion == "success"


def test_a_late_check_does_not_stall_the_merge_queue(github, drci, repo):
    pr = opened(drci, repo)
    pr.ci({"unit": None})
    drci.settle()
    land = land_late(github, "POST", "/check-runs")
    entry = pr.enqueue()
    run = entry.start_run("CI", ["unit"])
    drci.settle()
    run.finish("unit")
    drci.wait(seconds=40)
    land()
    assert entry.check.conclusion is None
    drci.wait(minutes=2)
    assert entry.check.conclusion == "success"


def test_a_check_that_github_refused_is_written_by_the_catch_up(github, drci, repo):
    repo.ci({"unit": None})
    pr = failing_pull(repo, SHAPES)
    issue = waive_first(drci, repo, pr)
    github.fail("PATCH", "/check-runs/", 403, message="Resource not accessible by integration")
    issue.close()
    with pytest.raises(RefusedError):
        drci.settle()
    drci.wait(minutes=10)
    assert pr.check.conclusion == "success"
    drci.reconcile()
    assert pr.check.conclusion == "failure"


def test_a_cell_whose_task_was_dropped_does_not_stay_running(github, start_drci):
    drci, repo = start_drci(executors="acme/*=actions"), repo_with(github, SUITE)
    pr, drci.held_back = opened(drci, repo), (RunCell,)
    say(drci, pr, "/te-ci")
    assert check_json(pr)["running"]

    drci.due = [(after, 0) for task, _ in drci.due for after in when_dropped(task)]
    drci.settle()
    assert (pr.check.conclusion, reasons(pr)) == ("failure", ["diagnosis_crashed"])


def test_a_command_whose_refresh_was_lost_still_starts_its_cells(github, start_drci):
    drci, repo = start_drci(executors="acme/*=actions"), repo_with(github, SUITE)
    pr = opened(drci, repo)
    pr.ci({"unit": None})
    drci.wait(hours=7)
    drci.held_back = (Refresh,)
    say(drci, pr, "/te-ci")
    drci.due, drci.held_back = [], ()
    drci.reconcile()
    assert len(repo.dispatches) == 1


def test_a_log_that_takes_too_long_to_redact_is_diagnosed_but_not_stored(drci, repo, monkeypatch):
    seconds = itertools.count(step=20)
    monkeypatch.setattr("drci.store.logs.time", SimpleNamespace(thread_time=seconds.__next__))
    pr = open_pull(repo)
    run = pr.ci({"unit": "step 1 loss 2.0\n" * 20_000 + SHAPES})
    drci.settle()
    assert SHAPES_ERROR in summary(pr)
    assert drci.bot.store.of(repo.id).logs.first_lines(f"actions-{run.jobs['unit'].id}") == []
