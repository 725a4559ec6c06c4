"""Jobs of other CI systems, which report as commit statuses or check runs."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from drci.bot.affected import readers_of_commit, readers_of_job
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps, OtherCiChanged, ReadOtherCi
from drci.github.errors import ApiError, RefusedError, UnavailableError
from drci.model import Gap, Job, Provider, RerunState, Status
from drci.providers import circleci, statuses
from drci.providers.circleci import Build, CircleCi
from drci.store.notes import Cache

log = logging.getLogger(__name__)

BUILD = Cache("circleci-build", Build)


def on_changed(scope: Scope, task: OtherCiChanged) -> FollowUps:
    return [ReadOtherCi(scope.repo.id, task.sha)]


def on_read(scope: Scope, task: ReadOtherCi) -> FollowUps:
    """CircleCI's results are evidence on a base too. Others matter only to a pull request."""
    follow_ups = readers_of_commit(scope, task.sha)
    if follow_ups or scope.bot.settings.circleci_token:
        for job in sync(scope, task.sha):
            if job.gap is Gap.UNREAD:
                follow_ups.append(Diagnose(scope.repo.id, job.key))
            elif job.branch and job.pull is None:
                follow_ups += readers_of_job(scope, job)
    return follow_ups


def sync(scope: Scope, sha: str) -> list[Job]:
    """Returns the jobs that are new or have changed."""
    plain = list(statuses.jobs_on(scope.github, sha))
    built = list(_circleci_jobs(scope, sha, plain))
    links = {job.url for job in built}
    current = {job.key: job for job in (*built, *(job for job in plain if job.url not in links))}
    for job in scope.data.jobs.on(sha):
        is_running_build = job.provider is Provider.CIRCLECI and job.status is Status.RUNNING
        can_change = is_running_build or job.key.startswith(statuses.KEY_PREFIXES)
        if can_change and current.get(job.key) != job:
            scope.data.jobs.remove(job.key)
        else:
            current.pop(job.key, None)
    return [scope.data.jobs.add(job) for job in current.values()]


def save_log(scope: Scope, job: Job, path: Path) -> Gap | None:
    client = CircleCi.configured(scope.bot.settings)
    if client is None or job.provider is not Provider.CIRCLECI:
        return Gap.NO_LOG
    return client.save_log(scope.repo.name, job, path)


def rerun(scope: Scope, jobs: Sequence[Job]) -> dict[str, RerunState]:
    """The new state of each job that no longer waits. Calling again never reruns a job twice."""
    client = CircleCi.configured(scope.bot.settings)
    if client is None:
        return {job.key: RerunState.REFUSED for job in jobs}
    states = {job.key: RerunState.STARTED for job in jobs if _has_run_again(scope, job)}
    by_workflow = defaultdict(list)
    for job in jobs:
        if job.key not in states:
            by_workflow[job.code].append(job)
    for wanted in by_workflow.values():
        try:
            states |= dict.fromkeys(_start(scope, client, wanted), RerunState.STARTED)
        except ApiError as error:
            log.warning("CircleCI did not rerun %s: %s", wanted[0].key, error)
            if isinstance(error, RefusedError):
                states |= {job.key: RerunState.REFUSED for job in wanted}
    return states


def _start(scope: Scope, client: CircleCi, wanted: Sequence[Job]) -> list[str]:
    """The keys of the jobs that were started. A workflow has one attempt running at a time."""
    builds = {job.key: client.build(scope.repo.name, circleci.number_of(job)) for job in wanted}
    first = builds[wanted[0].key]
    if any(build.sha != wanted[0].sha for build in builds.values()):
        raise RefusedError(409, "the job belongs to another commit")
    if client.is_under_way(first.workflow_id):
        return []
    ids = {key: b.job_id for key, b in builds.items() if b.workflow_id == first.workflow_id}
    failed = {job.key for job in _of_same_code(scope, wanted[0]) if job.status is Status.FAILED}
    client.rerun(first.workflow_id, None if failed == ids.keys() else list(ids.values()))
    return list(ids)


def _has_run_again(scope: Scope, job: Job) -> bool:
    return any(o.name == job.name and o.attempt > job.attempt for o in _of_same_code(scope, job))


def _of_same_code(scope: Scope, job: Job) -> list[Job]:
    return [other for other in scope.data.jobs.on(job.sha) if other.code == job.code]


def _circleci_jobs(scope: Scope, sha: str, plain: Sequence[Job]) -> Iterator[Job]:
    """Every execution. A job that CircleCI does not vouch for stays a plain status."""
    client, name = CircleCi.configured(scope.bot.settings), scope.repo.name
    if client is None or not any(client.number_in(job.url, name) for job in plain):
        return
    by_number = defaultdict(list)
    for status in statuses.history_on(scope.github, sha):
        if number := client.number_in(status["target_url"], name):
            by_number[number].append(status)
    reachable, pull = True, min(scope.data.heads.pulls_with(sha), default=None)
    for number, history in by_number.items():
        subject = f"{number}:{history[0]['state']}"
        build = scope.data.notes.get(BUILD, subject)
        try:
            if build is None and reachable:
                build = client.build(name, number)
                scope.data.notes.put(BUILD, subject, build)
        except UnavailableError:
            reachable = False
        except RefusedError as error:
            log.warning("cannot read CircleCI's jobs (%s); check DRCI_CIRCLECI_TOKEN", error)
            continue
        if build is None or build.sha == sha:
            job = circleci.job_of(number, history, sha, build)
            yield replace(job, pull=None if job.branch == scope.repo.default_branch else pull)
