"""From what is stored about a head to its summary."""

from collections.abc import Sequence
from contextlib import suppress

from drci.bot.evidence import base as bases
from drci.bot.evidence import gather as evidence
from drci.bot.evidence.head import jobs_of_head, skipped_beside
from drci.bot.jobs import diagnose as diagnosing
from drci.bot.jobs.record import sync_head, testing_runs
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps
from drci.github.errors import ApiError
from drci.model import Finding, Gap, Job, Pull, Status, Summary
from drci.verdict import Evidence, answer, judge, newest


def assess(scope: Scope, pull: Pull) -> Summary:
    jobs = jobs_of_head(scope, pull)
    gathered = evidence.gather(scope, pull, jobs)
    findings = judge(pull, jobs, gathered, scope.bot.now())
    running = any(job.status is Status.RUNNING for job in jobs if not job.experiment) or not all(
        run.conclusion for run in testing_runs(scope, pull.head_sha)
    )
    current = newest(jobs)
    return Summary(
        repo=scope.repo,
        pull=pull,
        base_sha=_shown_base(scope, pull, jobs, findings, gathered),
        answer=answer(jobs, findings, running),
        running=running,
        jobs=current + skipped_beside(scope, pull, current),
        findings=findings,
        config_error=scope.config_error,
        base_branch=gathered.base_branch,
    )


def assess_now(scope: Scope, pull: Pull) -> Summary:
    """For a caller that cannot wait for the head's logs to be read by other tasks."""
    sync_head(scope, pull)
    diagnosing.read_all(scope, scope.data.jobs.on(pull.head_sha))
    return assess(scope, pull)


def pending_diagnoses(scope: Scope, sha: str) -> FollowUps:
    """A summary waits for these. Each of them asks for a refresh when it is done."""
    unread = (job for job in scope.data.jobs.on(sha) if job.gap is Gap.UNREAD)
    return [Diagnose(scope.repo.id, job.key) for job in unread]


def _shown_base(
    scope: Scope, pull: Pull, jobs: Sequence[Job], findings: Sequence[Finding], gathered: Evidence
) -> str | None:
    """That of the most important finding, or else of the job that finished last."""
    if failed := [job for finding in findings for job in finding.jobs]:
        return gathered.tested_base.get(failed[0].key)
    started = [job for job in newest(jobs) if job.started_at and (job.run_id or job.cell)]
    with suppress(ApiError):
        if started:
            last = max(started, key=lambda job: (job.started_at, job.key))
            return bases.tested_base(scope, pull, last, jobs)
    return None
