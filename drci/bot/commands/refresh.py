"""`/drci refresh`: make the next refresh trust nothing that it knows of GitHub."""

from drci.bot.commands.request import Request
from drci.bot.jobs.record import forget_sync
from drci.bot.pulls import publish


def refresh(request: Request) -> None:
    forget_sync(request.scope, request.pull.head_sha)
    publish.forget_written(request.scope, request.pull)
