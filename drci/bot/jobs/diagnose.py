"""Read a failed job's log, annotations and reports, and store what they say."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from drci.bot.affected import readers_of_job
from drci.bot.jobs import statuses as other_ci
from drci.bot.jobs.artifacts import read_reports
from drci.bot.scope import Scope
from drci.bot.tasks import Again, Diagnose, FollowUps
from drci.diagnosis import diagnose, diagnose_junit, diagnose_text
from drci.github.errors import ApiError, UnavailableError
from drci.logs.junit import JUnitReport
from drci.model import Category, Diagnosis, Failure, Gap, Job, Provider, Status, UserError
from drci.providers import actions
from drci.store.database import DatabaseDownError

log = logging.getLogger(__name__)

# A log can reach GitHub's storage some time after its job ends.
WAITS_FOR_LATE_LOG = (20, 300)
ROUNDS_WHILE_UNAVAILABLE = 12


def on_diagnose(scope: Scope, task: Diagnose) -> FollowUps:
    job = scope.data.jobs.get(task.job_key)
    if job is None:
        return []
    waits: list[float] = list(WAITS_FOR_LATE_LOG)
    if job.gap in (Gap.UNREAD, Gap.NO_LOG, Gap.CRASHED):
        try:
            job = read(scope, job)
        except ApiError as error:
            log.warning("no log for %s: %s", job.key, error)
            job = replace(job, gap=Gap.NO_LOG)
            scope.data.jobs.save(job)
            if isinstance(error, UnavailableError):
                waits = [max(2.0**n, error.retry_after) for n in range(ROUNDS_WHILE_UNAVAILABLE)]
    follow_ups = readers_of_job(scope, job)
    return [*follow_ups, Again(waits)] if job.gap is Gap.NO_LOG else follow_ups


def read(scope: Scope, job: Job) -> Job:
    """Diagnoses and stores the job. An error of our own is stored as a gap."""
    with TemporaryDirectory(prefix="drci-") as folder:
        try:
            job = _read(scope, job, Path(folder) / "job.log")
        except (ApiError, DatabaseDownError):
            raise
        except Exception:
            log.exception("diagnosis of %s crashed", job.key)
            job = replace(job, gap=Gap.CRASHED)
    scope.data.jobs.save(job)
    return job


def read_all(scope: Scope, jobs: Iterable[Job]) -> list[Job]:
    return [read(scope, job) if job.gap is Gap.UNREAD else job for job in jobs]


def _read(scope: Scope, job: Job, path: Path) -> Job:
    if job.provider is not Provider.ACTIONS:
        return _diagnosed(scope, job, path, other_ci.save_log(scope, job, path), [])
    workflows = scope.github.workflows
    annotated: tuple[Failure, ...] = ()
    if job.status is Status.CANCELLED:
        # A job that hit its time limit is also called cancelled.
        annotated = _annotated_failures(scope, job)
        if not any(failure.category is Category.TIMEOUT for failure in annotated):
            return replace(job, gap=None)
    gap = actions.save_log(workflows, actions.id_of(job), path)
    artifacts = actions.reports_of(workflows, job)
    read = _diagnosed(scope, job, path, gap, read_reports(scope, artifacts).junit)
    if job.status is Status.CANCELLED or all(_says_little(each) for each in read.failures):
        annotated = annotated or _annotated_failures(scope, job)
    if annotated:
        kept = [f for f in read.failures if not _says_little(f) and not _is_cancellation(f)]
        gap = None if read.gap is Gap.NO_LOG else read.gap
        read = replace(read, failures=(*kept, *annotated), gap=gap)
    return replace(read, status=Status.FAILED)


def _diagnosed(
    scope: Scope, job: Job, path: Path, gap: Gap | None, junit: list[JUnitReport]
) -> Job:
    rules, diagnosis = scope.config.rules, Diagnosis()
    if gap is not Gap.NO_LOG:
        try:
            diagnosis = diagnose(path, rules=rules, failed=True, junit=junit)
            scope.data.logs.save(job.key, path)
        except UserError as error:
            log.warning("unreadable log of %s: %s", job.key, error)
            gap = Gap.NO_LOG
    if gap is Gap.NO_LOG:
        found = (diagnose_junit(report, rules=rules).failures for report in junit)
        diagnosis = Diagnosis(tuple(failure for failures in found for failure in failures))
    head, base = diagnosis.tested_merge or (None, None)
    return replace(
        job,
        failures=diagnosis.failures,
        flaky_tests=diagnosis.flaky_tests,
        base_sha=base if head == job.sha else None,
        gap=gap,
    )


def _annotated_failures(scope: Scope, job: Job) -> tuple[Failure, ...]:
    """Lost runners and time limits, which a log cannot tell."""
    text = "\n".join(scope.github.workflows.annotations(actions.id_of(job)))
    failures = diagnose_text(text).failures if text.strip() else ()
    return tuple(
        replace(failure, line=None)
        for failure in failures
        if failure.category in (Category.INFRA, Category.TIMEOUT) and not _is_cancellation(failure)
    )


def _says_little(failure: Failure) -> bool:
    return failure.category is Category.UNKNOWN


def _is_cancellation(failure: Failure) -> bool:
    return "operation was canceled" in failure.text
