"""Which jobs of a workflow run count, and what they ran on."""

import re
from collections.abc import Mapping

from drci.github.payloads import ActionsJob
from drci.model import (
    BROKEN_RUN_KEY,
    MANUAL_CODE,
    NO_PASS,
    PUSHED_CODE,
    Gap,
    Job,
    Provider,
    Run,
    Status,
)
from drci.providers.statuses import STATUSES
from drci.providers.system import NOT_A_BASE, storable

MANUAL = "workflow_dispatch"
TESTING_EVENTS = ("pull_request", "pull_request_target", "push", "schedule", "merge_group", MANUAL)
CODES = {"push": PUSHED_CODE, MANUAL: MANUAL_CODE}
# In the name of a step.
TESTS = re.compile(r"\b(py|c|unit)?tests?\b|\b(tox|nox|torchrun)\b", re.IGNORECASE)
ABOUT_TESTS = re.compile(
    r"^post |upload|publish|report|result|coverage|artifact|summary|comment", re.IGNORECASE
)
COPY_OF_PULL = re.compile(r"pull-request/(\d{1,9})")


def job_of(listed: ActionsJob, run: Run, runner_gpus: Mapping[str, int]) -> Job | None:
    """None for a job that is unfinished or carried over."""
    status = {**STATUSES, "skipped": Status.NOT_RUN}.get(listed.conclusion or "")
    if status is None or is_carried_over(listed, run):
        return None
    return Job(
        key=key_of(listed),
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
        gap=Gap.UNREAD if status in NO_PASS else None,
        skipped_tests=any(map(_runs_tests, listed.skipped_steps)),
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


def key_of(listed: ActionsJob) -> str:
    return f"actions-{listed.id}"


def id_of(job: Job) -> int:
    return int(job.key.removeprefix("actions-"))


def is_carried_over(listed: ActionsJob, run: Run) -> bool:
    return listed.attempt > 1 and (listed.started_at or run.started_at) < run.started_at


def base_branch_of(run: Run) -> str | None:
    """The branch for which this run is evidence. A manual run must also have checked it out."""
    trusted = run.event in ("push", "schedule", MANUAL) and not run.from_fork
    return run.head_branch if trusted and not NOT_A_BASE.fullmatch(run.head_branch) else None


def _runs_tests(step: str) -> bool:
    return bool(TESTS.search(step)) and not ABOUT_TESTS.search(step)


def _code_of(run: Run) -> str:
    return CODES[run.event] + run.sha if run.event in CODES else f"run:{run.id}"


def _gpus_of(label: str, runner_gpus: Mapping[str, int]) -> int:
    return runner_gpus.get(label, int("gpu" in label.lower()))
