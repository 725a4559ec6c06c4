"""Hand a task to its use case, and say when one that failed is tried again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from drci.bot import tasks
from drci.bot.alerts import tend
from drci.bot.cells import run
from drci.bot.commands import receive
from drci.bot.jobs import diagnose, record, reports, statuses
from drci.bot.pulls import bisects, changes, conflicts, merge_queue, refresh, stale, waivers
from drci.bot.scope import Bot, Scope
from drci.bot.timers import installations, reconcile, sweep
from drci.github.errors import UnavailableError
from drci.model import Repo
from drci.store.database import DatabaseDownError


class Kind(NamedTuple):
    task: type[tasks.Task]
    handler: Callable[[Any, Any], tasks.FollowUps]
    """Takes a `Scope` for an event or a repository's task, and the `Bot` for any other."""
    acts: bool = False
    """It exists to write or to run something, so shadow mode leaves it out."""


# A waiting task is stored under its name here. A class may be renamed; these names may not.
KINDS = {
    "PullChanged": Kind(tasks.PullChanged, changes.on_pull_changed),
    "RunChanged": Kind(tasks.RunChanged, record.on_run_changed),
    "JobFinished": Kind(tasks.JobFinished, record.on_job_finished),
    "OtherCiChanged": Kind(tasks.OtherCiChanged, statuses.on_changed),
    "BranchMoved": Kind(tasks.BranchMoved, changes.on_branch_moved),
    "DefaultBranchMoved": Kind(tasks.DefaultBranchMoved, changes.on_default_branch_moved),
    "AllChecksRerequested": Kind(tasks.AllChecksRerequested, changes.on_all_checks_rerequested),
    "MadePrivate": Kind(tasks.MadePrivate, installations.on_made_private),
    "IssueClosed": Kind(tasks.IssueClosed, waivers.on_issue_closed),
    "SummaryDeleted": Kind(tasks.SummaryDeleted, changes.on_summary_deleted),
    "Commented": Kind(tasks.Commented, receive.on_commented, acts=True),
    "ButtonPressed": Kind(tasks.ButtonPressed, receive.on_button_pressed, acts=True),
    "MergeQueued": Kind(tasks.MergeQueued, merge_queue.on_merge_queued),
    "Dequeued": Kind(tasks.Dequeued, merge_queue.on_dequeued),
    "Diagnose": Kind(tasks.Diagnose, diagnose.on_diagnose),
    "ReadAgain": Kind(tasks.ReadAgain, diagnose.on_read_again),
    "RunCell": Kind(tasks.RunCell, run.on_run_cell, acts=True),
    "CellDropped": Kind(tasks.CellDropped, run.on_cell_dropped, acts=True),
    "Bisect": Kind(tasks.Bisect, bisects.on_bisect, acts=True),
    "ReadOtherCi": Kind(tasks.ReadOtherCi, statuses.on_read),
    "Reported": Kind(tasks.Reported, reports.on_reported),
    "JudgeMergeGroup": Kind(tasks.JudgeMergeGroup, merge_queue.on_judge_merge_group, acts=True),
    "ReconcileRepo": Kind(tasks.ReconcileRepo, reconcile.on_reconcile_repo),
    "SweepRepo": Kind(tasks.SweepRepo, sweep.on_sweep_repo),
    "TendAlerts": Kind(tasks.TendAlerts, tend.on_tend_alerts, acts=True),
    "Refresh": Kind(tasks.Refresh, refresh.on_refresh),
    "Revisit": Kind(tasks.Revisit, refresh.on_revisit),
    "Greet": Kind(tasks.Greet, changes.on_greet, acts=True),
    "LookForConflict": Kind(tasks.LookForConflict, conflicts.on_look_for_conflict),
    "RemindIfStale": Kind(tasks.RemindIfStale, stale.on_remind_if_stale, acts=True),
    "Reconcile": Kind(tasks.Reconcile, reconcile.on_reconcile),
    "NoteReconciled": Kind(tasks.NoteReconciled, reconcile.on_note_reconciled),
    "Redeliver": Kind(tasks.Redeliver, reconcile.on_redeliver, acts=True),
    "SyncInstallations": Kind(tasks.SyncInstallations, installations.on_sync),
    "Sweep": Kind(tasks.Sweep, sweep.on_sweep),
}
STORED_NAMES = {kind.task: name for name, kind in KINDS.items()}

# They double from half a second to five minutes, and last about a day in all.
WAITS_IN_AN_OUTAGE = tuple(min(2.0 ** (tries - 1), 300) for tries in range(299))
WAITS_AFTER_ERROR = (5, 60, 600)


def perform(bot: Bot, task: tasks.Task) -> list[tasks.Task | tasks.Later]:
    """Does the task, and returns the work to enqueue."""
    works: list[tasks.Task | tasks.Later] = []
    for follow_up in _handle(bot, task) if _is_wanted(bot, task) else []:
        if not isinstance(follow_up, tasks.Again):
            works.append(follow_up)
        elif (wait := follow_up.wait_after(task.round)) is not None:
            works.append(tasks.Later(wait, replace(task, round=task.round + 1)))
    # A task that was enqueued only to be left out would keep its identity from being used later.
    return [work for work in works if _is_wanted(bot, work)]


def wait_before_retry(error: Exception, failures: int) -> float | None:
    """Seconds, or None to give up. An outage is waited out; a poisonous task is soon dropped."""
    is_outage = isinstance(error, UnavailableError | DatabaseDownError)
    again = tasks.Again(WAITS_IN_AN_OUTAGE if is_outage else WAITS_AFTER_ERROR)
    wait = again.wait_after(failures - 1)
    return wait and max(wait, getattr(error, "retry_after", 0))


def when_dropped(task: tasks.Task) -> list[tasks.Task]:
    """What must follow a task that was given up. The periodic catch-up makes up for the others."""
    if isinstance(task, tasks.RunCell):
        return [tasks.CellDropped(task.repo_id, task.job_key)]
    return []


def _is_wanted(bot: Bot, work: tasks.Task | tasks.Later) -> bool:
    task = work.task if isinstance(work, tasks.Later) else work
    return not (bot.shadow and _kind_of(task).acts)


def _kind_of(task: tasks.Task) -> Kind:
    return KINDS[STORED_NAMES[type(task)]]


def _handle(bot: Bot, task: tasks.Task) -> tasks.FollowUps:
    handler = _kind_of(task).handler
    if isinstance(task, tasks.Event):
        repo: Repo | None = _learn(bot, task.repo)
    elif isinstance(task, tasks.RepoTask):
        repo = bot.store.repo(task.repo_id)
    else:
        return handler(bot, task)
    return handler(Scope(bot, repo), task) if repo else []


def _learn(bot: Bot, reported: Repo) -> Repo:
    """A late webhook must not undo a rename, or make a private repository's pages public."""
    stored = bot.store.repo(reported.id)
    if stored:
        installation = reported.installation_id or stored.installation_id
        private = reported.private or stored.private
        reported = replace(stored, private=private, installation_id=installation)
    if reported != stored:
        bot.store.save_repo(reported)
    return reported
