"""Which jobs of a workflow run count, and what they ran on."""

import re
from collections.abc import Mapping

from drci.github.payloads import ActionsJob
from drci.github.repository import CHECK_NAME
from drci.model import BROKEN_RUN_KEY, PUSHED_CODE, Gap, Job, Provider, Run, Status
from drci.providers.statuses import STATUSES
from drci.providers.system import NOT_A_BASE, storable

TESTING_EVENTS = ("pull_request", "pull_request_target", "push", "schedule", "merge_group")
COPY_OF_PULL = re.compile(r"pull-request/(\d{1,9})")


def job_of(listed: ActionsJob, run: Run, runner_gpus: Mapping[str, int]) -> Job | None:
    """None for a job that is unfinished, carried over, or skipped in a run that did not fail."""
    status = STATUSES.get(listed.conclusion or "")
    if listed.conclusion == "skipped" and run.conclusion == "failure":
        status = Status.NOT_RUN
    # GitHub can list the check that the Action wrote among the jobs of another workflow.
    is_own_check = listed.name == CHECK_NAME and not listed.runner
    if status is None or is_own_check or is_carried_over(listed, run):
        return None
    return Job(
        key=f"actions-{listed.id}",
        name=name_of(listed, run),
        provider=Provider.ACTIONS,
        status=status,
        sha=run.sha,
        code=_code_of(run),
        branch=base_branch_of(run),
        run_id=run.id,
        attempt=listed.attempt,
        started_at=listed.started_at,
        finished_at=listed.finished_at,
        url=listed.url,
        host=listed.runner,
        gpus=max((_gpus_of(label, runner_gpus) for label in listed.labels), default=0),
        gap=Gap.UNREAD if status in (Status.FAILED, Status.CANCELLED) else None,
    )


def job_of_broken_run(run: Run) -> Job:
    """For a run that no job speaks for: its file is invalid, or it was cancelled in the queue."""
    cancelled = run.conclusion == "cancelled"
    return Job(
        key=f"{BROKEN_RUN_KEY}{run.id}-{run.attempt}",
        name=storable(run.workflow),
        provider=Provider.STATUS,
        status=Status.CANCELLED if cancelled else Status.FAILED,
        sha=run.sha,
        code=_code_of(run),
        run_id=run.id,
        attempt=run.attempt,
        started_at=run.started_at,
        finished_at=run.started_at,
        url=run.url,
        gap=None if cancelled else Gap.NO_LOG,
    )


def name_of(listed: ActionsJob, run: Run) -> str:
    return storable(f"{run.workflow} / {listed.name}")


def id_of(job: Job) -> int:
    return int(job.key.removeprefix("actions-"))


def is_carried_over(listed: ActionsJob, run: Run) -> bool:
    return listed.attempt > 1 and (listed.started_at or run.started_at) < run.started_at


def base_branch_of(run: Run) -> str | None:
    """The branch for which this run is evidence, if any."""
    trusted = run.event in ("push", "schedule") and not run.from_fork
    return run.head_branch if trusted and not NOT_A_BASE.fullmatch(run.head_branch) else None


def _code_of(run: Run) -> str:
    return f"{PUSHED_CODE}{run.sha}" if run.event == "push" else f"run:{run.id}"


def _gpus_of(label: str, runner_gpus: Mapping[str, int]) -> int:
    return runner_gpus.get(label, int("gpu" in label.lower()))
