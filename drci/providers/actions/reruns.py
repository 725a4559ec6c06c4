"""Rerun jobs of an Actions run. Calling again never reruns a job twice."""

from collections.abc import Sequence
from contextlib import suppress

from drci.github.errors import RefusedError
from drci.github.payloads import ActionsJob
from drci.github.workflows import Workflows
from drci.model import Job, RerunState, Run
from drci.providers.actions.jobs import id_of, is_carried_over
from drci.providers.system import Progress


def start(workflows: Workflows, run_id: int, jobs: Sequence[Job]) -> Progress:
    states: dict[str, RerunState] = {}
    try:
        run = workflows.run(run_id)
        if not run.conclusion and all(job.attempt == run.attempt for job in jobs):
            return Progress(run=run)
        listed = workflows.jobs(run_id)
        wanted = _not_rerun(jobs, run, listed)
        states = {job.key: RerunState.STARTED for job in jobs if job.key not in wanted}
        if not wanted or not run.conclusion:
            return Progress(states, run)
        sent = _send(workflows, run, set(wanted.values()), listed)
        run = workflows.run(run_id)
        left = {key for key, target in wanted.items() if target not in sent}
        if left:
            left &= _not_rerun(jobs, run, workflows.jobs(run_id)).keys()
        return Progress({job.key: RerunState.STARTED for job in jobs if job.key not in left}, run)
    except RefusedError as error:
        if "already running" in error.message:
            return Progress(states, workflows.run(run_id))
        refused = RerunState.TOO_OLD if "month" in error.message else RerunState.REFUSED
        return Progress({job.key: refused for job in jobs} | states, refusal=error.message)


def _not_rerun(jobs: Sequence[Job], run: Run, listed: Sequence[ActionsJob]) -> dict[str, int]:
    """By key, the id under which each of them can be rerun now."""
    current = [each for each in listed if each.attempt == run.attempt]
    return {job.key: target for job in jobs if (target := _target(id_of(job), listed, current))}


def _target(job_id: int, listed: Sequence[ActionsJob], current: Sequence[ActionsJob]) -> int | None:
    """GitHub reruns only the newest attempt's copy of a job. None when it has run again since."""

    def execution(job: ActionsJob) -> object:
        return job.name, job.conclusion, job.started_at, job.finished_at

    original = next((each for each in listed if each.id == job_id), None)
    if original is None or original in current:
        return job_id
    namesakes = [each for each in current if each.name == original.name]
    copies = (each.id for each in namesakes if execution(each) == execution(original))
    # A new attempt may not list its copies yet, so a job that is absent has not run again.
    return next(copies, None) if namesakes else job_id


def _send(
    workflows: Workflows, run: Run, wanted: set[int], listed: Sequence[ActionsJob]
) -> set[int]:
    """Returns the jobs that are sure to run.

    Whether "re-run failed jobs" takes cancelled jobs is undocumented, and reports conflict.
    Rerunning one job blocks its siblings until the run ends, so the rest must wait.
    """
    ran = [job for job in listed if job.attempt == run.attempt and job.conclusion != "skipped"]
    unsuccessful = {job.id for job in ran if job.conclusion not in ("success", "neutral")}
    cancelled = {job.id for job in ran if job.conclusion == "cancelled"}
    failed = unsuccessful - cancelled
    if wanted == {job.id for job in ran} and wanted != failed:
        workflows.rerun_all_jobs(run.id)
        return wanted
    if wanted == unsuccessful and failed:
        workflows.rerun_failed_jobs(run.id)
        return failed
    left_behind = any(is_carried_over(job, run) for job in ran if job.id in wanted)
    if wanted == unsuccessful and len(wanted) > 1 and not left_behind:
        with suppress(RefusedError):
            workflows.rerun_failed_jobs(run.id)
            return set()
    first = _earliest(wanted, listed, run)
    workflows.rerun_job(first)
    return {first}


def _earliest(wanted: set[int], listed: Sequence[ActionsJob], run: Run) -> int:
    """A job takes its dependants along, and they started after it."""
    times = {
        job.id: (job.started_at or run.started_at, job.finished_at or run.started_at)
        for job in listed
    }
    return min(sorted(wanted), key=lambda job_id: times.get(job_id, (run.started_at,)))
