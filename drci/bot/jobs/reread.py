"""Read a stored log again when the rules have changed, so that like is compared with like."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from drci.bot.jobs.signatures import hand_over
from drci.bot.notes import REREAD, REREAD_IN_VAIN
from drci.bot.scope import Scope
from drci.diagnosis.job import diagnosed_again
from drci.model import Gap, Job, Status

log = logging.getLogger(__name__)

JOBS_OF_A_WAIVER = 3


def reread(scope: Scope, jobs: Iterable[Job]) -> list[Job]:
    """The jobs as today's rules see them. One stays as it is without a log, or past the budget."""
    return [_reread(scope, job) if _is_outdated(scope, job) else job for job in jobs]


def reread_waived(scope: Scope) -> None:
    """A waiver follows its failure to the new signature only when that job is read again."""
    waivers = scope.data.waivers.all()
    if waivers and not _is_done(scope, ""):
        history = scope.data.history
        newest = (history.with_signature(each.signature, JOBS_OF_A_WAIVER) for each in waivers)
        _reread_all(scope, "", [failed.job for found in newest for failed in found])


def reread_history(scope: Scope, names: Collection[str], since: datetime) -> None:
    """Earlier failures of these jobs, which show whether a failure comes and goes."""
    for name in names:
        if not _is_done(scope, name):
            _reread_all(scope, name, scope.data.jobs.failed_since(name, since))


def _is_done(scope: Scope, subject: str) -> bool:
    return scope.data.notes.get(REREAD, subject) == scope.rules_digest


def _reread_all(scope: Scope, subject: str, jobs: Sequence[Job]) -> None:
    reread(scope, jobs)
    if not scope.has_logs_to_reread:
        scope.data.notes.put(REREAD, subject, scope.rules_digest)


def _is_outdated(scope: Scope, job: Job) -> bool:
    was_read = job.status is Status.FAILED and job.gap in (None, Gap.LOG_CUT)
    return was_read and bool(job.failures) and job.rules != scope.rules_digest


def _reread(scope: Scope, given: Job) -> Job:
    """The caller's job may be a copy that was filed under another commit, or is out of date."""
    stored = scope.data.jobs.get(given.key) or given
    if _is_outdated(scope, stored) and _can_be_read(scope, stored) and scope.may_reread_a_log():
        stored = _read_stored_log(scope, stored)
    return replace(
        given, failures=stored.failures, other_errors=stored.other_errors, rules=stored.rules
    )


def _can_be_read(scope: Scope, job: Job) -> bool:
    tried = scope.data.notes.get(REREAD_IN_VAIN, job.key) == scope.rules_digest
    return not tried and bool(scope.data.logs.first_lines(job.key))


def _read_stored_log(scope: Scope, job: Job) -> Job:
    with TemporaryDirectory(prefix="drci-") as folder:
        path = Path(folder, "job.log")
        with path.open("wb") as file:
            file.writelines(scope.data.logs.whole(job.key))
        if again := diagnosed_again(job, path, scope.config.rules):
            return hand_over(scope, job, again)
    log.warning("the stored log of %s could not be read again", job.key)
    scope.data.notes.put(REREAD_IN_VAIN, job.key, scope.rules_digest)
    return job
