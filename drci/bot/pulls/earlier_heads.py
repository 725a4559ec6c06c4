"""With no database, the comment is the record of the heads on which something is still due."""

from datetime import UTC, datetime, timedelta

from drci.bot.jobs.record import sync_commit
from drci.bot.pulls.publish import own_comments
from drci.bot.scope import Scope
from drci.model import Pull, Status
from drci.report.comment import SUMMARY_MARKER, heads_in
from drci.verdict import newest

MOST_HEADS_RECALLED = 5
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def recall(scope: Scope, pull: Pull) -> None:
    for comment in own_comments(scope, pull.number, SUMMARY_MARKER):
        for place, sha in enumerate(heads_in(comment.body)):
            if sha != pull.head_sha:
                sync_commit(scope, sha)
                scope.data.heads.record(pull.number, sha, LONG_AGO + timedelta(seconds=place))


def worth_recalling(scope: Scope, pull: Pull) -> list[str]:
    """Those with a job that did not pass there and has not run on a later head, oldest first."""
    earlier = [sha for sha in scope.data.heads.of(pull.number) if sha != pull.head_sha]
    last = {
        job.name: job
        for sha in (*earlier, pull.head_sha)
        for job in newest(scope.data.jobs.on(sha))
        if not job.cell and job.status is not Status.NOT_RUN
    }
    open_ = {job.sha for job in last.values() if job.status is not Status.PASSED}
    return [sha for sha in (*earlier, pull.head_sha) if sha in open_][-MOST_HEADS_RECALLED:]
