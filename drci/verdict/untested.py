"""Required tests that did not run. They are never green, whoever is to blame."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

from drci.arrange import grouped
from drci.model import (
    Awaited,
    Category,
    Doubt,
    Failure,
    Finding,
    Job,
    Provider,
    Pull,
    Reason,
    Run,
    Status,
)
from drci.verdict.executions import stopped_early
from drci.verdict.setup import Setup
from drci.workflow_files import Work


def untested(current: Sequence[Job], findings: Sequence[Finding]) -> tuple[str, ...]:
    """The names of the jobs that something kept from their tests, unless that is waived."""
    judged = [(job.name, finding.reason) for finding in findings for job in finding.jobs]
    waived = {name for name, _ in judged} - {
        name for name, why in judged if why is not Reason.WAIVED
    }
    waived |= {job.name for job in current if job.stopped_by and waived >= set(job.stopped_by)}
    suites_that_ran = {job.cell.suite for job in current if job.cell and _has_result(job)}

    def lacks_tests(job: Job) -> bool:
        if job.status is Status.FAILED:
            return stopped_early(job)
        if job.status is Status.NOT_RUN and job.cell:
            return job.cell.suite not in suites_that_ran or not job.finished_at or bool(job.doubt)
        if job.status is Status.NOT_RUN and not job.doubt:
            return not waived.issuperset(job.stopped_by)
        return job.status in (Status.CANCELLED, Status.NOT_RUN)

    return tuple(
        job.name
        for job in current
        if job.is_required_test and job.name not in waived
        if lacks_tests(job)
    )


def _has_result(job: Job) -> bool:
    return job.status in (Status.PASSED, Status.FAILED, Status.RUNNING)


def failure_in_doubt(pull: Pull, job: Job) -> Failure:
    """Stands for the missing tests, so that a maintainer can accept them for this pull request."""
    signature = sha256(f"{pull.number} {job.doubt} {job.name}".encode()).hexdigest()[:16]
    return Failure(Category.UNKNOWN, "", signature, cause=f"{pull.number} {job.doubt}")


def with_switched_off(jobs: Sequence[Job], runs: Mapping[int, Run], setup: Setup) -> list[Job]:
    """Where the pull request changes a workflow, a job that it skips or drops is in doubt."""
    changed = {id_: run for id_, run in runs.items() if setup.is_changed(run.path)}
    ran = {job.name for job in jobs if job.status is not Status.NOT_RUN}

    def is_switched_off(job: Job) -> bool:
        run = changed.get(job.run_id or 0)
        if not (run and job.is_required_test) or job.name in ran or job.stopped_by:
            return False
        return not setup.leaves_out(setup.declared(job, run), run)

    marked = [
        replace(job, doubt=Doubt.SWITCHED_OFF) if is_switched_off(job) else job for job in jobs
    ]
    by_file = grouped(changed.values(), lambda run: run.path).values()
    return marked + [job for of_file in by_file for job in _dropped(of_file, jobs, setup)]


def never_started(awaited: Awaited, pull: Pull) -> Job:
    """For a workflow that the pull request deletes, or keeps from starting."""
    return _absent(awaited.name, pull.head_sha, None)


def _dropped(runs: Sequence[Run], jobs: Iterable[Job], setup: Setup) -> list[Job]:
    """A job that is gone while a new one has come counts as renamed."""
    run, ids = runs[-1], {run.id for run in runs}
    workflow = setup.workflow_of(run)
    listed = {job.name: job for job in jobs if job.run_id in ids}.values()
    ended = all(run.conclusion in ("success", "failure", "skipped") for run in runs)
    if not workflow or not ended or any(job.is_broken_run for job in listed):
        return []
    seen = {each.id for job in listed for each in setup.declared(job, run)}
    tests = (job for job in listed if job.is_required_test and _has_result(job))
    added = {job.name.partition(" (")[0] for job in tests if not setup.declared(job, run)}
    names = [
        f"{run.workflow} / {each.name}"
        for each in workflow.jobs
        if each.id not in seen and each.work is Work.TESTS and not each.may_fail
        if not setup.leaves_out([each], run)
    ]
    gone = [name for name in names if not setup.is_optional(name)]
    return [_absent(name, run.sha, run.url) for name in gone] if len(gone) > len(added) else []


def _absent(name: str, sha: str, url: str | None) -> Job:
    key = f"absent-{sha256(name.encode()).hexdigest()[:16]}"
    return Job(key, name, Provider.STATUS, Status.NOT_RUN, sha, url=url, doubt=Doubt.SWITCHED_OFF)
