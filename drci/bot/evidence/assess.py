"""Judge a head's failures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from drci.bot.evidence.base import tested_base
from drci.bot.evidence.gather import gather
from drci.bot.evidence.head import Head, load_head
from drci.bot.jobs.diagnose import read_all
from drci.bot.jobs.record import sync_head
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps
from drci.github.errors import ApiError
from drci.model import Finding, Pull
from drci.verdict import Evidence, judge, newest


@dataclass(frozen=True)
class Assessment:
    head: Head
    findings: tuple[Finding, ...]
    base_branch: str
    base_sha: str | None
    """The tested base that the summary shows."""


def assess(scope: Scope, head: Head) -> Assessment:
    evidence = gather(scope, head.pull, head.jobs)
    findings = judge(head.pull, head.jobs, evidence, scope.bot.now())
    base_sha = _shown_base(scope, head, findings, evidence)
    return Assessment(head, findings, evidence.base_branch, base_sha)


def assess_now(scope: Scope, pull: Pull) -> Assessment:
    """For a caller that cannot wait for the head's logs to be read by other tasks."""
    sync_head(scope, pull)
    read_all(scope, scope.data.jobs.on(pull.head_sha))
    return assess(scope, load_head(scope, pull))


def pending_diagnoses(scope: Scope, head: Head) -> FollowUps:
    """A summary waits for these. Each of them asks for a refresh when it is done."""
    return [Diagnose(scope.repo.id, job.key) for job in head.unread]


def _shown_base(
    scope: Scope, head: Head, findings: Sequence[Finding], evidence: Evidence
) -> str | None:
    """That of the most important finding, or else of the job that finished last."""
    if failed := [job for finding in findings for job in finding.jobs]:
        return evidence.tested_base.get(failed[0].key)
    started = [job for job in newest(head.jobs) if job.started_at and (job.run_id or job.cell)]
    with suppress(ApiError):
        if started:
            last = max(started, key=lambda job: (job.started_at, job.key))
            return tested_base(scope, head.pull, last, head.jobs)
    return None
