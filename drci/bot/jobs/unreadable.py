"""Ask again for the logs that could not be read."""

from collections.abc import Collection, Iterable

from drci.bot.notes import UNREADABLE
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, Later, ReadAgain
from drci.model import NO_PASS, Gap, Job, Provider

MOST_ASKED_FOR = 200
SECONDS_APART = 2
# drci has all that these will ever give it.
NOTHING_TO_FETCH = (Provider.STATUS, Provider.CELL, Provider.REPORT)


def is_unreadable(job: Job) -> bool:
    has_gap = job.gap in (Gap.NO_LOG, Gap.CRASHED)
    return job.status in NO_PASS and has_gap and job.provider not in NOTHING_TO_FETCH


def note_if_unreadable(scope: Scope, job: Job) -> None:
    """The note is not renewed, so the asking ends when it expires."""
    if is_unreadable(job):
        scope.data.notes.remember(UNREADABLE, job.key, lambda: True)


def ask_for_noted(scope: Scope) -> FollowUps:
    jobs = map(scope.data.jobs.get, scope.data.notes.all(UNREADABLE))
    return _ask_for(scope, filter(None, jobs), can_wait=True)


def ask_on(scope: Scope, shas: Collection[str]) -> FollowUps:
    jobs = (job for sha in shas for job in scope.data.jobs.on(sha))
    return _ask_for(scope, jobs, can_wait=False)


def _ask_for(scope: Scope, jobs: Iterable[Job], can_wait: bool) -> FollowUps:
    wanted = [ReadAgain(scope.repo.id, job.key, can_wait) for job in jobs if is_unreadable(job)]
    turns = enumerate(wanted[:MOST_ASKED_FOR])
    return [Later(turn * SECONDS_APART, task) if turn else task for turn, task in turns]
