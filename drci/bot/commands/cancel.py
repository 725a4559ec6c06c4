"""`/drci cancel`: stop the cells, and withdraw the reruns that have not started."""

from drci.bot.cells import queue
from drci.bot.commands.request import Request
from drci.bot.pulls import reruns
from drci.bot.pulls.replies import refusal
from drci.report.notices import ReplyKind


def cancel(request: Request) -> None:
    scope, pull = request.scope, request.pull
    if not queue.cancel_all(scope, pull) + reruns.call_off(scope, pull):
        raise refusal(ReplyKind.NOTHING_TO_CANCEL)
