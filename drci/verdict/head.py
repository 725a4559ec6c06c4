"""Which of the jobs on a commit speak for a pull request, and under which names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from drci.model import Job, Provider, Pull, Run, Status
from drci.verdict.executions import age, newest


def own_jobs(
    pull: Pull, on_commit: Iterable[Job], runs: Iterable[Run], has_another_base: bool
) -> list[Job]:
    """Every execution, with names made unique so that a pass cannot hide a failure."""
    own = [
        job if job.experiment else replace(job, branch=None, pull=pull.number)
        for job in on_commit
        if (job.provider != Provider.CELL or job.pull == pull.number) and not _is_skipped(job)
    ]
    files = {run.id: run.path.rpartition("/")[2] for run in runs}
    own = [job for job in own if not _is_outlived(job, own, files)]
    if has_another_base:
        # A newer run may be another pull request's, so it supersedes nothing.
        files |= {
            job.run_id: f"run {job.run_id}" for job in own if job.run_id and not job.is_from_push
        }
    return _one_trigger_per_name(_number_namesakes(_tell_workflows_apart(own, files)))


def shown_jobs(own: Iterable[Job], on_commit: Iterable[Job]) -> tuple[Job, ...]:
    """Each job's newest execution, and the jobs that a run skipped beside one that failed."""
    current = newest(own)
    failed = [job for job in current if job.status is Status.FAILED and job.run_id]
    names = {job.name for job in current}
    return current + newest(
        job
        for job in on_commit
        if _is_skipped(job) and job.name not in names
        if any(other.run_id == job.run_id and other.attempt <= job.attempt for other in failed)
    )


def _is_skipped(job: Job) -> bool:
    return job.provider == Provider.ACTIONS and job.status is Status.NOT_RUN


def _is_outlived(job: Job, jobs: Sequence[Job], files: Mapping[int, str]) -> bool:
    """A run with no job counts until its workflow runs one. A cancelled one hides no result."""
    return job.is_broken_run and any(
        age(other) > age(job) or (job.status is Status.CANCELLED and other.provider != job.provider)
        for other in jobs
        if files.get(other.run_id or 0) == files.get(job.run_id or 0)
    )


def _tell_workflows_apart(jobs: Sequence[Job], files: Mapping[int, str]) -> list[Job]:
    """Two workflow files may share their name and a job's. The first to fail keeps the name."""
    keeper: dict[str, str] = {}
    renamed = []
    for job in sorted(jobs, key=lambda job: (job.status is not Status.FAILED, age(job))):
        file = files.get(job.run_id or 0, "") if job.provider == Provider.ACTIONS else ""
        keeps = not file or keeper.setdefault(job.name, file) == file
        renamed.append(job if keeps else replace(job, name=f"{job.name} ({file})"))
    return renamed


def _number_namesakes(jobs: Iterable[Job]) -> list[Job]:
    """Jobs of one attempt may share a name. A failed one keeps it, and so meets its rerun."""
    seen: Counter[tuple[str, int | None, int]] = Counter()
    numbered = []
    for job in sorted(jobs, key=lambda job: (job.status is not Status.FAILED, job.key)):
        slot = job.name, job.run_id, job.attempt
        seen[slot] += job.provider == Provider.ACTIONS
        numbered.append(replace(job, name=f"{job.name} ({seen[slot]})") if seen[slot] > 1 else job)
    return numbered


def _one_trigger_per_name(jobs: Sequence[Job]) -> list[Job]:
    """A workflow may run on both the push and the pull request. The worse result counts."""
    pushed = {job.name: job for job in newest(job for job in jobs if job.is_from_push)}
    merged = {job.name: job for job in newest(job for job in jobs if not job.is_from_push)}

    def push_counts(name: str) -> bool:
        if name not in merged or name not in pushed:
            return name in pushed
        order = [Status.FAILED, Status.RUNNING, Status.PASSED, Status.NOT_RUN, Status.CANCELLED]
        return order.index(pushed[name].status) < order.index(merged[name].status)

    return [job for job in jobs if job.is_from_push == push_counts(job.name)]
