"""A pass goes stale when it is old and the base has moved."""

from datetime import timedelta
from itertools import pairwise

import pytest

from drci.bot.pulls import stale
from tests.bot.commanding import (
    ASSERTION,
    SUITE,
    buttons,
    finish_cells,
    opened,
    reminders,
    repo_with,
    say,
)
from tests.harness import summaries, summary

HOLD = "[stale]\nhold_check = true\n"


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


def passed(drci, repo, files=None, **options):
    pr = opened(drci, repo, files, **options)
    pr.ci({"unit": None})
    drci.settle()
    return pr


def let_base_move(drci, repo, days=8, files=None):
    repo.push("main", files or {"other.py": f"# {drci.github.now()}"})
    drci.wait(days=days)
    drci.sweep()


def test_one_reminder_says_what_moved_and_how_to_get_a_fresh_run(drci, repo):
    repo.push("main", {"loss.py": "a\nb\nc\nd\ne\n"})
    pr = opened(drci, repo, {"train.py": "steps = 2\n", "loss.py": "A\nb\nc\nd\ne\n"})
    repo.push("main", {"train.py": "steps = 2\n"})  # CI has tested this commit already.
    pr.ci({"unit": None})
    repo.push("main", {"loss.py": "a\nb\nc\nd\nE\n"})
    let_base_move(drci, repo, days=6)
    assert not pr.bot_comments

    drci.wait(days=1)
    drci.sweep()
    (reminder,) = reminders(pr)
    for words in (
        "CI passed 7 days ago",
        "`main` has moved by 2 commits",
        "changed there: `loss.py`.",
        "still merges cleanly",
        "update the branch",
    ):
        assert words in reminder
    assert "/te-ci" not in reminder
    assert pr.check.conclusion == "success"

    pr.bot_comments[0].delete()
    let_base_move(drci, repo)
    assert not pr.bot_comments


def test_a_reminder_waits_until_github_knows_whether_it_conflicts(drci, repo):
    pr = passed(drci, repo)
    repo.mergeable_lag = 2
    let_base_move(drci, repo, files={"train.py": "steps = 9\n"})
    (reminder,) = reminders(pr)
    assert "now conflicts" in reminder
    assert "Resolve the conflict" in reminder


def test_there_is_no_reminder_until_the_base_moves(drci, repo):
    pr = passed(drci, repo)
    drci.wait(days=8)
    drci.sweep()
    assert not reminders(pr)
    let_base_move(drci, repo, days=1)
    assert reminders(pr)


def test_drafts_and_muted_closed_failing_and_untested_pull_requests_are_skipped(drci, repo):
    draft = passed(drci, repo, {"a.py": ""}, draft=True)
    muted, closed, due = (passed(drci, repo, {f"{name}.py": ""}) for name in "bcd")
    quiet = passed(drci, repo, {"e.py": ""}, author="reviewer")
    failing, untested = opened(drci, repo, {"f.py": ""}), opened(drci, repo, {"g.py": ""})
    failing.ci({"unit": ASSERTION})
    say(drci, muted, "/drci mute")
    say(drci, quiet, "/drci mute me", "reviewer")
    closed.close()
    let_base_move(drci, repo)
    assert [pr for pr in repo.pulls if reminders(pr)] == [due]

    draft.set_draft(False)
    say(drci, muted, "/drci unmute")
    drci.sweep()
    assert [pr for pr in repo.pulls if reminders(pr)] == [draft, muted, due]
    assert not untested.bot_comments


@pytest.mark.parametrize(("days", "expected"), [(2, 1), (0, 0)])
def test_the_number_of_days_is_configurable_and_zero_turns_it_off(github, drci, days, expected):
    repo = repo_with(github, f"[stale]\ndays = {days}")
    pr = passed(drci, repo)
    let_base_move(drci, repo, days=3)
    assert len(reminders(pr)) == expected


def test_a_new_commit_clears_the_reminder_and_can_get_its_own(drci, repo):
    pr = passed(drci, repo)
    let_base_move(drci, repo)
    pr.update_branch()
    pr.ci({"unit": None})
    drci.settle()
    assert not pr.bot_comments
    let_base_move(drci, repo)
    (reminder,) = reminders(pr)
    assert pr.head in reminder


def test_the_check_is_held_until_a_fresh_run_and_nothing_less(github, drci):
    repo = repo_with(github, HOLD + SUITE)
    pr = opened(drci, repo)
    run = pr.ci({"unit": None})
    say(drci, pr, "/te-ci")
    finish_cells(drci, repo)
    let_base_move(drci, repo)
    assert "`/te-ci`" in reminders(pr)[0]
    assert "is held" in reminders(pr)[0]
    assert (pr.check.conclusion, buttons(pr)) == ("failure", ["fresh-run"])

    run.rerun("all").finish("unit")  # GitHub tests the old merge again.
    pr.ci({"label": None}, "Labeller", event="pull_request_target")
    repo.status(pr.head, "cla", "success")
    drci.settle()
    assert (len(reminders(pr)), pr.check.conclusion) == (1, "failure")

    pr.press("fresh-run", "contributor")
    drci.settle()
    assert (len(reminders(pr)), pr.check.conclusion) == (1, None)
    finish_cells(drci, repo)
    assert (reminders(pr), pr.check.conclusion) == ([], "success")

    let_base_move(drci, repo)
    assert (reminders(pr), pr.check.conclusion) == ([], "failure")
    pr.merge()
    drci.settle()
    assert "needs a fresh run" not in summary(pr)


def test_pull_requests_older_than_the_installation_are_found(github, drci):
    repo = repo_with(github, "", installed=False)
    pr = repo.open_pull({"train.py": "steps = 2\n"})
    pr.ci({"unit": None})
    repo.push("main", {"other.py": ""})
    github.advance(timedelta(days=20, hours=1))
    repo.install()
    drci.settle()
    drci.sweep()
    assert "CI passed 20 days ago" in reminders(pr)[0]
    assert not summaries(pr)


def test_a_sweep_paces_an_installation_and_the_next_goes_on_from_there(github, drci, monkeypatch):
    monkeypatch.setattr(stale, "PULLS_PER_SWEEP", 3)
    repos = [github.create_repo(f"acme/{name}", installed=False) for name in ("a", "b")]
    pulls = [repo.open_pull({f"{name}.py": ""}) for repo in repos for name in "xy"]
    for pr in pulls:
        pr.ci({"unit": None})
    for repo in repos:
        repo.push("main")
        repo.install()
    drci.wait(days=8)
    before = len(github.requests)
    drci.sweep()
    times = sorted(each.created_at for pr in pulls for each in pr.bot_comments)
    assert len(times) == 3
    assert all(later - earlier > timedelta(seconds=10) for earlier, later in pairwise(times))
    assert len(github.requests) - before < 3 * 20

    drci.sweep()
    assert [len(reminders(pr)) for pr in pulls] == [1] * 4
    before = len(github.requests)
    drci.sweep()
    assert len(github.requests) - before <= 2 * len(repos)


@pytest.mark.parametrize("arrived", [True, False])
def test_a_reminder_whose_answer_was_lost_is_posted_once(github, drci, repo, arrived):
    pr = passed(drci, repo)
    github.fail("POST", r"/issues/\d+/comments$", after_effect=arrived)
    let_base_move(drci, repo)
    drci.sweep()
    assert len(reminders(pr)) == 1


def test_a_locked_conversation_is_not_tried_every_hour(github, drci, repo):
    passed(drci, repo)
    github.fail("POST", r"/issues/\d+/comments$", 403, times=9, message="Issue is locked")
    let_base_move(drci, repo)
    drci.sweep()
    assert [status for _, _, status in github.requests].count(403) == 1
