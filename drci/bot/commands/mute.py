"""`/drci mute` and `/drci unmute`: for one pull request, or for all of an author's."""

import drci_rerun as policy
from drci.bot.commands.request import Request


def set_muted(request: Request, command: policy.Mute | policy.Unmute) -> None:
    data, muted = request.scope.data, isinstance(command, policy.Mute)
    if command.me:
        data.muted_authors.set_muted(request.user, muted)
    else:
        data.pulls.set_muted(request.pull.number, muted)
