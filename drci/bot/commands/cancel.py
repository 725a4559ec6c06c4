"""`/drci cancel`: stop the cells and the bisects, and withdraw the reruns that have not started."""

from drci.bot.cells import bisect, queue
from drci.bot.commands.request import Request
from drci.bot.notes import Bisection
from drci.bot.pulls import reruns
from drci.bot.pulls.replies import refusal
from drci.report.notices import ReplyKind


def cancel(request: Request) -> None:
    """A bisect serves other pull requests too, so their authors cannot stop it."""
    scope, pull = request.scope, request.pull
    stopped = queue.cancel_all(scope, pull) + reruns.call_off(scope, pull)
    bisections = _bisections(request)
    if request.has_write_access:
        for bisection in bisections:
            bisect.cancel(scope, bisection)
    elif bisections and not stopped:
        raise refusal(ReplyKind.NEEDS_WRITE_ACCESS)
    if not (stopped or bisections):
        raise refusal(ReplyKind.NOTHING_TO_CANCEL)


def _bisections(request: Request) -> list[Bisection]:
    """Those that were asked for in the pull request, or that its summary shows."""
    scope, pull = request.scope, request.pull
    summary = scope.data.pulls.summary(pull.number)
    shown = {each.failure.cause for each in summary.findings if each.bisect} if summary else set()
    return [
        each
        for each in bisect.running_bisections(scope)
        if each.asked_in == pull.number
        or (each.cause in shown and each.branch == scope.evidence_branch(pull))
    ]
