"""Bring a pull request's comment, check and reruns in line with what is stored."""

import logging
from contextlib import suppress
from dataclasses import replace

from drci.bot.cells import bisect, queue
from drci.bot.cells.on_base import run_on_base
from drci.bot.evidence.assess import Assessment, assess, pending_diagnoses
from drci.bot.evidence.head import Head, load_head
from drci.bot.evidence.remarks import remarks_on
from drci.bot.jobs.record import sync_head, testing_runs
from drci.bot.jobs.reread import to_go_on
from drci.bot.notes import AWAITS_OTHER_CI, EVIDENCE_STAMP, FETCHED_HEAD, OWED_AT, SYNCED, Remarks
from drci.bot.pacing import TURNED_AWAY, put_off, wait_to_begin
from drci.bot.pulls import (
    alert_links,
    conflicts,
    doubts,
    earlier_heads,
    pointers,
    publish,
    reruns,
    stale,
    urgency,
)
from drci.bot.pulls.summary import Started, summarise
from drci.bot.scope import Scope
from drci.bot.tasks import ANOTHER_LOOK, Bisect, FollowUps, Later, Refresh, Revisit
from drci.github.errors import ApiError, NotFoundError, UnavailableError
from drci.model import Pull, Summary

log = logging.getLogger(__name__)


def on_refresh(scope: Scope, task: Refresh) -> FollowUps:
    """Sync, load the head, judge, act and publish."""
    fetched = _fetch_pull(scope, task.pull)
    pull = (conflicts.with_last_conflict if fetched.open else _with_landing)(scope, fetched)
    sync_head(scope, pull)
    _stop_what_is_unwanted(scope, pull)
    head = load_head(scope, pull)
    if diagnoses := pending_diagnoses(scope, head):
        return diagnoses + queue.launches(scope, pull)
    if scope.bot.stateless and not scope.bot.shadow:
        earlier_heads.recall(scope, pull)

    last, stamp = scope.data.pulls.summary(pull.number), scope.data.notes.get(EVIDENCE_STAMP)
    assessed = assess(scope, head)
    more_reading = to_go_on(scope, Refresh(scope.repo.id, pull.number))
    if scope.rereads.hold_up_verdicts:
        return more_reading + queue.launches(scope, pull)
    head = assessed.head
    remarks, remarks_are_late = _remarks(scope, assessed)

    started = _act(scope, assessed) if pull.open and not scope.bot.shadow else Started()
    held = stale.hold(scope, head, head.running or started.running)
    summary = alert_links.with_alerts(scope, summarise(scope, assessed, remarks, started, held))
    summary, pointers_are_late = pointers.with_pointers(scope, summary)
    follow_ups = more_reading + queue.launches(scope, pull)
    if (later := urgency.held_back(scope, last, summary)) is not None:
        return follow_ups + later
    scope.data.pulls.save_summary(summary)
    if not scope.bot.shadow:
        follow_ups += _publish(scope, head, summary) + alert_links.news(scope, last, summary)
        pointers_are_late |= pointers.annotate(scope, summary)

    if _may_have_missed_news(scope, summary, last, stamp):
        follow_ups.append(Refresh(scope.repo.id, pull.number))
    if scope.late_commits:
        scope.data.notes.put(AWAITS_OTHER_CI, pull.number, True)
    mergeable_is_late = fetched.open and fetched.conflicts is None
    is_late = remarks_are_late or pointers_are_late or mergeable_is_late or scope.late_commits
    if is_late or _needs_another_lookup(task, summary, last):
        follow_ups.append(ANOTHER_LOOK)
    if wait := assessed.expectation.look_again_in:
        follow_ups.append(Later(wait.total_seconds(), Refresh(scope.repo.id, pull.number)))
    return follow_ups


def on_revisit(scope: Scope, task: Revisit) -> FollowUps:
    scope.data.pulls.book_revisits({task.pull: None})
    if not scope.bot.stateless and (wait := wait_to_begin(scope)):
        return put_off(scope, Revisit(scope.repo.id, task.pull), wait, TURNED_AWAY)
    return on_refresh(scope, task)


def _stop_what_is_unwanted(scope: Scope, pull: Pull) -> None:
    queue.cancel_superseded(scope, pull)
    if not pull.open:
        reruns.call_off(scope, pull)


def _publish(scope: Scope, head: Head, summary: Summary) -> FollowUps:
    pull, began_at, writes_before = summary.pull, scope.bot.now(), scope.writes
    try:
        stale.take_back_reminder(scope, head, summary.running)
        heads = earlier_heads.worth_recalling(scope, pull) if scope.bot.stateless else ()
        publish.publish(scope, summary, heads)
    except ApiError:
        # The stored summary looks final, so only this tells the catch-up, if the task is given up.
        scope.data.notes.put(OWED_AT, pull.number, began_at)
        raise
    urgency.note_published(scope, summary, has_written=scope.writes > writes_before)
    looks = doubts.look_again(scope, pull.number, began_at, Refresh(scope.repo.id, pull.number))
    is_bisected = any(finding.is_bisected for finding in summary.findings)
    return [*looks, Bisect(scope.repo.id)] if is_bisected else looks


def _act(scope: Scope, assessed: Assessment) -> Started:
    retries = reruns.advance(scope, assessed)
    on_base = run_on_base(scope, assessed.base_branch, assessed.findings)
    # A cheaper cell may yet turn out to have the same cause.
    unsettled = {each.failure.cause for each in assessed.findings if each.id in on_base}
    settled = (each for each in assessed.findings if each.failure.cause not in unsettled)
    return Started(retries, on_base, bisect.begin_by_itself(scope, assessed.base_branch, settled))


def _needs_another_lookup(task: Refresh, summary: Summary, last: Summary | None) -> bool:
    """A head gets one series of quick looks. After that, the periodic catch-up tries."""
    had_its_series = last and last.pull.head_sha == summary.pull.head_sha and last.lookup_failed
    return summary.lookup_failed and (task.round > 0 or not had_its_series)


def _may_have_missed_news(
    scope: Scope, summary: Summary, last: Summary | None, stamp: str | None
) -> bool:
    """New evidence wakes the findings that are stored, so it passes by those still being made."""
    is_new = last is None or _grounds(last) != _grounds(summary)
    return bool(summary.findings) and is_new and scope.data.notes.get(EVIDENCE_STAMP) != stamp


def _grounds(summary: Summary) -> list[object]:
    return [
        (each.id, each.reason, each.base_fixed_by, each.origin, [job.key for job in each.jobs])
        for each in summary.findings
    ]


def _remarks(scope: Scope, assessed: Assessment) -> tuple[Remarks, bool]:
    """Also whether they are missing for a reason that will pass."""
    try:
        return remarks_on(scope, assessed), False
    except ApiError as error:
        log.warning("cannot read the artifacts of #%d: %s", assessed.head.pull.number, error)
        return Remarks(), isinstance(error, UnavailableError)


def _fetch_pull(scope: Scope, number: int) -> Pull:
    """The failures of one long run need not each ask for the pull request again."""
    notes, stored = scope.data.notes, scope.data.pulls.get(number)
    is_current = stored and notes.get(FETCHED_HEAD, number) == stored.head_sha
    if stored and is_current and notes.get(SYNCED, stored.head_sha) and _only_waits(scope, stored):
        return stored
    pull = scope.fetch_pull(number)
    notes.put(FETCHED_HEAD, number, pull.head_sha)
    return pull


def _only_waits(scope: Scope, pull: Pull) -> bool:
    """Its runs go on, and no rerun can start before one of them ends."""
    active = {run.id for run in testing_runs(scope, pull.head_sha) if not run.conclusion}
    if not (active and pull.open and pull.conflicts is False) or scope.data.reruns.of(pull.number):
        return False
    return all(job.run_id in active for job in scope.data.jobs.failed_on(pull.head_sha))


def _with_landing(scope: Scope, pull: Pull) -> Pull:
    """ghstack and merge bots close a pull request with a commit that names it."""
    if not pull.merged_as:
        with suppress(NotFoundError):
            history = scope.github.history(scope.evidence_branch(pull))
            landed = (commit for commit in history if commit.pull == pull.number)
            reverted = {sha for commit in history for sha in commit.reverts}
            merged_as = next((commit.sha for commit in landed if commit.sha not in reverted), None)
            pull = replace(pull, merged_as=merged_as)
            scope.data.pulls.save(pull)
    return replace(pull, conflicts=False)
