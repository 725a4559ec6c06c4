"""Cells that drci runs on the base by itself, since no CI runs them there."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from drci.bot.cells import budget
from drci.bot.cells.queue import met_a_fault, queued
from drci.bot.notes import LOOKED_FOR_FIX
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, RunCell
from drci.model import Finding, Job, Status, Verdict
from drci.verdict import awaiting_base

WAITS_FOR_FIX = timedelta(days=7)


def run_on_base(scope: Scope, branch: str, findings: Iterable[Finding]) -> tuple[str, ...]:
    """Runs each failed cell once on its base, for all pull requests. Returns who waits, by id."""
    waiting = [
        finding.id
        for finding, job in awaiting_base(findings)
        if job.cell and job.base_sha
        if _is_being_settled(scope, finding, job, branch, job.base_sha)
    ]
    return tuple(dict.fromkeys(waiting))


def _is_being_settled(scope: Scope, finding: Finding, job: Job, branch: str, sha: str) -> bool:
    """A cell that has passed on this base is run there again only as a retry would be."""
    if not (finding.outbreak and job.cell):
        return _queue_on_base(scope, job, branch, sha).status is Status.RUNNING
    results = scope.data.jobs.on_branch(branch, [sha], [job.name])
    if any(result.status is Status.RUNNING for result in results):
        return True
    fits = job.gpu_minutes <= max(budget.left(scope, budget.NO_PULL).for_day, 0)
    if not (scope.config.retries.automatic and fits and finding.proof):
        return False
    again = queued(scope, f"base-again:{finding.proof.key}:{job.name}", job.cell, None, sha)
    again = scope.data.jobs.add(replace(again, branch=branch, attempt=len(results) + 1))
    scope.data.spending.add(again.key, budget.NO_PULL, job.gpu_minutes)
    return again.status is Status.RUNNING


def look_for_fixes(scope: Scope) -> FollowUps:
    """A cell that is broken on the base is tried on the base's tip now and then."""
    if not scope.config.retries.automatic:
        return []
    now, notes = scope.bot.now(), scope.data.notes
    blocked = {
        (scope.evidence_branch(summary.pull), job.name): job
        for summary in scope.data.pulls.open_summaries_with_findings()
        for finding in summary.findings
        if finding.verdict is Verdict.TRUNK and not finding.base_fixed_by
        for job in finding.jobs
        if job.cell and job.finished_at and now - job.finished_at < WAITS_FOR_FIX
    }
    tips = {branch: scope.github.tip(branch) for branch in {branch for branch, _ in blocked}}
    follow_ups: FollowUps = []
    for (branch, name), job in blocked.items():
        for_day, subject = budget.left(scope, budget.NO_PULL).for_day, (branch, name)
        is_due = tips[branch] != job.base_sha and not notes.get(LOOKED_FOR_FIX, subject)
        if is_due and job.gpu_minutes <= max(for_day, 0):
            base = _queue_on_base(scope, job, branch, tips[branch])
            if base.status is Status.RUNNING:
                scope.data.spending.add(base.key, budget.NO_PULL, job.gpu_minutes)
                notes.put(LOOKED_FOR_FIX, subject, True)
                follow_ups.append(RunCell(scope.repo.id, base.key))
    return follow_ups


def _queue_on_base(scope: Scope, failed: Job, branch: str, sha: str) -> Job:
    """One that told nothing is tried again, but only after the cell has run on a head again."""
    assert failed.cell
    attempt = 1
    while True:
        seed = f"base:{branch}:{sha}:{failed.name}:{attempt}"
        job = queued(scope, seed, failed.cell, None, sha)
        base = scope.data.jobs.add(replace(job, branch=branch, attempt=attempt))
        ended_at = base.finished_at or base.started_at
        is_older = ended_at and failed.started_at and ended_at < failed.started_at
        if not (is_older and _was_unlucky(base)):
            return base
        attempt += 1


def _was_unlucky(job: Job) -> bool:
    never_started = job.status is Status.NOT_RUN and not job.finished_at
    return never_started or job.status is Status.CANCELLED or bool(job.gap) or met_a_fault(job)
