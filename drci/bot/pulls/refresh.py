"""Bring a pull request's comment, check and reruns in line with what is stored."""

import logging
from contextlib import suppress
from dataclasses import replace

from drci.bot.cells import queue as cells
from drci.bot.evidence.assess import assess, pending_diagnoses
from drci.bot.evidence.coverage import with_remarks
from drci.bot.jobs.record import sync_head, testing_runs
from drci.bot.notes import FETCHED_HEAD, SYNCED
from drci.bot.pulls import conflicts
from drci.bot.pulls import publish as publishing
from drci.bot.pulls import reruns as rerunning
from drci.bot.pulls import stale as reminding
from drci.bot.scope import Scope
from drci.bot.tasks import Again, FollowUps, Refresh
from drci.github.errors import ApiError, NotFoundError, UnavailableError
from drci.model import Pull, Reason, Status, Summary
from drci.verdict import answer

log = logging.getLogger(__name__)

WAITS_BEFORE_ANOTHER_LOOK = (3, 10, 30, 120, 600)


def on_refresh(scope: Scope, task: Refresh) -> FollowUps:
    fetched = _fetch_pull(scope, task.pull)
    pull = (conflicts.with_last_conflict if fetched.open else _with_landing)(scope, fetched)
    sync_head(scope, pull)
    cells.cancel_superseded(scope, pull)
    if diagnoses := pending_diagnoses(scope, pull.head_sha):
        return diagnoses + cells.launches(scope, pull)
    last, summary = scope.data.pulls.summary(pull.number), assess(scope, pull)
    if pull.conflicts:
        files = conflicts.changed_on_both_sides(scope, pull)
        summary = replace(summary, changed_on_both_sides=files)
    unsettled = any(finding.reason is Reason.BASE_LOOKUP_FAILED for finding in summary.findings)
    try:
        summary = with_remarks(scope, summary)
    except ApiError as error:
        log.warning("cannot read the artifacts of #%d: %s", pull.number, error)
        unsettled |= isinstance(error, UnavailableError)
    if pull.open and scope.bot.starts_jobs and not scope.bot.shadow:
        summary = rerunning.advance(scope, summary)
        summary = cells.run_on_base(scope, summary)
        summary = replace(summary, answer=answer(summary.jobs, summary.findings, summary.running))
    publishing.publish(scope, reminding.hold_or_clear(scope, summary))
    follow_ups = cells.launches(scope, pull)
    if not unsettled and _missed_news(scope, summary, last):
        follow_ups.append(Refresh(scope.repo.id, pull.number))
    unsettled |= fetched.open and fetched.conflicts is None
    return [*follow_ups, Again(WAITS_BEFORE_ANOTHER_LOOK)] if unsettled else follow_ups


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
    jobs = scope.data.jobs.on(pull.head_sha)
    return all(job.run_id in active for job in jobs if job.status is Status.FAILED)


def _missed_news(scope: Scope, published: Summary, last: Summary | None) -> bool:
    """New evidence wakes the findings that are stored, so it passes by those still being made."""

    def grounds(summary: Summary) -> list[object]:
        return [
            (each.id, each.reason, each.base_fixed_by, [job.key for job in each.jobs])
            for each in summary.findings
        ]

    if scope.bot.stateless or not published.findings:
        return False
    if last and grounds(last) == grounds(published):
        return False
    return grounds(assess(scope, published.pull)) != grounds(published)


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
