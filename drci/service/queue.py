"""Durable work and timers. The one module that knows DBOS."""

import json
import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from dbos import (
    DBOS,
    DBOSClient,
    DBOSConfig,
    DBOSPortableJSONSerializer,
    Debouncer,
    EnqueueOptions,
    SetEnqueueOptions,
    SetWorkflowID,
    WorkflowStatus,
)
from prometheus_client import Counter, Histogram

from drci.bot import tasks
from drci.bot.handlers import KINDS, STORED_NAMES, perform, wait_before_retry
from drci.bot.scope import Bot
from drci.service.logging import DELIVERY
from drci.store import workers
from drci.store.database import DatabaseDownError
from drci.store.rows import decode, encode

log = logging.getLogger(__name__)

# Waiting work belongs to these names. Changing one strands it.
APPLICATION, VERSION, WORKFLOW = "drci", "1", "work"
EVENTS, SERIAL, CHORES, CELLS = "events", "serial", "chores", "cells"
QUEUES: dict[str, dict[str, Any]] = {
    EVENTS: {"worker_concurrency": 8, "polling_interval_sec": 0.1},
    SERIAL: {"worker_concurrency": 8, "polling_interval_sec": 0.1, "partition_concurrency": 1},
    CHORES: {"worker_concurrency": 4, "polling_interval_sec": 0.1},
    CELLS: {"worker_concurrency": 64, "polling_interval_sec": 0.3},
}
TIMERS = {"Reconcile": "*/10 * * * *", "Sweep": "17 * * * *"}
# DRCI_TIME_SCALE leaves these alone. A shorter debounce only makes more work, and a shorter
# patience takes a living process on a busy machine for dead.
QUIET_SECONDS, LONGEST_DEBOUNCE_SECONDS = 0.5, 15
HEARTBEAT_SECONDS, DEAD_AFTER_SECONDS = 2, 15
FINISHING_SECONDS = 10
LULL_SECONDS, LONGEST_WAIT_FOR_LULL_SECONDS = 0.05, 3
TASKS_SEARCHED_FOR_THE_OLDEST = 100
MOST_IDENTITIES_LOOKED_UP = 10_000
KEEP_FINISHED = timedelta(days=1)

TASKS = Counter("drci_tasks", "Tasks that ended", ["kind", "outcome"])
SECONDS = Histogram("drci_task_seconds", "How long tasks took", ["kind"])


class Envelope(TypedDict):
    """A task as it waits in the database."""

    kind: str
    task: Any
    delivery: str | None
    failures: int
    delay: float | None


class Queue:
    """DBOS is a singleton, and so a process has one of these."""

    bot: Bot
    last_webhook = 0.0

    def __init__(self, bot: Bot) -> None:
        Queue.bot = bot
        self._database = bot.store.database
        self._id = uuid.uuid4().hex
        self._stopping = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        DBOS(config=self._config())
        with self._database.starting_alone():
            workers.beat(self._database, self._id)
            DBOS.launch()
            for name, limits in QUEUES.items():
                DBOS.register_queue(name, **limits)
            self._schedule_timers()
        self._client = DBOSClient(
            system_database_engine=self._database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )
        heart = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)
        heart.start()
        _enqueue(_sealed(tasks.Reconcile(after_downtime=True), None))
        try:
            yield
        finally:
            DBOS.destroy(workflow_completion_timeout_sec=FINISHING_SECONDS)
            self._stopping.set()
            heart.join(HEARTBEAT_SECONDS)

    def accept(self, delivery: str, task: tasks.Task) -> bool:
        """Once this returns, the task cannot be lost. False for a delivery that we already have."""
        Queue.last_webhook = time.monotonic()
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": _queue_of(task),
            "workflow_id": f"delivery:{delivery}",
            "app_version": VERSION,
        }
        if key := tasks.serial_key(task):
            options["queue_partition_key"] = key
        envelope = _sealed(task, delivery)
        return self.bot.store.accept_delivery(
            delivery, lambda within: self._client.enqueue_in_transaction(within, options, envelope)
        )

    def longest_wait(self) -> float:
        """Seconds that any task has waited to start, or to end. Cells may take hours."""
        oldest = self._client.list_workflows(
            status=["ENQUEUED", "PENDING"],
            queue_name=[EVENTS, SERIAL, CHORES],
            limit=TASKS_SEARCHED_FOR_THE_OLDEST,
            load_input=False,
            load_output=False,
        )
        return max([0, *(time.time() - _waiting_since(task) for task in oldest)])

    def _config(self) -> DBOSConfig:
        return {
            "name": APPLICATION,
            "application_version": VERSION,
            "executor_id": self._id,
            "system_database_url": self._database.url.render_as_string(hide_password=False),
            "sys_db_pool_size": 10,
            "serializer": DBOSPortableJSONSerializer(),
            "max_executor_threads": sum(queue["worker_concurrency"] for queue in QUEUES.values())
            + 8,
            "log_level": "WARNING",
        }

    def _schedule_timers(self) -> None:
        DBOS.apply_schedules(
            [
                {
                    "schedule_name": kind,
                    "workflow_fn": _on_timer,
                    "schedule": cron,
                    "context": kind,
                    "queue_name": CHORES,
                }
                for kind, cron in TIMERS.items()
            ]
        )

    def _keep_beating(self) -> None:
        trust_from, last_beat = 0.0, time.monotonic()
        while not self._stopping.is_set():
            try:
                workers.beat(self._database, self._id)
                previous, last_beat = last_beat, time.monotonic()
                # After an outage or a stall everyone looks dead, so all get time to beat first.
                if last_beat - previous > DEAD_AFTER_SECONDS / 2:
                    trust_from = last_beat + DEAD_AFTER_SECONDS
                if last_beat >= trust_from:
                    self._take_over_from_the_dead()
            except DatabaseDownError:
                trust_from = time.monotonic() + DEAD_AFTER_SECONDS
            except Exception:
                log.exception("the heartbeat failed")
            self._stopping.wait(HEARTBEAT_SECONDS)

    def _take_over_from_the_dead(self) -> None:
        for dead in set(workers.silent_workers(self._database, DEAD_AFTER_SECONDS)) - {self._id}:
            recovered = DBOS.recover_workflows([dead])
            log.info("took over %d tasks from worker %s", len(recovered), dead)
            # DBOS only logs a task that it could not recover.
            if not DBOS.list_workflows(status="PENDING", executor_id=dead, limit=1):
                workers.forget_worker(self._database, dead)


def _waiting_since(task: WorkflowStatus) -> float:
    due_at = max(task.created_at or 0, task.delay_until_epoch_ms or 0)
    started_at = task.dequeued_at if task.status == "PENDING" else None
    return (started_at or due_at) / 1000


@DBOS.workflow(name=WORKFLOW, max_recovery_attempts=10)
def _work(envelope: Envelope) -> None:
    for follow_up in _perform(envelope):
        _enqueue(follow_up)


@DBOS.workflow(name="timer", max_recovery_attempts=10)
def _on_timer(scheduled_at: datetime, kind: Any) -> None:
    _enqueue(_sealed(KINDS[kind].task(), None))
    _forget_finished()


@DBOS.step(name="forget-finished")
def _forget_finished() -> None:
    before = (datetime.now(UTC) - KEEP_FINISHED).isoformat()
    ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
    while old := DBOS.list_workflows(
        status=ended, completed_before=before, limit=500, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


@DBOS.step(name="perform")
def _perform(envelope: Envelope) -> list[Envelope]:
    kind, delivery = envelope["kind"], envelope["delivery"]
    DELIVERY.set(delivery)
    _wait_for_a_lull()
    try:
        with SECONDS.labels(kind).time():
            follow_ups = _without_known(perform(Queue.bot, _opened(envelope)))
    except Exception as error:
        return _after_failure(envelope, error)
    TASKS.labels(kind, "done").inc()
    return [_sealed(follow_up, delivery) for follow_up in follow_ups]


def _without_known(works: list[tasks.Task | tasks.Later]) -> list[tasks.Task | tasks.Later]:
    """Each start asks again for every missed webhook, and enqueueing takes a write apiece."""
    identities = [work.identity if isinstance(work, tasks.Task) else None for work in works]
    wanted = [identity for identity in identities if identity][:MOST_IDENTITIES_LOOKED_UP]
    if len(wanted) < 2:
        return works
    found = DBOS.list_workflows(workflow_ids=wanted, load_input=False, load_output=False)
    known = {workflow.workflow_id for workflow in found}
    return [work for work, identity in zip(works, identities, strict=True) if identity not in known]


def _wait_for_a_lull() -> None:
    """In a burst, webhooks go first: GitHub gives up on a slow answer, and a stored task keeps."""
    deadline = time.monotonic() + LONGEST_WAIT_FOR_LULL_SECONDS
    while time.monotonic() < min(Queue.last_webhook + LULL_SECONDS, deadline):
        time.sleep(LULL_SECONDS)


def _after_failure(envelope: Envelope, error: Exception) -> list[Envelope]:
    """A retry goes back in the queue, so that it holds no worker while it waits."""
    kind, failures = envelope["kind"], envelope["failures"] + 1
    wait = wait_before_retry(error, failures)
    TASKS.labels(kind, "dropped" if wait is None else "retried").inc()
    if wait is None:
        log.error("dropped %s: %s", kind, json.dumps(envelope["task"])[:500], exc_info=error)
        return []
    if wait > (demanded_by_github := getattr(error, "retry_after", 0)):
        wait = max(_scaled(wait), demanded_by_github)
    log.warning("%s failed, and runs again in %.1f s: %r", kind, wait, error)
    return [{**envelope, "failures": failures, "delay": wait}]


def _enqueue(envelope: Envelope) -> None:
    task, delay = _opened(envelope), envelope["delay"]
    queue, key = _queue_of(task), tasks.serial_key(task)
    # Retries that come soon merge too, or an outage would leave a pile of them for each key.
    is_soon = delay is None or (envelope["failures"] > 0 and delay < LONGEST_DEBOUNCE_SECONDS)
    if tasks.is_debounced(task) and (is_soon or task.round):
        longest = max(LONGEST_DEBOUNCE_SECONDS, delay or 0)
        debouncer = Debouncer.create(_work, debounce_timeout_sec=longest, queue=queue)
        # Each round merges only with its like, so that a late one never delays a fresh task.
        like = f"{envelope['kind']}:{task.round}" if task.round else envelope["kind"]
        with SetEnqueueOptions(queue_partition_key=key):
            debouncer.debounce(like, delay or QUIET_SECONDS, envelope)
        return
    with SetEnqueueOptions(queue_partition_key=key, delay_seconds=delay or None):
        if task.identity and not envelope["failures"]:
            with SetWorkflowID(task.identity):
                DBOS.enqueue_workflow(queue, _work, envelope)
        else:
            DBOS.enqueue_workflow(queue, _work, envelope)


def _scaled(seconds: float) -> float:
    return seconds * Queue.bot.settings.time_scale


def _queue_of(task: tasks.Task) -> str:
    if tasks.serial_key(task):
        return SERIAL
    if isinstance(task, tasks.RunCell):
        return CELLS
    return EVENTS if isinstance(task, tasks.Event) else CHORES


def _sealed(work: tasks.Task | tasks.Later, delivery: str | None) -> Envelope:
    task, delay = (work.task, work.seconds) if isinstance(work, tasks.Later) else (work, None)
    # Only a repetition's wait is ours to scale: handlers compare other delays with the clock.
    if delay and task.round:
        delay = _scaled(delay)
    fields = json.loads(encode(task))
    return Envelope(
        kind=STORED_NAMES[type(task)], task=fields, delivery=delivery, failures=0, delay=delay
    )


def _opened(envelope: Envelope) -> tasks.Task:
    return decode(KINDS[envelope["kind"]].task, json.dumps(envelope["task"]))
