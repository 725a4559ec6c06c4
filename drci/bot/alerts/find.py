"""Gather the evidence for a repository's troubles."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from drci.bot.evidence.broken import broken_on
from drci.bot.evidence.origins import with_pulls
from drci.bot.evidence.period import period_of
from drci.bot.jobs.reread import reread
from drci.bot.scope import Scope
from drci.history import troubles
from drci.history.breakages import Breakage
from drci.model import TROUBLE_DAYS, Summary, Trouble


def find_troubles(scope: Scope, summaries: Sequence[Summary]) -> list[Trouble]:
    since = scope.bot.now() - timedelta(days=TROUBLE_DAYS)
    period = period_of(scope.data, scope.repo.default_branch, since)
    return [
        *troubles.of_breakages(_broken(scope), summaries),
        *troubles.of_hosts(period.failed),
        *troubles.of_flakes(period.flakes, scope.config.alerts.flakes),
    ]


def _broken(scope: Scope) -> list[Breakage]:
    """As today's rules see it, so that one cause does not go by two names."""
    branch = scope.repo.default_branch
    broken = broken_on(scope.data, branch)
    jobs = [job for each in broken for job in each.jobs]
    if reread(scope, jobs, can_wait=True) != jobs:
        broken = broken_on(scope.data, branch)
    origins = with_pulls(scope, branch, [each.origin for each in broken])
    return [replace(each, origin=origin) for each, origin in zip(broken, origins, strict=True)]
