"""What DBOS runs. A workflow whose steps change needs a new name."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, Debouncer, EnqueueOptions, SetEnqueueOptions, SetWorkflowID, error

from drci.bot.handlers import KINDS
from drci.service.queue.attempts import Attempts
from drci.service.queue.envelopes import Envelope, identity_of, merge_of, opened, sealed
from drci.service.queue.lanes import SERIAL, VERSION, lane_of
from drci.service.queue.running import Running
from drci.service.queue.rush import Rush

WORK, BATCH = "work", "batch"
# A crash loop counts against every task that is under way, and not only against its cause.
MOST_RECOVERIES = 24
MOST_IDENTITIES_LOOKED_UP = 10_000
KEEP_FINISHED = timedelta(days=1)
FAILED = ["ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Process:
    """DBOS is a singleton and calls plain functions, so they find their process's state here."""

    attempts: Attempts
    running = Running()
    rush = Rush()


def enqueue(envelope: Envelope) -> None:
    task = opened(envelope)
    queue, key = lane_of(task, envelope.get("installation", 0))
    if merge := merge_of(envelope, task):
        debouncer = Debouncer.create(_work, debounce_timeout_sec=merge.at_most_seconds, queue=queue)
        with SetEnqueueOptions(queue_partition_key=key):
            debouncer.debounce(merge.like, merge.seconds, envelope)
        return
    with SetEnqueueOptions(queue_partition_key=key, delay_seconds=envelope["delay"] or None):
        if identity := identity_of(envelope, task):
            with SetWorkflowID(identity):
                DBOS.enqueue_workflow(queue, _work, envelope)
        else:
            DBOS.enqueue_workflow(queue, _work, envelope)
    if not envelope["delay"]:
        wake(queue)


def wake(queue: str) -> None:
    """Claiming from the serial queue is costly, so it keeps to its own pace."""
    if queue != SERIAL:
        # DBOS refuses once it has stopped, and the task then waits for another process.
        with suppress(error.DBOSException):
            DBOS.wake_queue(queue)


def options_for(workflow: str, envelope: Envelope) -> EnqueueOptions:
    """For a client, which can enqueue within our own transaction but cannot merge there."""
    queue, key = _lane_of(envelope)
    options = EnqueueOptions(workflow_name=workflow, queue_name=queue, app_version=VERSION)
    if key:
        options["queue_partition_key"] = key
    if envelope["delay"]:
        options["delay_seconds"] = envelope["delay"]
    return options


@DBOS.workflow(name=WORK, max_recovery_attempts=MOST_RECOVERIES)
def _work(envelope: Envelope) -> None:
    with _claim() as is_ours:
        for follow_up in _perform(envelope) if is_ours else []:
            enqueue(follow_up)


# It is soon taken apart, so that a task which kills its worker takes no other with it.
@DBOS.workflow(name=BATCH, max_recovery_attempts=2)
def _batch(envelopes: list[Envelope]) -> None:
    with _claim() as is_ours:
        follow_ups, undone = _perform_several(envelopes) if is_ours else ([], [])
        for follow_up in follow_ups:
            enqueue(follow_up)
        for batch in undone:
            queue, key = _lane_of(batch[0])
            with SetEnqueueOptions(queue_partition_key=key):
                DBOS.enqueue_workflow(queue, _batch, batch)


@DBOS.workflow(name="timer", max_recovery_attempts=MOST_RECOVERIES)
def on_timer(scheduled_at: datetime, kind: Any) -> None:
    with _claim() as is_ours:
        if is_ours:
            enqueue(sealed(Process.attempts.bot, KINDS[kind].task(), None))
            _forget_finished()


@contextmanager
def _claim() -> Iterator[bool]:
    """An outage can hold up a start until the workflow has been given to another thread."""
    workflow_id = str(DBOS.workflow_id)
    with Process.running.alone(workflow_id) as may_be_stale:
        # Asked in an empty context, or DBOS would record the answer as a step.
        yield not may_be_stale or Context().run(_is_pending_here, workflow_id)


def _is_pending_here(workflow_id: str) -> bool:
    where: dict[str, Any] = {"status": "PENDING", "executor_id": DBOS.executor_id}
    return bool(DBOS.list_workflows(workflow_ids=[workflow_id], load_output=False, **where))


@DBOS.step(name="perform")
def _perform(envelope: Envelope) -> list[Envelope]:
    Process.rush.wait_for_a_lull()
    return _without_known(Process.attempts.one(envelope))


@DBOS.step(name="perform-several")
def _perform_several(envelopes: list[Envelope]) -> tuple[list[Envelope], list[list[Envelope]]]:
    follow_ups, undone = Process.attempts.several(envelopes)
    return _without_known(follow_ups), undone


@DBOS.step(name="forget-finished")
def _forget_finished() -> None:
    before, ended = (datetime.now(UTC) - KEEP_FINISHED).isoformat(), ["SUCCESS", *FAILED]
    while old := DBOS.list_workflows(
        status=ended, completed_before=before, limit=500, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


def _without_known(envelopes: list[Envelope]) -> list[Envelope]:
    """Each start asks again for every missed webhook, and enqueueing takes a write apiece."""
    identities = [identity_of(envelope, opened(envelope)) for envelope in envelopes]
    wanted = [identity for identity in identities if identity][:MOST_IDENTITIES_LOOKED_UP]
    if len(wanted) < 2:
        return envelopes
    found = DBOS.list_workflows(workflow_ids=wanted, load_input=False, load_output=False)
    known = {workflow.workflow_id for workflow in found}
    return [each for each, name in zip(envelopes, identities, strict=True) if name not in known]


def _lane_of(envelope: Envelope) -> tuple[str, str | None]:
    return lane_of(opened(envelope), envelope.get("installation", 0))
