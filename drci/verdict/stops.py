"""Which jobs kept a job from running, had it cancelled, or made a gate fail."""

from collections.abc import Sequence

from drci.model import NO_PASS, Job, Provider, Role, RoleSource, Run, Status
from drci.verdict.executions import age, newest
from drci.verdict.setup import Setup


def stopped_by(job: Job, together: Sequence[Job], run: Run | None, setup: Setup) -> tuple[str, ...]:
    if job.is_from_another_system and job.status is Status.NOT_RUN:
        failed = (other for other in newest(together) if _can_stop_others(other))
        return tuple(other.name for other in failed if _system_of(other) == _system_of(job))
    is_failed_gate = job.role is Role.GATE and job.status is Status.FAILED
    if not is_failed_gate and not (run and job.status in (Status.NOT_RUN, Status.CANCELLED)):
        return ()
    if job.status is Status.NOT_RUN and setup.leaves_out(setup.declared(job, run), run):
        return ()
    at_the_time = {
        other.name: other
        for other in sorted(together, key=attempt_order)
        if other.name != job.name and (not run or other.attempt <= job.attempt)
    }
    suspects = [other for other in at_the_time.values() if _can_stop_others(other)]
    if job.status is Status.CANCELLED:
        return tuple(other.name for other in suspects if _failed_fast(other, job, run, setup))
    return tuple(other.name for other in suspects if _is_needed(other, job, run, setup))


def _can_stop_others(job: Job) -> bool:
    """To the jobs that wait for it, one with `continue-on-error` has passed."""
    may_fail = job.is_optional and job.role_source is not RoleSource.CONFIG
    return job.status in NO_PASS and not may_fail


def _failed_fast(failed: Job, cancelled: Job, run: Run | None, setup: Setup) -> bool:
    """A run that a person or a newer run stopped is itself called cancelled."""
    ours, theirs = ({each.id for each in setup.declared(job, run)} for job in (cancelled, failed))
    same_matrix = bool(ours & theirs) or not (ours and theirs)
    by_failure = failed.status is Status.FAILED and run and run.conclusion != "cancelled"
    return bool(by_failure) and same_matrix and failed.role is not Role.GATE


def _is_needed(other: Job, job: Job, run: Run | None, setup: Setup) -> bool:
    if declared := setup.declared(job, run):
        upstream = {name for each in declared for name in each.upstream}
        theirs = {each.id for each in setup.declared(other, run)}
        return bool(upstream & theirs) or (bool(upstream) and not theirs)
    if job.role is Role.GATE:
        was_sent = other.provider == Provider.REPORT and job.role_source is RoleSource.CONFIG
        is_of_its_system = run is not None or was_sent or _system_of(other) == _system_of(job)
        return other.role is not Role.GATE and is_of_its_system
    # A job that needs nothing is skipped at the start, before another can have failed.
    return not (job.finished_at and other.finished_at) or job.finished_at >= other.finished_at


def _system_of(status: Job) -> str:
    """`buildkite` for `buildkite/trainer/gpu`, and `ci/circleci` for `ci/circleci: gpu`."""
    name = status.name.partition(" / ")[0].partition(" (")[0]
    return name.partition(":" if ":" in name else "/")[0]


def attempt_order(job: Job) -> tuple[int, object]:
    return job.attempt, age(job)
