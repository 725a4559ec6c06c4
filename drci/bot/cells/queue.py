"""Which cells a pull request needs. A queued cell is a running job; a refresh launches it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from hashlib import sha256

from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, RunCell
from drci.matrix.executor import Ticket
from drci.model import (
    CELL_KEY,
    INFRASTRUCTURE,
    Cell,
    Job,
    Provider,
    Pull,
    Status,
)


def for_head(scope: Scope, pull: Pull, cells: Iterable[Cell], base: str, asker: str) -> list[Job]:
    """The jobs to queue. `asker` names the request, so that a repeat of it gives the same keys."""
    code = _code_of(pull.head_sha, base)
    earlier = [job for job in scope.data.jobs.on(pull.head_sha) if job.code == code]
    earlier = [job for job in earlier if job.pull == pull.number and not job.experiment]
    jobs = []
    for cell in dict.fromkeys(cells):
        job = queued(scope, f"{asker}:{cell.name}", cell, pull.head_sha, base)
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
    again = queued(scope, f"again:{job.key}", job.cell, job.sha, job.base_sha)
    return replace(again, pull=job.pull, attempt=job.attempt + 1)


def queue_experiment(scope: Scope, pull: Pull, job: Job, repeats: int, asker: str) -> None:
    assert job.cell and job.base_sha
    for index in range(repeats):
        for branch in (scope.evidence_branch(pull), None):
            repeat = queued(scope, f"{asker}:{index}:{branch}", job.cell, job.sha, job.base_sha)
            changes = replace(repeat, pull=pull.number, branch=branch, code=repeat.key)
            scope.data.spending.add(repeat.key, pull.number, job.gpu_minutes)
            scope.data.jobs.add(replace(changes, experiment=True))


def launches(scope: Scope, pull: Pull) -> FollowUps:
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
    if job.run_id:
        scope.github.workflows.cancel(job.run_id)
    cancelled = replace(job, status=Status.CANCELLED, finished_at=scope.bot.now())
    if scope.data.jobs.save(cancelled, only_if=Status.RUNNING):
        # If it had started, its executor reports what it used.
        scope.data.spending.settle(job.key, 0)
    return cancelled


def met_a_fault(job: Job) -> bool:
    return any(each.category in INFRASTRUCTURE for each in job.failures)


def ticket_of(scope: Scope, job: Job) -> Ticket:
    assert job.cell and job.base_sha
    pull = scope.data.pulls.get(job.pull or 0)
    return Ticket(
        id=job.key.removeprefix(CELL_KEY),
        cell=job.cell,
        pull=job.pull,
        head=None if job.branch else job.sha,
        base=job.base_sha,
        branch=job.branch or (scope.evidence_branch(pull) if pull else ""),
        experiment=job.experiment,
    )


def key_of(ticket: Ticket) -> str:
    return CELL_KEY + ticket.id


def job_of(ticket: Ticket, queued_at: datetime) -> Job:
    return Job(
        key=key_of(ticket),
        name=ticket.cell.name,
        provider=Provider.CELL,
        status=Status.RUNNING,
        sha=ticket.head or ticket.base,
        code=_code_of(ticket.head, ticket.base),
        branch=None if ticket.head else ticket.branch,
        pull=ticket.pull,
        base_sha=ticket.base,
        started_at=queued_at,
        cell=ticket.cell,
        experiment=ticket.experiment,
    )


def queued(scope: Scope, seed: str, cell: Cell, head: str | None, base: str) -> Job:
    """The same seed gives the same key. The caller adds the pull request or the branch."""
    cell_id = key_for(scope, seed).removeprefix(CELL_KEY)
    return job_of(Ticket(cell_id, cell, None, head, base, ""), scope.bot.now())


def key_for(scope: Scope, seed: str) -> str:
    return CELL_KEY + sha256(f"{scope.repo.id}:{seed}".encode()).hexdigest()[:16]


def _code_of(head: str | None, base: str) -> str:
    return f"cell:{head or ''}:{base}"


def _running(scope: Scope) -> list[Job]:
    return [job for job in scope.data.jobs.running() if job.provider == Provider.CELL]
