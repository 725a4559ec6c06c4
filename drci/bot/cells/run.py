"""Run one queued cell, with the executor that the operator chose for its repository."""

import logging
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from drci.bot.affected import readers_of_job
from drci.bot.cells import budget as budgeting
from drci.bot.cells import dispatched as dispatched_cells
from drci.bot.cells import queue as cells
from drci.bot.scope import Bot, Scope
from drci.bot.tasks import FollowUps, RunCell
from drci.config import Suite
from drci.github.errors import ApiError
from drci.matrix import checkout
from drci.matrix.executors import for_service
from drci.matrix.local import LocalExecutor
from drci.matrix.order import Order, Outcome, finished_job
from drci.matrix.slurm import SlurmExecutor
from drci.model import Gap, Job, Status, Text, UserError
from drci.store.database import DatabaseDownError

log = logging.getLogger(__name__)

NO_LONGER_ALLOWED = Text(
    "its suite or its executor is no longer configured", "其测试套件或执行器已不在配置中"
)
_making_executor = threading.Lock()


def executor_of(bot: Bot, name: str) -> LocalExecutor | SlurmExecutor:
    """One for each process, since it shares out the machine. A UserError means no sandbox."""
    with _making_executor:
        if name not in bot.executors:
            bot.executors[name] = for_service(name, bot.settings)
        return bot.executors[name]


def on_run_cell(scope: Scope, task: RunCell) -> FollowUps:
    job = scope.data.jobs.get(task.job_key)
    if job is None:
        return []
    if job.status is Status.RUNNING and job.pull is not None:
        cells.cancel_superseded(scope, scope.fetch_pull(job.pull))
    if _is_running(scope, job):
        job = _start(scope, job)
        if job.status is Status.RUNNING:
            return []
        scope.data.jobs.save(job, only_if=Status.RUNNING)
        scope.data.spending.settle(job.key, job.gpu_minutes)
    return readers_of_job(scope, job)


def _start(scope: Scope, job: Job) -> Job:
    assert job.cell
    suite = budgeting.suite_of(scope, job.cell)
    name = scope.bot.settings.executor_for(scope.repo.name)
    if suite is None or name is None:
        return replace(job, status=Status.NOT_RUN, not_run_because=NO_LONGER_ALLOWED)
    if name == "actions":
        return dispatched_cells.dispatch(scope, job, suite)
    try:
        return _run_here(scope, job, suite, executor_of(scope.bot, name))
    except UserError as error:
        return replace(job, status=Status.NOT_RUN, not_run_because=Text(str(error)))
    except (ApiError, DatabaseDownError):
        raise
    except Exception:
        log.exception("cell %s crashed", job.key)
        return replace(job, status=Status.FAILED, gap=Gap.CRASHED, finished_at=scope.bot.now())


def _run_here(scope: Scope, job: Job, suite: Suite, executor: LocalExecutor | SlurmExecutor) -> Job:
    assert job.cell and job.base_sha
    order = Order(job.key.removeprefix(cells.KEY_PREFIX), job.cell, suite, _bad_hosts(scope, job))
    workspace = scope.bot.workspace(scope.repo)
    folder, log_file = workspace / "checkouts" / order.id, workspace / order.id / "cell.log"
    already_submitted = isinstance(executor, SlurmExecutor) and executor.knows(order, log_file)
    if already_submitted or _check_out(scope, job, folder, log_file):
        outcome = executor.run(order, folder, log_file, partial(_was_cancelled, scope, job))
    else:
        outcome = Outcome(Status.FAILED, finished_at=scope.bot.now())
    finished = finished_job(job, outcome, log_file, scope.config.rules)
    with suppress(UserError):
        scope.data.logs.save(job.key, log_file)
    # Stored before the files go, or a restart in between would submit the cell again.
    scope.data.jobs.save(finished, only_if=Status.RUNNING)
    checkout.remove(folder)
    checkout.remove(log_file.parent)
    return finished


def _check_out(scope: Scope, job: Job, folder: Path, log_file: Path) -> bool:
    """False leaves the reason in the log: a conflict, or a failure to fetch."""
    assert job.base_sha
    url, token = f"{scope.repo.url}.git", scope.github.api.token
    with suppress(checkout.CheckoutError):
        return checkout.check_out(url, token, job.base_sha, cells.head_of(job), folder, log_file)
    return False


def _bad_hosts(scope: Scope, job: Job) -> tuple[str, ...]:
    return tuple(
        earlier.host
        for earlier in scope.data.jobs.on(job.sha)
        if earlier.host and earlier.name == job.name and cells.met_a_fault(earlier)
    )


def _is_running(scope: Scope, job: Job) -> bool:
    stored = scope.data.jobs.get(job.key)
    return stored is not None and stored.status is Status.RUNNING


def _was_cancelled(scope: Scope, job: Job) -> bool:
    with suppress(DatabaseDownError):
        return not _is_running(scope, job)
    return False
