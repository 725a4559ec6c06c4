"""`/drci bisect`: find the commit that broke a cell on the base."""

from drci.bot.cells import bisect as search
from drci.bot.commands.request import Request, check_executor, finding_named
from drci.bot.evidence.assess import assess_now
from drci.bot.notes import Bisection
from drci.bot.pulls.replies import refusal
from drci.model import Verdict
from drci.report.notices import ReplyKind, values_of_origin


def bisect(request: Request, typed: str) -> None:
    scope = request.scope
    assessed = assess_now(scope, request.pull)
    finding, branch = finding_named(assessed, typed), assessed.base_branch
    if finding.verdict is not Verdict.TRUNK:
        raise refusal(ReplyKind.NOT_BROKEN_ON_BASE, branch=branch)
    if finding.origin and finding.origin.culprit:
        raise refusal(ReplyKind.CULPRIT_KNOWN, **values_of_origin(branch, finding.origin))
    if not (failed := search.cheapest_failed(scope, branch, finding)):
        known = values_of_origin(branch, finding.origin) if finding.origin else {}
        raise refusal(ReplyKind.NO_CELL_TO_BISECT, **known)
    check_executor(scope)
    cause = finding.failure.cause
    name, earlier = f"{request.name}:{cause}", search.bisection_of(scope, branch, cause)
    if earlier and earlier.id == name:
        return
    asker = request.pull.number, request.user
    wanted = Bisection(name, branch, cause, failed.name, failed.sha, *asker)
    if (earlier and not earlier.ended) or not search.begin(scope, wanted, earlier):
        raise refusal(ReplyKind.ALREADY_BISECTING)
