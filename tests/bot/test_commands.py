"""What people type, and what drci answers."""

import pytest

from drci_rerun.commands import USAGE
from tests.bot.commanding import (
    ASSERTION,
    OTHER_ASSERTION,
    SUITE,
    findings,
    finish_cells,
    names,
    opened,
    replies,
    repo_with,
    reruns_sent,
    running_cells,
    say,
)
from tests.bot.stories import verdicts
from tests.harness import summaries, summary

SUITES = """
[suites.core]
command = "pytest core"
[suites.layers]
command = "pytest layers"
tags = ["pytorch"]
[suites.sharding]
command = "pytest sharding"
tags = ["jax"]
[suites.convergence]
command = "pytest convergence"
tags = ["pytorch"]
level = 1
"""


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


def test_suites_tags_and_levels_are_taken_in_any_order_and_case(github, drci):
    repo = repo_with(github, SUITES)
    pr = opened(drci, repo)
    for command, expected in {
        "/te-ci": ["core", "layers", "sharding"],
        "/te-ci pytorch": ["layers"],
        "/te-ci core jax": ["core", "sharding"],
        "/te-ci pytorch L0 l1": ["convergence", "layers"],
        "Looks good.\r\n/DRCI Run l1  PyTorch\r\n": ["convergence"],
    }.items():
        assert say(drci, pr, command) == ""
        assert names(running_cells(repo)) == expected
        finish_cells(drci, repo)
    assert "All 4 jobs passed" in summary(pr)


def test_the_alias_is_configurable(github, drci):
    repo = repo_with(github, 'alias = "gpu"\n' + SUITE)
    pr = opened(drci, repo)
    assert say(drci, pr, "/te-ci") == ""
    assert not repo.dispatches
    say(drci, pr, "/gpu")
    assert names(repo.dispatches) == ["sums"]


def test_help_is_for_anyone_and_in_the_repositorys_languages(github, drci):
    pr = opened(drci, repo_with(github, 'languages = ["en", "zh"]'))
    reply = say(drci, pr, "/drci help", "stranger")
    assert all(usage.replace("|", "\\|") in reply for usage in USAGE.values())
    assert "显示本列表" in reply


def test_a_misspelling_gets_the_nearest_valid_word(github, drci):
    repo = repo_with(github, SUITES)
    pr = opened(drci, repo)
    pr.ci({"unit": ASSERTION})
    for typed, meant in {
        "/teci": "te-ci`",
        "/drci rerum": "`rerun`",
        "/te-ci pytroch": "`pytorch`",
        "/drci rerun faild": "`failed`",
        "/drci rerun CI / unti": "`CI / unit`",
        "/drci approve": "drci approve SHA`",
    }.items():
        assert meant in say(drci, pr, typed)
    assert f"`{findings(pr)[0]['id']}`" in say(drci, pr, "/drci known 1234567 #1")
    assert not repo.dispatches


def test_the_reaction_comes_first_and_a_command_runs_once_however_often_it_arrives(github, drci):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    seen = len(github.requests)
    command = pr.comment("maintainer", "/te-ci\n/drci rerum\n/drci compare 1234567")
    delivery = github.deliveries[-1]
    drci.settle()
    writes = [path for method, path, _ in github.requests[seen:] if method == "POST"]
    assert writes[0].endswith(f"/comments/{command.id}/reactions")
    finish_cells(drci, repo)

    github.deliver(delivery)
    delivery.headers["X-GitHub-Delivery"] = "the same comment under another id"
    github.deliver(delivery)
    drci.settle()
    assert command.reactions == ["eyes"]
    assert len(repo.dispatches) == 1
    (reply,) = replies(pr)
    assert reply.count("@maintainer") == 1
    assert "`rerum` is not a command" in reply
    assert "no finding `1234567`" in reply


def test_quoted_fenced_and_edited_commands_and_those_of_bots_do_nothing(github, drci):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    texts = ["> /te-ci", "```\n/te-ci\n```", "    /te-ci", "Try /te-ci", "/lgtm", "Thanks!"]
    comments = [pr.comment("maintainer", text) for text in texts]
    comments[-1].edit("/te-ci")
    repo.grant("renovate[bot]", "write")
    comments.append(pr.comment("renovate[bot]", "/te-ci"))
    comments.append(repo.open_issue().comment("maintainer", "/te-ci"))
    drci.settle()
    assert not any(comment.reactions for comment in comments)
    assert not repo.dispatches
    assert not pr.bot_comments


@pytest.mark.parametrize("arrived", [True, False])
def test_a_reply_whose_answer_was_lost_is_posted_once(github, drci, repo, arrived):
    pr = opened(drci, repo)
    github.fail("POST", r"/issues/\d+/comments$", after_effect=arrived)
    pr.comment("contributor", "/drci rerum")
    drci.wait(minutes=1)
    assert len(replies(pr)) == 1


def test_an_outage_in_the_middle_of_a_comment_repeats_none_of_its_commands(github, drci):
    repo = repo_with(github, SUITE)
    pr, issue = opened(drci, repo), repo.open_issue()
    pr.ci({"unit": ASSERTION})
    drci.settle()
    github.fail("GET", rf"/issues/{issue.number}$", times=4)
    pr.comment("maintainer", f"/te-ci\n/drci known {findings(pr)[0]['id']} #{issue.number}")
    drci.wait(minutes=1)
    assert (len(repo.dispatches), verdicts(pr), replies(pr)) == (1, ["known"], [])


def test_a_locked_conversation_stops_no_command(github, drci):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    github.fail("POST", "/reactions$", 403, message="Issue is locked")
    say(drci, pr, "/te-ci")
    assert len(repo.dispatches) == 1


def test_a_comment_that_github_refuses_holds_up_neither_the_check_nor_the_cells(github, drci):
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    pr.ci({"lint": None}, name="Lint")
    drci.settle()
    github.fail("POST", "/comments$", 403, times=99, message="Issue is locked")
    pr.ci({"unit": ASSERTION})
    drci.settle()
    assert pr.check.conclusion == "failure"
    say(drci, pr, "/te-ci")
    assert len(repo.dispatches) == 1


@pytest.mark.parametrize("all_checks", [False, True])
def test_githubs_rerun_of_our_check_refreshes_and_reruns_nothing(github, drci, repo, all_checks):
    pr = opened(drci, repo)
    pr.ci({"unit": ASSERTION})
    drci.settle()
    github.drop_webhooks()
    pr.ci({"unit": None})
    github.resume_webhooks()
    pr.check.rerequest(suite=all_checks)
    drci.settle()
    assert (pr.check.conclusion, reruns_sent(github), replies(pr)) == ("success", [], [])


def test_refresh_finds_what_no_webhook_told_and_repairs_the_comment(github, drci, repo):
    pr = opened(drci, repo)
    github.hold_webhooks()
    pr.ci({"unit": ASSERTION})
    github.held.clear()
    github.resume_webhooks()
    say(drci, pr, "/drci refresh", "contributor")
    written = summary(pr)
    assert "the loss went up" in written

    summaries(pr)[0].edit(written.replace("the loss went up", "all is well"), by="maintainer")
    say(drci, pr, "/drci refresh", "contributor")
    assert summary(pr) == written


def test_mute_hides_the_comment_and_leaves_the_check(drci, repo):
    first, second = opened(drci, repo), opened(drci, repo, {"b.py": ""})
    for pr in (first, second):
        pr.ci({"unit": ASSERTION})

    def shown_after(command, user="contributor"):
        say(drci, first, command, user)
        return bool(summaries(first)), bool(summaries(second))

    assert shown_after("/drci mute", "stranger") == (True, True)
    assert shown_after("/drci mute") == (False, True)
    assert first.check.conclusion == "failure"
    assert shown_after("/drci unmute") == (True, True)
    assert shown_after("/drci mute me") == (False, False)
    assert shown_after("/drci unmute me") == (True, True)


def test_known_excuses_a_failure_on_every_pull_request_while_its_issue_is_open(drci, repo):
    repo.ci({"unit": None})
    first, second = opened(drci, repo), opened(drci, repo, {"b.py": ""})
    other = opened(drci, repo, {"c.py": ""})
    issue = repo.open_issue()
    for pr, log in ((first, ASSERTION), (second, ASSERTION), (other, OTHER_ASSERTION)):
        pr.ci({"unit": log})
    drci.settle()
    command = f"/drci known {findings(first)[0]['id']} #"

    assert "needs write access" in say(drci, first, f"{command}{issue.number}", "contributor")
    assert "not an open issue" in say(drci, first, f"{command}{second.number}")
    assert verdicts(first) == ["new"]
    assert say(drci, first, f"{command}{issue.number}") == ""
    assert [verdicts(pr) for pr in (first, second, other)] == [["known"], ["known"], ["new"]]
    assert second.check.conclusion == "success"

    drci.wait(days=31)
    drci.sweep()
    assert [pr.check.conclusion for pr in (first, second)] == ["failure", "failure"]


def test_a_bare_exit_status_cannot_be_known(drci, repo):
    pr, issue = opened(drci, repo), repo.open_issue()
    pr.ci({"unit": "building"})
    drci.settle()
    assert "too vague" in say(drci, pr, f"/drci known {findings(pr)[0]['id']} #{issue.number}")
    assert pr.check.conclusion == "failure"


def test_shadow_mode_obeys_nothing(github, start_drci):
    drci = start_drci(executors="acme/*=actions", shadow=True)
    repo = repo_with(github, SUITE)
    pr = opened(drci, repo)
    command = pr.comment("maintainer", "/te-ci\n/drci help")
    drci.settle()
    assert not (command.reactions or repo.dispatches or pr.bot_comments)
