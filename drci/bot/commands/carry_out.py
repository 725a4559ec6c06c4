"""Hand an allowed command to the file that is named for it."""

import drci_rerun as policy
from drci.bot.commands.bisect import bisect
from drci.bot.commands.cancel import cancel
from drci.bot.commands.compare import compare
from drci.bot.commands.known import known
from drci.bot.commands.mute import set_muted
from drci.bot.commands.refresh import refresh
from drci.bot.commands.request import Request
from drci.bot.commands.rerun import rerun
from drci.bot.commands.run import run


def carry_out(request: Request, command: policy.Command) -> None:
    match command:
        case policy.Run(words):
            run(request, words)
        case policy.Rerun() | policy.RerunJob():
            rerun(request, command)
        case policy.Cancel():
            cancel(request)
        case policy.Refresh():
            refresh(request)
        case policy.Mute() | policy.Unmute():
            set_muted(request, command)
        case policy.Known(finding, issue):
            known(request, finding, issue)
        case policy.Compare(finding):
            compare(request, finding)
        case policy.Bisect(finding):
            bisect(request, finding)
