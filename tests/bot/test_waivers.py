"""A known failure is excused only while its issue is open."""

from tests.bot.commanding import ASSERTION, findings, opened, say
from tests.bot.stories import verdicts


def test_closing_the_issue_turns_the_check_red_at_once(drci, repo):
    repo.ci({"unit": None})
    pr, issue = opened(drci, repo), repo.open_issue()
    pr.ci({"unit": ASSERTION})
    drci.settle()
    say(drci, pr, f"/drci known {findings(pr)[0]['id']} #{issue.number}")
    assert (verdicts(pr), pr.check.conclusion) == (["known"], "success")

    issue.close()
    drci.settle()
    assert (verdicts(pr), pr.check.conclusion) == (["new"], "failure")
