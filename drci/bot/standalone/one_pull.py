"""Summarise one pull request on request, starting nothing and writing no check."""

from dataclasses import replace

from drci.bot.pulls import publish
from drci.bot.scope import Bot, Scope
from drci.bot.standalone.loop import drain
from drci.bot.tasks import Refresh
from drci.model import Repo, Summary
from drci.report.comment import SUMMARY_MARKER, render_summary

# Long enough for a second look at `mergeable`, which the first look only sets going.
PATIENCE_SECONDS = 3


def summarise(bot: Bot, repo: Repo, number: int) -> tuple[Summary, str]:
    """Also the text of its comment."""
    drain(replace(bot, shadow=True), [Refresh(repo.id, number)], PATIENCE_SECONDS)
    scope = Scope(bot, repo)
    summary = scope.data.pulls.summary(number)
    assert summary
    return summary, render_summary(summary, scope.style)


def post(bot: Bot, repo: Repo, number: int, body: str) -> str:
    """Keeps one comment for each token's owner, and returns its address."""
    scope = Scope(bot, repo)
    if earlier := publish.own_comments(scope, number, SUMMARY_MARKER):
        comment_id = earlier[0].id
        if earlier[0].body.strip() != body.strip():
            scope.github.edit_comment(comment_id, body)
    else:
        comment_id = scope.github.post_comment(number, body)
        _delete_earlier(scope, number, comment_id)
    return f"{repo.url}/pull/{number}#issuecomment-{comment_id}"


def _delete_earlier(scope: Scope, number: int, posted_id: int) -> None:
    """An App's token learns whose it is only from the comment that it has posted."""
    summaries = [c for c in scope.github.comments(number) if c.body.startswith(SUMMARY_MARKER)]
    owner = next((comment.author for comment in summaries if comment.id == posted_id), None)
    for comment in summaries:
        if comment.author == owner and comment.id < posted_id:
            scope.github.delete_comment(comment.id)
