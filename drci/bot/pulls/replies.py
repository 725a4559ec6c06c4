"""How a command says no."""

import logging
from collections.abc import Sequence

from drci.bot.pulls import publish
from drci.bot.scope import Scope
from drci.github.errors import RefusedError
from drci.report.notices import Reply, ReplyKind, render_reply, reply_marker

log = logging.getLogger(__name__)


class CommandRefusedError(Exception):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.kind)
        self.reply = reply


def refusal(kind: ReplyKind, **values: object) -> CommandRefusedError:
    shown = {name: str(value) for name, value in values.items() if value is not None}
    return CommandRefusedError(Reply(kind, shown))


def answer(scope: Scope, pull: int, asked_in: int, replies: Sequence[Reply], to: str = "") -> None:
    """One comment for each request, however often this is called."""
    bodies = [
        render_reply(asked_in, reply, scope.style, "" if index else to)
        for index, reply in enumerate(replies)
        if reply not in replies[:index]
    ]
    try:
        if bodies:
            publish.post_once(scope, pull, reply_marker(asked_in), "\n\n".join(bodies))
    except RefusedError as error:
        log.warning("cannot reply on #%d: %s", pull, error)
