"""Which pull request landed a commit, where its message names none, or the wrong one."""

import pytest

from tests.bot.commanding import (
    findings,
    opened,
)
from tests.bot.landing import broken, drci, land, repo
from tests.bot.stories import (
    SHAPES,
    failing_pull,
)
from tests.harness import summary

__all__ = ["drci", "repo"]


def test_rebased_pull_requests_are_named_whatever_their_messages_say(drci, repo):
    def rebase(message):
        pr = opened(drci, repo, {f"{message[0]}.py": ""}, title=message)
        return pr.number, pr.rebase()

    land(drci, repo, 100, {"unit": None})
    (first, before), (second, _) = rebase("Add a test"), rebase("Follow up on the review (#77)")
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert findings(pr)[0]["origin"]["pulls"] == [first, second]
    repo.ci({"unit": None}, sha=before)
    drci.settle()
    assert f"broken on main by #{second}" in summary(pr)


def rebased(drci, repo, *messages):
    """Merges a pull request with a commit for each message. Returns its number."""
    pr = opened(drci, repo, {f"{len(repo.issues)}.py": ""})
    for message in messages:
        pr.push({f"{pr.number}.py": message}, message)
    drci.wait(hours=1)
    pr.rebase()
    return pr.number


def test_a_range_that_one_rebased_pull_request_fills_names_it(drci, repo):
    land(drci, repo, 100, {"unit": None})
    number = rebased(drci, repo, "Follow up on the review (#77)", "Add a test")
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert f"broken on main by #{number}" in summary(pr)
    assert findings(pr)[0]["broken_by"] == {"sha": repo.head(), "pull": number}
    assert findings(pr)[0]["origin"]["pulls"] == [number]
    assert broken(drci, repo)[0].origin.culprit.pull == number


@pytest.mark.parametrize("before", ["a push", "another rebase"])
def test_a_rebased_pull_request_is_not_named_for_what_landed_before_it(drci, repo, before):
    land(drci, repo, 100, {"unit": None})
    if before == "a push":
        repo.push("main", {"a.py": ""}, "Tidy up")
    else:
        rebased(drci, repo, "Tidy up")
    number = rebased(drci, repo, "Add a test")
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert findings(pr)[0]["broken_by"] is None and number in findings(pr)[0]["origin"]["pulls"]


def test_an_earlier_commit_of_a_rebased_pull_request_is_named_by_its_number(drci, repo):
    land(drci, repo, 100, {"unit": None})
    number = rebased(drci, repo, "Add a test")
    first = repo.tip().parents[0].sha
    repo.ci({"unit": SHAPES}, sha=first)
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert findings(pr)[0]["broken_by"] == {"sha": first, "pull": number}


def test_titles_at_both_ends_of_a_rebase_do_not_mislead(drci, repo):
    land(drci, repo, 100, {"unit": None})
    pr = opened(drci, repo, title="Fix the loader (#77)")
    pr.push({"saver.py": ""}, "Fix the saver (#78)")
    pr.rebase()
    repo.ci({"unit": SHAPES})
    held = failing_pull(repo, SHAPES)
    drci.settle()
    assert f"broken on main by #{pr.number}" in summary(held)


@pytest.mark.parametrize("is_tested", [True, False])
def test_a_push_that_only_mentions_a_merged_pull_request_does_not_blame_it(drci, repo, is_tested):
    land(drci, repo, 100, {"unit": None})
    (innocent := opened(drci, repo)).merge()
    if is_tested:
        repo.ci({"unit": None})
    pushed = repo.push("main", {"a.py": ""}, f"Follow up (#{innocent.number})")
    repo.ci({"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert findings(pr)[0]["broken_by"] == ({"sha": pushed, "pull": None} if is_tested else None)


def test_a_rebased_pull_request_is_not_blamed_past_the_revert_of_an_earlier_commit(drci, repo):
    land(drci, repo, 100, {"unit": None})
    rebased(drci, repo, "Add a test")
    undone = repo.tip().parents[0].sha
    repo.ci({"unit": SHAPES})
    repo.push("main", {"a.py": ""}, f"Undo it\n\nThis reverts commit {undone}.")
    land(drci, repo, 102, {"unit": SHAPES})
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert findings(pr)[0]["broken_by"] is None


def test_without_ci_on_main_a_rebased_title_does_not_hide_the_merged_run(drci, repo):
    failing_pull(repo, None).merge()
    breaker = opened(drci, repo, {"loader.py": ""})
    breaker.push({"saver.py": ""}, "Fix the saver (#77)")
    breaker.ci({"unit": SHAPES})
    drci.wait(hours=1)
    breaker.rebase()
    pr = failing_pull(repo, SHAPES)
    drci.settle()
    assert f"broken on main by #{breaker.number}" in summary(pr)
