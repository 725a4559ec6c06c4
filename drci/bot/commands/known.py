"""`/drci known`: excuse a failure while an issue about it is open."""

from dataclasses import replace

from drci.bot.commands.request import Request, finding_named
from drci.bot.evidence.assess import assess_now
from drci.bot.notes import QUEUE_FAILURE
from drci.bot.pulls import waivers
from drci.bot.pulls.replies import refusal
from drci.model import Reason
from drci.report.notices import ReplyKind


def known(request: Request, finding_id: str, issue: int) -> None:
    scope = request.scope
    in_queue = scope.data.notes.get(QUEUE_FAILURE, request.pull.number)
    assessed = assess_now(scope, request.pull)
    findings = (*(in_queue.findings if in_queue else ()), *assessed.findings)
    finding = finding_named(replace(assessed, findings=findings), finding_id)
    if finding.reason is Reason.CONFLICT or finding.failure.vague:
        raise refusal(ReplyKind.CANNOT_WAIVE)
    if not scope.github.is_open_issue(issue):
        raise refusal(ReplyKind.ISSUE_NOT_OPEN, issue=issue)
    waivers.waive(scope, finding, issue)
