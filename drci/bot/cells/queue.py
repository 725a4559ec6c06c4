"""Which cells a pull request needs. A queued cell is a running job; a refresh launches it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

from drci.bot.cells import budget as budgeting
from drci.bot.notes import LOOKED_FOR_FIX
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, RunCell
from drci.model import Category, Cell, Job, Provider, Pull, Reason, Status, Summary, Verdict

KEY_PREFIX = "cell-"
WAITS_FOR_FIX = timedelta(days=7)


def for_head(scope: Scope, pull: Pull, cells: Iterable[Cell], base: str, asker: str) -> list[Job]:
    """The jobs to queue. `asker` names the request, so that a repeat of it gives the same keys."""
    code = code_of(pull.head_sha, base)
    earlier = [job for job in scope.data.jobs.on(pull.head_sha) if job.code == code]
    earlier = [job for job in earlier if job.pull == pull.number and not job.experiment]
    jobs = []
    for cell in dict.fromkeys(cells):
        job = _queued(scope, f"{asker}:{cell.name}", cell, pull.head_sha, base)
        executions = [other for other in earlier if other.cell == cell and other.key != job.key]
        if all(other.status is not Status.RUNNING for other in executions):
            jobs.append(replace(job, pull=pull.number, attempt=len(executions) + 1))
    return jobs


def queue_on_head(scope: Scope, pull: Pull, jobs: Iterable[Job]) -> None:
    """A cell that is still running on an older base gives way."""
    running = [job for job in _running(scope) if job.pull == pull.number and not job.experiment]
    for job in jobs:
        for older in running:
            if older.cell == job.cell and older.code != job.code:
                cancel(scope, older)
        scope.data.jobs.add(job)


def repeat_of(scope: Scope, job: Job) -> Job:
    """The same cell on the same merge, to be queued."""
    assert job.cell and job.base_sha
    again = _queued(scope, f"again:{job.key}", job.cell, job.sha, job.base_sha)
    return replace(again, pull=job.pull, attempt=job.attempt + 1)


def queue_experiment(scope: Scope, pull: Pull, job: Job, repeats: int, asker: str) -> None:
    assert job.cell and job.base_sha
    for index in range(repeats):
        for branch in (scope.evidence_branch(pull), None):
            repeat = _queued(scope, f"{asker}:{index}:{branch}", job.cell, job.sha, job.base_sha)
            changes = replace(repeat, pull=pull.number, branch=branch, code=repeat.key)
            scope.data.spending.add(repeat.key, pull.number, job.gpu_minutes)
            scope.data.jobs.add(replace(changes, experiment=True))


def run_on_base(scope: Scope, summary: Summary) -> Summary:
    """Runs each failed cell once on its base, for all pull requests."""
    branch, waiting = scope.evidence_branch(summary.pull), []
    for finding in summary.findings:
        for job in finding.jobs if finding.reason is Reason.NO_BASE_RESULT else ():
            if job.cell and job.base_sha:
                base = _queue_on_base(scope, job, branch, job.base_sha)
                waiting += [finding.id] if base.status is Status.RUNNING else []
    running = summary.running or bool(waiting)
    return replace(summary, running=running, running_on_base=tuple(dict.fromkeys(waiting)))


def look_for_fixes(scope: Scope) -> FollowUps:
    """No CI runs cells on the base, so a broken one is tried on the base's tip now and then."""
    bot, notes = scope.bot, scope.data.notes
    if bot.shadow or not bot.starts_jobs or not scope.config.retries.automatic:
        return []
    blocked = {
        (scope.evidence_branch(summary.pull), job.name): job
        for summary in scope.data.pulls.open_summaries_with_findings()
        for finding in summary.findings
        if finding.verdict is Verdict.TRUNK and not finding.base_fixed_by
        for job in finding.jobs
        if job.cell and job.finished_at and bot.now() - job.finished_at < WAITS_FOR_FIX
    }
    tips = {branch: scope.github.tip(branch) for branch in {branch for branch, _ in blocked}}
    follow_ups: FollowUps = []
    for (branch, name), job in blocked.items():
        for_day = budgeting.left(scope, budgeting.NO_PULL).for_day
        is_due = tips[branch] != job.base_sha and not notes.get(LOOKED_FOR_FIX, (branch, name))
        if is_due and job.gpu_minutes <= max(for_day, 0):
            base = _queue_on_base(scope, job, branch, tips[branch])
            if base.status is Status.RUNNING:
                scope.data.spending.add(base.key, budgeting.NO_PULL, job.gpu_minutes)
                notes.put(LOOKED_FOR_FIX, (branch, name), True)
                follow_ups.append(RunCell(scope.repo.id, base.key))
    return follow_ups


def launches(scope: Scope, pull: Pull) -> FollowUps:
    if scope.bot.shadow or not scope.bot.starts_jobs:
        return []
    waiting = (job for job in _running(scope) if job.pull in (pull.number, None) and not job.run_id)
    return [RunCell(scope.repo.id, job.key) for job in waiting]


def cancel_superseded(scope: Scope, pull: Pull) -> None:
    for job in _running(scope):
        if job.pull == pull.number and (job.sha != pull.head_sha or not pull.open):
            cancel(scope, job)


def cancel_all(scope: Scope, pull: Pull) -> int:
    return len([cancel(scope, job) for job in _running(scope) if job.pull == pull.number])


def cancel(scope: Scope, job: Job) -> Job:
    """A local or Slurm executor watches the stored status, and stops when it changes."""
    if job.run_id and not scope.bot.shadow:
        scope.github.workflows.cancel(job.run_id)
    cancelled = replace(job, status=Status.CANCELLED, finished_at=scope.bot.now())
    if scope.data.jobs.save(cancelled, only_if=Status.RUNNING):
        # If it had started, its executor reports what it used.
        scope.data.spending.settle(job.key, 0)
    return cancelled


def met_a_fault(job: Job) -> bool:
    return any(each.category in (Category.INFRA, Category.HARDWARE) for each in job.failures)


def head_of(job: Job) -> str | None:
    """None for a cell that runs on the base alone."""
    return None if job.branch else job.sha


def code_of(head: str | None, base: str) -> str:
    return f"cell:{head or ''}:{base}"


def _queue_on_base(scope: Scope, failed: Job, branch: str, sha: str) -> Job:
    """One that told nothing is tried again, but only after the cell has run on a head again."""
    assert failed.cell
    attempt = 1
    while True:
        seed = f"base:{branch}:{sha}:{failed.name}:{attempt}"
        queued = _queued(scope, seed, failed.cell, None, sha)
        base = scope.data.jobs.add(replace(queued, branch=branch, attempt=attempt))
        ended_at = base.finished_at or base.started_at
        is_older = ended_at and failed.started_at and ended_at < failed.started_at
        if not (is_older and _was_unlucky(base)):
            return base
        attempt += 1


def _was_unlucky(job: Job) -> bool:
    never_started = job.status is Status.NOT_RUN and not job.finished_at
    return never_started or job.status is Status.CANCELLED or bool(job.gap) or met_a_fault(job)


def _running(scope: Scope) -> list[Job]:
    return [job for job in scope.data.jobs.running() if job.provider is Provider.CELL]


def _queued(scope: Scope, seed: str, cell: Cell, head: str | None, base: str) -> Job:
    return Job(
        key=KEY_PREFIX + sha256(f"{scope.repo.id}:{seed}".encode()).hexdigest()[:16],
        name=cell.name,
        provider=Provider.CELL,
        status=Status.RUNNING,
        sha=head or base,
        code=code_of(head, base),
        base_sha=base,
        started_at=scope.bot.now(),
        cell=cell,
    )
