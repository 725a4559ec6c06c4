"""Jobs of other CI systems, which report as commit statuses or check runs."""

from dataclasses import replace

from drci.bot.affected import affected_by_commit, affected_by_job
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps, OtherCiChanged, ReadOtherCi
from drci.model import Gap, Job, Status
from drci.providers import statuses


def on_changed(scope: Scope, task: OtherCiChanged) -> FollowUps:
    return [ReadOtherCi(scope.repo.id, task.sha)]


def on_read(scope: Scope, task: ReadOtherCi) -> FollowUps:
    """A known system's results are evidence on a base too. Others matter only to a pull request."""
    follow_ups = affected_by_commit(scope, task.sha)
    if follow_ups or any(system.posts_statuses for system in scope.systems):
        for job in sync_statuses(scope, task.sha):
            if job.gap is Gap.UNREAD:
                follow_ups.append(Diagnose(scope.repo.id, job.key))
            elif job.branch and job.pull is None:
                follow_ups += affected_by_job(scope, job)
    return follow_ups


def sync_statuses(scope: Scope, sha: str) -> list[Job]:
    """Returns the jobs that are new or have changed."""
    plain = list(statuses.jobs_on(scope.github, sha))
    reporting = (system for system in scope.systems if any(map(system.recognises, plain)))
    known = [with_pull(scope, job) for system in reporting for job in system.jobs_on(sha)]
    links = {job.url for job in known}
    current = {job.key: job for job in (*known, *(job for job in plain if job.url not in links))}
    outdated = set()
    for job in scope.data.jobs.on(sha):
        is_running = job.status is Status.RUNNING and not job.cell
        can_change = is_running or job.key.startswith(statuses.KEY_PREFIXES)
        if can_change and current.get(job.key) != job:
            outdated.add(job.key)
        else:
            current.pop(job.key, None)
    return scope.data.jobs.exchange(outdated, current.values())


def with_pull(scope: Scope, job: Job) -> Job:
    """A job of the default branch belongs to no pull request, even on a commit that was a head."""
    pulls = scope.data.heads.pulls_with(job.sha) if job.branch != scope.repo.default_branch else []
    return replace(job, pull=min(pulls, default=None))
