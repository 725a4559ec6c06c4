"""Rerun jobs of an Actions run. Calling again never reruns a job twice."""

from collections.abc import Sequence

from drci.github.errors import RefusedError
from drci.github.payloads import ActionsJob
from drci.github.workflows import Workflows
from drci.model import Job, RerunState, Run
from drci.providers.actions.jobs import id_of
from drci.providers.system import Progress


def start(workflows: Workflows, run_id: int, jobs: Sequence[Job]) -> Progress:
    states: dict[str, RerunState] = {}
    try:
        run = workflows.run(run_id)
        if not run.conclusion and all(job.attempt == run.attempt for job in jobs):
            return Progress(run=run)
        listed = workflows.jobs(run_id)
        current = [each for each in listed if each.attempt == run.attempt]
        targets = {job.key: _target(id_of(job), listed, current) for job in jobs}
        states = {key: RerunState.STARTED for key, target in targets.items() if target is None}
        wanted = {key: target for key, target in targets.items() if target}
        if not wanted or not run.conclusion:
            return Progress(states, run)
        sent = _send(workflows, run, set(wanted.values()), current)
        states |= {key: RerunState.STARTED for key, target in wanted.items() if target in sent}
        return Progress(states, workflows.run(run_id))
    except RefusedError as error:
        if "already running" in error.message:
            return Progress(states, workflows.run(run_id))
        refused = RerunState.TOO_OLD if "month" in error.message else RerunState.REFUSED
        return Progress({job.key: refused for job in jobs} | states, refusal=error.message)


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
    workflows: Workflows, run: Run, wanted: set[int], current: Sequence[ActionsJob]
) -> set[int]:
    """Rerunning one job blocks its siblings until the run ends, so the rest must wait."""
    ran = [job for job in current if job.conclusion != "skipped"]
    if wanted == {job.id for job in ran if job.conclusion not in ("success", "neutral")}:
        workflows.rerun_failed_jobs(run.id)
    elif wanted == {job.id for job in ran}:
        workflows.rerun_all_jobs(run.id)
    else:
        wanted = {min(wanted)}
        workflows.rerun_job(min(wanted))
    return wanted
