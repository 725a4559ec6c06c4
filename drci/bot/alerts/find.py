"""Gather the evidence for a repository's troubles."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from drci.bot.evidence.broken import broken_on
from drci.bot.evidence.setup import workflows_of
from drci.bot.jobs.reread import reread
from drci.bot.notes import MERGE_GROUP
from drci.bot.scope import Scope
from drci.history import troubles
from drci.history.breakages import Breakage
from drci.model import TROUBLE_DAYS, Job, Role, Summary, Trouble
from drci.store.history import Failed
from drci.verdict.roles import with_role
from drci.verdict.setup import Setup
from drci.workflow_files import Change

MOST_FAILED_JOBS, PASSED_JOBS_SEARCHED = 5000, 50_000


def find_troubles(scope: Scope, summaries: Sequence[Summary]) -> list[Trouble]:
    history, since = scope.data.history, scope.bot.now() - timedelta(days=TROUBLE_DAYS)
    failed = [
        replace(each, pull=each.pull or _queued_pull(scope, each.job))
        for each in history.failed(history.start_of_newest_failed(since, MOST_FAILED_JOBS))
        if not each.job.experiment
    ]
    passed = [
        replace(job, pull=job.pull or _queued_pull(scope, job))
        for job in history.passed_after_retrying_tests(since, PASSED_JOBS_SEARCHED)
        if not job.experiment
    ]
    return [
        *troubles.of_breakages(_broken(scope), summaries),
        *troubles.of_hosts(failed),
        *troubles.of_flakes(_repeated_tests(scope, failed), passed, scope.config.alerts.flakes),
    ]


def _broken(scope: Scope) -> list[Breakage]:
    """As today's rules see it, so that one cause does not go by two names."""
    broken = broken_on(scope.data, scope.repo.default_branch)
    jobs = [job for each in broken for job in each.jobs]
    if reread(scope, jobs, can_wait=True) == jobs:
        return broken
    return broken_on(scope.data, scope.repo.default_branch)


def _repeated_tests(scope: Scope, failed: Sequence[Failed]) -> list[Failed]:
    """A gate passes with the jobs that it collects, and a chore once a label or title is mended."""
    repeated = [each for each in failed if each.passed_too or each.job.flaky_tests]
    if not repeated:
        return []
    branch = scope.repo.default_branch
    change = Change(0, branch, branch, from_fork=False, files=())
    setup = Setup(change, scope.config, *workflows_of(scope, branch))

    def does_tests(job: Job) -> bool:
        if job.flaky_tests or any(failure.tests for failure in job.failures):
            return True
        run = scope.data.runs.get(job.run_id, job.attempt) if job.run_id and not job.cell else None
        cast = with_role(job, run, setup, job.status)
        return cast.role is not Role.GATE and not cast.is_chore

    return [each for each in repeated if does_tests(each.job)]


def _queued_pull(scope: Scope, job: Job) -> int | None:
    entry = None if job.branch else scope.data.notes.get(MERGE_GROUP, job.sha)
    return entry.pull if entry else None
