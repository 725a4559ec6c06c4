"""Record Actions runs and their jobs, as webhooks report them or by asking."""

from collections.abc import Sequence
from dataclasses import replace

from drci.bot.affected import affected_by_base_run, affected_by_commit, affected_by_evidence
from drci.bot.cells import dispatched
from drci.bot.jobs.skims import skim_of
from drci.bot.jobs.statuses import sync_statuses, with_pull
from drci.bot.notes import OTHER_CHECKS, REQUIRED_IN_RUN, SYNCED
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps, JobFinished, RunChanged
from drci.github.payloads import ActionsJob
from drci.logs.skim import Skim
from drci.matrix.actions import WORKFLOW_PATH
from drci.model import NO_PASS, Gap, Job, Provider, Pull, Run, Status
from drci.providers.actions.jobs import (
    MANUAL,
    TESTING_EVENTS,
    base_branch_of,
    job_of,
    job_of_broken_run,
)
from drci.providers.actions.listings import jobs_of

RUNS_WORTH_A_COUNT = 3


def on_run_changed(scope: Scope, task: RunChanged) -> FollowUps:
    run = task.run
    scope.data.runs.save(run)
    if not _is_testing(run):
        return dispatched.follow(scope, run)
    follow_ups: FollowUps = []
    if run.conclusion:
        _collect(scope, run)
        follow_ups = _after(scope, [j for j in scope.data.jobs.on(run.sha) if j.run_id == run.id])
    if run.conclusion and base_branch_of(run):
        follow_ups += affected_by_base_run(scope, run.sha)
    return list(dict.fromkeys(follow_ups + affected_by_commit(scope, run.sha, run)))


def on_job_finished(scope: Scope, task: JobFinished) -> FollowUps:
    job = _record(scope, task.job)
    if job is None:
        return []
    # Most jobs are first passes in a pull request, which can wait for the end of their run.
    can_wait = job.status is Status.PASSED and job.attempt == 1 and not job.branch
    follow_ups = [] if can_wait else _after(scope, [job])
    if _required_jobs_have_ended(scope, job.run_id):
        follow_ups += affected_by_commit(scope, job.sha)
    return follow_ups


def _collect(scope: Scope, run: Run) -> None:
    """Stores every job of a run that has ended, whether or not its webhook came."""
    if not scope.data.runs.is_collected(run):
        jobs = _record_all(scope, run)
        failed_somewhere = any(job.status in NO_PASS for job in jobs)
        if run.conclusion not in ("success", "neutral", "skipped") and not failed_somewhere:
            scope.data.jobs.add(job_of_broken_run(run))
        scope.data.runs.mark_collected(run)


def sync_commit(scope: Scope, sha: str, *, confirm_end: bool = False) -> None:
    """Asks GitHub for all CI on a commit, unless that was done lately.

    `confirm_end` looks for a run that we have not heard of before CI is taken to be over.
    """
    if not scope.data.notes.get(SYNCED, sha):
        runs = _sync_runs(scope, sha)
        _record_ended_jobs(scope, sha, [r for r in runs if not r.conclusion and _is_testing(r)])
        sync_statuses(scope, sha)
        if sha not in scope.late_commits:
            scope.data.notes.put(SYNCED, sha, True)
    elif confirm_end and all(
        run.conclusion or _required_jobs_have_ended(scope, run.id)
        for run in testing_runs(scope, sha)
    ):
        _sync_runs(scope, sha)
    for run, collected in testing_runs(scope, sha).items():
        if run.conclusion and not collected:
            _collect(scope, run)


def _record_ended_jobs(scope: Scope, sha: str, running: Sequence[Run]) -> None:
    """With many runs, one request tells whether a job has ended without a webhook."""
    notes = scope.data.notes
    is_worth_it = len(running) >= RUNS_WORTH_A_COUNT and not scope.bot.stateless
    ended = scope.github.count_ended_checks(sha) if is_worth_it else None
    if ended is not None and ended - _count_jobs(scope, sha) == notes.get(OTHER_CHECKS, sha):
        return
    for run in running:
        _record_all(scope, run)
    if ended is not None:
        notes.put(OTHER_CHECKS, sha, ended - _count_jobs(scope, sha))


def _count_jobs(scope: Scope, sha: str) -> int:
    return sum(job.provider == Provider.ACTIONS for job in scope.data.jobs.on(sha))


def _required_jobs_have_ended(scope: Scope, run_id: int | None) -> bool:
    """Known only for a run that has optional jobs."""
    required = scope.data.notes.get(REQUIRED_IN_RUN, run_id)
    return required is not None and all(map(scope.data.jobs.get, required))


def sync_head(scope: Scope, pull: Pull) -> None:
    if scope.bot.stateless:
        dispatched.discover(scope, pull)
    sync_commit(scope, pull.head_sha, confirm_end=True)


def forget_sync(scope: Scope, sha: str) -> None:
    """Makes the next sync ask GitHub again."""
    scope.data.notes.drop(SYNCED, sha)


def _sync_runs(scope: Scope, sha: str) -> list[Run]:
    known = scope.data.runs.on(sha)
    runs = scope.github.workflows.runs_on(sha, TESTING_EVENTS)
    for run in runs:
        if run not in known:
            scope.data.runs.save(run)
    for deleted in {run.id for run in known if not run.conclusion} - {run.id for run in runs}:
        scope.data.runs.remove(deleted)
    return runs


def testing_runs(scope: Scope, sha: str) -> dict[Run, bool]:
    """The newest attempt of each run that tests the commit, and whether it is collected."""
    runs = scope.data.runs.on(sha)
    return {run: collected for run, collected in runs.items() if _is_testing(run)}


def _record_all(scope: Scope, run: Run) -> list[Job]:
    recorded = (_record(scope, each) for each in jobs_of(scope.access, run, scope.bot.stateless))
    return [job for job in recorded if job]


def _record(scope: Scope, listed: ActionsJob) -> Job | None:
    run = scope.data.runs.get(listed.run_id, listed.attempt)
    if run is None:
        run = scope.github.workflows.run(listed.run_id, listed.attempt)
        scope.data.runs.save(run)
    if not _is_testing(run):
        return None
    job = job_of(listed, run, scope.config.retries.runner_gpus)
    if job is None:
        return None
    job = with_pull(scope, job)
    if run.event == MANUAL and job.pull is not None and _passed_with_other_code(scope, job):
        return None
    if run.event == MANUAL and job.pull is None and not _checked_out_its_commit(scope, job):
        job = replace(job, branch=None, code=f"{job.code}:{run.id}")
    return scope.data.jobs.add(job)


def _checked_out_its_commit(scope: Scope, job: Job) -> bool:
    """A manual run of the base is often given a pull request to test."""
    found = skim_of(scope, job) if job.status is not Status.NOT_RUN else Skim()
    is_own = bool(found.checkouts) and all(map(job.sha.startswith, found.checkouts))
    return is_own and not found.fetched_a_pull


def _passed_with_other_code(scope: Scope, job: Job) -> bool:
    """And a manual run of a pull request's branch may be told to check out the base."""
    checkouts = skim_of(scope, job).checkouts if job.status is Status.PASSED else ()
    is_other = bool(checkouts) and not any(map(job.sha.startswith, checkouts))
    return is_other and not scope.system(job.provider).claimed_base(job)


def _is_testing(run: Run) -> bool:
    """drci's own cells are followed in another way."""
    return run.event in TESTING_EVENTS and run.path.partition("@")[0] != WORKFLOW_PATH


def _after(scope: Scope, jobs: Sequence[Job]) -> FollowUps:
    """A pass does not refresh its own pull request: the end of its run does."""
    unread = (job for job in jobs if job.gap is Gap.UNREAD and not _cancelled_by_push(scope, job))
    diagnoses: FollowUps = [Diagnose(scope.repo.id, job.key) for job in unread]
    results = [
        job for job in jobs if job.gap is not Gap.UNREAD and job.status is not Status.NOT_RUN
    ]
    return diagnoses + affected_by_evidence(scope, results)


def _cancelled_by_push(scope: Scope, job: Job) -> bool:
    is_cancelled = job.status is Status.CANCELLED and job.pull is not None
    return is_cancelled and not scope.data.pulls.numbers_at(job.sha)
