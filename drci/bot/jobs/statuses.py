"""Jobs of other CI systems, which report as commit statuses or check runs."""

from dataclasses import replace

from drci.bot.affected import affected_by_commit, affected_by_evidence, landed_commits
from drci.bot.notes import SYNCED
from drci.bot.scope import Scope
from drci.bot.tasks import ANOTHER_LOOK, Diagnose, FollowUps, OtherCiChanged, ReadOtherCi
from drci.model import Gap, Job, Provider, Status
from drci.providers import statuses

UNSETTLED = (Status.RUNNING, Status.NOT_RUN)


def on_changed(scope: Scope, task: OtherCiChanged) -> FollowUps:
    return [ReadOtherCi(scope.repo.id, task.sha)]


def on_read(scope: Scope, task: ReadOtherCi) -> FollowUps:
    """Plain statuses matter only on a head, on the default branch, or where a verdict looked."""
    follow_ups = affected_by_commit(scope, task.sha)
    is_wanted = follow_ups or any(system.reads_every_commit for system in scope.systems)
    was_looked_at = scope.data.notes.get(SYNCED, task.sha)
    if not (is_wanted or was_looked_at or task.sha in landed_commits(scope)):
        return []
    changed = [job for job in sync_statuses(scope, task.sha) if job.status not in UNSETTLED]
    unread = [job for job in changed if job.gap is Gap.UNREAD]
    on_base = [job for job in changed if job.gap is not Gap.UNREAD and _is_evidence(job)]
    is_a_head = bool(follow_ups)
    follow_ups += (Diagnose(scope.repo.id, job.key) for job in unread)
    follow_ups += affected_by_evidence(scope, [j for j in on_base if j.branch or not is_a_head])
    if scope.late_commits:
        scope.data.notes.drop(SYNCED, task.sha)
        follow_ups.append(ANOTHER_LOOK)
    return follow_ups


def sync_statuses(scope: Scope, sha: str) -> list[Job]:
    """Returns the jobs that are new or have changed."""
    current, outdated = {job.key: job for job in _listed(scope, sha)}, set()
    for stored in scope.data.jobs.on(sha):
        listed = current.get(stored.key)
        if _can_change(stored) and listed != stored:
            outdated.add(stored.key)
        elif current.pop(stored.key, None) and listed:
            _amend(scope, stored, listed)
    return scope.data.jobs.exchange(outdated, current.values())


def with_pull(scope: Scope, job: Job) -> Job:
    """A job of the default branch belongs to no pull request, even on a commit that was a head."""
    pulls = scope.data.heads.pulls_with(job.sha) if job.branch != scope.repo.default_branch else []
    return replace(job, pull=min(pulls, default=None))


def _listed(scope: Scope, sha: str) -> list[Job]:
    plain = list(statuses.jobs_on(scope.github, sha))
    jobs: list[Job] = []
    for system in scope.systems:
        if own := list(filter(system.recognises, plain)):
            listing = system.jobs_for(own)
            plain = [status for status in plain if status not in own]
            jobs += (job if job in own else with_pull(scope, job) for job in listing.jobs)
            scope.late_commits |= {sha} if listing.is_late else set()
    return jobs + plain


def _can_change(job: Job) -> bool:
    if job.cell or job.provider in (Provider.ACTIONS, Provider.REPORT):
        return False
    return job.status in UNSETTLED or job.key.startswith(statuses.KEY_PREFIXES)


def _amend(scope: Scope, stored: Job, listed: Job) -> None:
    """Only later news of its build may show a namesake, that it may fail, or its status."""
    status_name = stored.status_name or listed.status_name
    amended = replace(stored, name=listed.name, may_fail=listed.may_fail, status_name=status_name)
    if amended != stored:
        scope.data.jobs.save(amended)


def _is_evidence(job: Job) -> bool:
    return job.pull is None and bool(job.branch or job.is_status)
