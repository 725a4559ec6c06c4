"""Catch up with whatever no webhook told us."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice, takewhile

from drci.bot.cells import bisect, dispatched
from drci.bot.jobs.record import forget_sync
from drci.bot.jobs.reports import give_up_on_silent
from drci.bot.jobs.signatures import update_signatures
from drci.bot.notes import (
    ASKED,
    AWAITS_OTHER_CI,
    IN_DOUBT_SINCE,
    OWED_AT,
    RECONCILED_AT,
    UNREAD_SINCE,
)
from drci.bot.scope import Bot, Scope
from drci.bot.tasks import (
    Bisect,
    FollowUps,
    Later,
    NoteReconciled,
    Reconcile,
    ReconcileRepo,
    Redeliver,
    Refresh,
    Revisit,
    Sweep,
)
from drci.bot.timers import installations
from drci.github.errors import RefusedError
from drci.model import Gap, Pull, Summary
from drci.store import APP_WIDE

OVERLAP = timedelta(minutes=15)
RECENTLY_ACTIVE = timedelta(days=7)
PULLS_AFTER_DOWNTIME = 200
SECONDS_BETWEEN_PULLS = 0.5
REFRESH_IS_LOST_AFTER = timedelta(minutes=5)
AWAITED_STARTS_WITHIN = timedelta(hours=6)
READING_TAKES_AT_MOST = timedelta(minutes=30)


def on_reconcile(bot: Bot, task: Reconcile) -> FollowUps:
    now = bot.now()
    failed = {} if bot.shadow else bot.app.failed_deliveries(_since(bot, APP_WIDE))
    installations.sync(bot)
    return [
        *(Redeliver(id_) for guid, id_ in failed.items() if not bot.store.has_delivery(guid)),
        *(ReconcileRepo(repo.id, task.after_downtime) for repo in bot.store.repos()),
        *([Sweep()] if task.after_downtime else []),
        NoteReconciled(APP_WIDE, now),
    ]


def on_note_reconciled(bot: Bot, task: NoteReconciled) -> FollowUps:
    bot.store.of(task.repo_id).notes.put(RECONCILED_AT, "", task.at)
    return []


def on_redeliver(bot: Bot, task: Redeliver) -> FollowUps:
    # GitHub keeps a delivery for three days.
    with suppress(RefusedError):
        bot.app.redeliver(task.attempt_id)
    return []


def on_reconcile_repo(scope: Scope, task: ReconcileRepo) -> FollowUps:
    update_signatures(scope)
    now, since = scope.bot.now(), _since(scope.bot, scope.repo.id)
    stored = {pull.number: pull for pull in scope.data.pulls.open()}
    listed = list(scope.github.open_pulls())
    due = [pull for pull, at in listed if at >= since and _differs(pull, stored.get(pull.number))]
    still_open = {pull.number for pull, _ in listed}
    due += (pull for pull in stored.values() if pull.number not in still_open)
    due += (pull for pull in stored.values() if _is_unsettled(scope, pull))
    if task.after_downtime:
        recent = takewhile(lambda each: now - each[1] < RECENTLY_ACTIVE, listed)
        due += islice((pull for pull, _ in recent if pull.number in stored), PULLS_AFTER_DOWNTIME)
    asked = set(map(int, scope.data.notes.all(ASKED)))
    due += (stored[number] for number in asked | _left_waiting(scope) if number in stored)
    follow_ups = dispatched.catch_up(scope)
    if bisect.running_bisections(scope):
        follow_ups.append(Bisect(scope.repo.id))
    for index, pull in enumerate({pull.number: pull for pull in due}.values()):
        forget_sync(scope, pull.head_sha)
        scope.data.notes.drop(AWAITS_OTHER_CI, pull.number)
        _give_up_on_unread(scope, pull)
        give_up_on_silent(scope, pull.head_sha)
        refresh = (Refresh if pull.number in asked else Revisit)(scope.repo.id, pull.number)
        follow_ups.append(Later(index * SECONDS_BETWEEN_PULLS, refresh))
    return [*follow_ups, NoteReconciled(scope.repo.id, now)]


def _since(bot: Bot, repo_id: int) -> datetime:
    return bot.store.of(repo_id).notes.remember(RECONCILED_AT, "", bot.now) - OVERLAP


def _differs(listed: Pull, stored: Pull | None) -> bool:
    return stored is None or stored.head_sha != listed.head_sha


def _left_waiting(scope: Scope) -> set[int]:
    """Those that are owed a refresh although their summary looks final, should its task be lost."""
    data, long_ago = scope.data, scope.bot.now() - REFRESH_IS_LOST_AFTER
    noted = (*data.notes.all(OWED_AT).items(), *data.notes.all(IN_DOUBT_SINCE).items())
    due_at = (*data.pulls.revisits().items(), *((int(n), at) for n, at in noted if n.isdecimal()))
    with_cells = (job.pull for job in data.jobs.running() if job.cell and job.pull)
    return {*(number for number, at in due_at if at < long_ago), *with_cells}


def _is_unsettled(scope: Scope, pull: Pull) -> bool:
    summary = scope.data.pulls.summary(pull.number)
    if summary is None or summary.pull.head_sha != pull.head_sha:
        return _has_unread(scope, pull)
    is_going_on = summary.running or _may_have_started(scope, summary)
    is_late = summary.lookup_failed or bool(scope.data.notes.get(AWAITS_OTHER_CI, pull.number))
    return is_going_on or is_late or _has_unread(scope, pull)


def _may_have_started(scope: Scope, summary: Summary) -> bool:
    """What is awaited may be running, if its webhook was lost."""
    pull, now = summary.pull, scope.bot.now()
    if all(each.suite for each in summary.awaited):
        return False
    return now - scope.data.heads.of(pull.number).get(pull.head_sha, now) < AWAITED_STARTS_WITHIN


def _has_unread(scope: Scope, pull: Pull) -> bool:
    return any(job.gap is Gap.UNREAD for job in scope.data.jobs.on(pull.head_sha))


def _give_up_on_unread(scope: Scope, pull: Pull) -> None:
    """A log that kills every worker which reads it must not hold the summary back for ever."""
    for job in scope.data.jobs.on(pull.head_sha):
        if job.gap is Gap.UNREAD:
            since = scope.data.notes.remember(UNREAD_SINCE, job.key, scope.bot.now)
            if scope.bot.now() - since > READING_TAKES_AT_MOST:
                scope.data.jobs.save(replace(job, gap=Gap.CRASHED))
