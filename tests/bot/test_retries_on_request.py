"""`/drci rerun`, the check's buttons, and the rerun link where there is no public URL."""

import re

import pytest

from tests.bot.commanding import (
    ASSERTION,
    CONFLICT,
    NETWORK,
    OTHER_ASSERTION,
    approved,
    buttons,
    findings,
    opened,
    replies,
    repo_with,
    reruns_sent,
    say,
)
from tests.fake_github.story.runs import play
from tests.harness import summary

RESULTS = {"lint": None, "data": NETWORK, "unit (fp16)": ASSERTION}


@pytest.fixture
def repo(github):
    return repo_with(github, "[retries]\nautomatic = false")


def test_the_author_reruns_what_the_words_name(drci, repo):
    pr = approved(drci, repo)
    run = pr.ci(RESULTS)
    for words, expected in {
        "": ["data", "unit (fp16)"],
        "UNIT (fp16)": ["unit (fp16)"],
        "`CI / lint`": ["lint"],
        "all": ["lint", "data", "unit (fp16)"],
    }.items():
        assert say(drci, pr, f"/drci rerun {words}", "contributor") == ""
        assert run.running == expected
        play(run, {name: RESULTS[name] for name in expected})

    pr = approved(drci, repo)
    run = pr.ci(RESULTS)
    assert say(drci, pr, "/drci rerun Flaky", "contributor") == ""
    assert run.running == ["data"]


def test_a_rerun_waits_for_its_run_and_is_not_asked_for_twice(drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["unit", "lint"])
    run.finish("unit", "failure", ASSERTION)
    assert say(drci, pr, "/drci rerun failed") == ""
    assert "will start when the other jobs of its run have finished" in summary(pr)
    assert "already running" in say(drci, pr, "/drci rerun")
    run.finish("lint")
    drci.settle()
    run.finish("unit", "failure", ASSERTION)
    drci.settle()
    assert (run.attempt, run.running) == (2, [])

    assert say(drci, pr, f"/drci rerun {findings(pr)[0]['id']}") == ""
    assert (run.attempt, run.running) == (3, ["unit"])


def test_cancelled_jobs_are_rerun_as_the_comment_suggests(drci, repo):
    pr = opened(drci, repo)
    run = pr.start_run(jobs=["unit"])
    run.cancel()
    assert say(drci, pr, "/drci rerun") == ""
    assert run.running == ["unit"]


def test_a_rerun_that_cannot_help_is_refused_with_what_would(github, drci, repo):
    repo.ci({"unit": ASSERTION})
    pr, conflicting = opened(drci, repo), opened(drci, repo, {"b.py": ""})
    assert "nothing to rerun" in say(drci, pr, "/drci rerun")
    run = pr.ci({"unit": ASSERTION})
    conflicting.ci({"unit": CONFLICT})
    repo.push("main", {"loss.py": "fixed\n"})
    repo.ci({"unit": None})
    assert "would test the old merge again. Update the branch" in say(drci, pr, "/drci rerun")
    assert "has a merge conflict" in say(drci, conflicting, "/drci rerun")
    conflicting.close()
    assert "this PR is closed" in say(drci, conflicting, "/drci rerun")
    assert not reruns_sent(github)

    say(drci, pr, "/drci rerun unit")
    assert run.running == ["unit"]


def test_githubs_refusal_reaches_the_person_who_asked(github, drci, repo):
    pr = opened(drci, repo)
    pr.ci({"unit": None})
    github.fail("POST", "/rerun", 403, message="Resource not accessible by integration")
    assert "Resource not accessible by integration" in say(drci, pr, "/drci rerun all")
    assert pr.check.conclusion == "success"


def test_a_run_that_was_deleted_does_not_stall_the_comment(drci, repo):
    pr = opened(drci, repo)
    run = pr.ci({"unit": ASSERTION})
    drci.settle()
    del repo.runs[run.id]
    assert "GitHub refused" in say(drci, pr, "/drci rerun")
    assert "The rerun was refused" in summary(pr)


def test_with_no_public_url_the_link_leads_to_the_job_and_shows_the_command(drci, repo):
    pr = approved(drci, repo)
    run = pr.ci({"unit (fp16, *)": ASSERTION, "data": OTHER_ASSERTION})
    drci.settle()
    link = f"rerun]({run.jobs['unit (fp16, *)'].html_url}) or comment `"
    command = re.search(re.escape(link) + "([^`]+)`", summary(pr))[1]
    assert say(drci, pr, command, "contributor") == ""
    assert run.running == ["unit (fp16, *)"]


@pytest.mark.parametrize(
    ("button", "expected"), [("rerun-failed", ["data", "unit (fp16)"]), ("rerun-flaky", ["data"])]
)
def test_a_button_of_the_check_reruns_once_for_a_double_click(drci, repo, button, expected):
    pr = approved(drci, repo)
    run = pr.ci(RESULTS)
    drci.settle()
    assert buttons(pr) == ["rerun-failed", "rerun-flaky"]
    pr.press(button, "contributor")
    pr.press(button, "contributor")
    drci.settle()
    assert (run.attempt, run.running, replies(pr)) == (2, expected, [])


def test_a_button_checks_who_pressed_it_and_on_which_commit(github, drci, repo):
    pr = opened(drci, repo)
    pr.ci(RESULTS)
    drci.settle()
    check = pr.check
    for user in ("stranger", "contributor"):
        check.press("rerun-failed", user)
        drci.settle()
    pr.push({"train.py": "steps = 3\n"})
    pr.ci(RESULTS)
    check.press("rerun-failed", "maintainer")
    drci.settle()
    stranger, author, late = replies(pr)
    assert "@stranger Only the author" in stranger
    assert "@contributor Nothing was started: this commit comes from a fork" in author
    assert "not the head of this PR" in late
    assert not reruns_sent(github)
