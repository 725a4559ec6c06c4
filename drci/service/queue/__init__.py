"""Durable work and timers. The one package that knows DBOS."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, WorkflowStatus

from drci.bot import tasks
from drci.bot.scope import Bot
from drci.service.queue import lanes
from drci.service.queue.attempts import Attempts
from drci.service.queue.batching import Batching
from drci.service.queue.envelopes import sealed
from drci.service.queue.rescue import Rescue
from drci.service.queue.workflows import WORK, Process, enqueue, on_timer, options_for, wake
from drci.store import workers
from drci.store.database import Transaction, outages_named, urgently

TIMERS = {"Reconcile": "*/10 * * * *", "Sweep": "17 * * * *"}
FINISHING_SECONDS = 10
RETIRED_POLL_SECONDS = 1
TASKS_SEARCHED_FOR_THE_OLDEST = 100


class Queue:
    """DBOS is a singleton, and so a process has one of these."""

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        Process.attempts = Attempts(bot)
        self._database = bot.store.database
        self._id = uuid.uuid4().hex

    @contextmanager
    def running(self) -> Iterator[None]:
        DBOS(config=self._config())
        with self._database.starting_alone():
            workers.beat(self._database, self._id)
            DBOS.launch()
            _register_queues()
            _schedule_timers()
        self._client = DBOSClient(
            system_database_engine=self._database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=lanes.APPLICATION,
            retry_connection_errors=False,
        )
        self._batching = Batching(self.bot.store.inbox, self._client)
        rescue, stopping = Rescue(self._database, self._client, self._id), threading.Event()
        for loop in (rescue.keep_beating, rescue.keep_watch, self._batching.keep_going):
            threading.Thread(target=loop, args=[stopping], name=loop.__name__, daemon=True).start()
        enqueue(sealed(self.bot, tasks.Reconcile(after_downtime=True), None))
        try:
            yield
        finally:
            rescue.only_beat()
            DBOS.destroy(workflow_completion_timeout_sec=FINISHING_SECONDS)
            stopping.set()

    def accept(self, delivery: str, task: tasks.Task) -> bool:
        """Once this returns, the task cannot be lost. False for a delivery that we already have."""
        envelope = sealed(self.bot, task, delivery)

        def store(transaction: Transaction) -> None:
            if lanes.is_batched(task):
                self._batching.add(transaction, envelope)
            else:
                options = options_for(WORK, envelope)
                options["workflow_id"] = f"delivery:{delivery}"
                self._client.enqueue_in_transaction(transaction, options, envelope)

        with Process.rush.webhook(), urgently():
            is_new = self.bot.store.accept_delivery(delivery, store)
        if lanes.is_batched(task):
            self._batching.wake()
        else:
            wake(lanes.lane_of(task, envelope["installation"])[0])
        return is_new

    def longest_wait(self) -> float:
        """Seconds that any task has waited to start, or to end. Cells may take hours."""
        with outages_named():
            oldest = self._client.list_workflows(
                status=["ENQUEUED", "PENDING"],
                queue_name=[name for name in lanes.QUEUES if name != lanes.CELLS],
                limit=TASKS_SEARCHED_FOR_THE_OLDEST,
                load_input=False,
                load_output=False,
            )
        return max([0, *(time.time() - _waiting_since(task) for task in oldest)])

    def _config(self) -> DBOSConfig:
        return {
            "name": lanes.APPLICATION,
            "application_version": lanes.VERSION,
            "executor_id": self._id,
            "system_database_url": self._database.url.render_as_string(hide_password=False),
            "sys_db_pool_size": 10,
            "serializer": DBOSPortableJSONSerializer(),
            "max_executor_threads": lanes.WORKERS + 8,
            "log_level": "WARNING",
        }


def _register_queues() -> None:
    for name, limits in lanes.QUEUES.items():
        DBOS.register_queue(name, **limits)
    for retired in filter(None, map(DBOS.retrieve_queue, lanes.RETIRED)):
        retired.set_polling_interval_sec(RETIRED_POLL_SECONDS)


def _schedule_timers() -> None:
    DBOS.apply_schedules(
        [
            {
                "schedule_name": kind,
                "workflow_fn": on_timer,
                "schedule": cron,
                "context": kind,
                "queue_name": lanes.CHORES,
            }
            for kind, cron in TIMERS.items()
        ]
    )


def _waiting_since(task: WorkflowStatus) -> float:
    due_at = max(task.created_at or 0, task.delay_until_epoch_ms or 0)
    started_at = task.dequeued_at if task.status == "PENDING" else None
    return (started_at or due_at) / 1000
