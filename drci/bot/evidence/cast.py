"""Give a head's jobs their roles, and find those whose result proves less than it seems to."""

from collections.abc import Sequence
from dataclasses import replace

from drci.arrange import grouped
from drci.bot.evidence import base
from drci.bot.evidence.head import Head
from drci.bot.evidence.results import results_on
from drci.bot.jobs.skims import ran_no_test, skim_of
from drci.bot.notes import REQUIRED_IN_RUN
from drci.bot.scope import Scope
from drci.model import Doubt, Job, Role, Run, Status
from drci.providers.actions.jobs import is_carried_over, key_of
from drci.report.not_run import NotRun
from drci.verdict import age, newest
from drci.verdict.expected import has_required_jobs_to_come, unfinished_job
from drci.verdict.head import is_skipped, telling_skips
from drci.verdict.roles import with_roles
from drci.verdict.setup import Setup
from drci.verdict.untested import with_switched_off

SKIPPED_EVERYTHING = (NotRun.ALL_SKIPPED.text(), NotRun.NO_TESTS.text())


def cast(scope: Scope, head: Head, setup: Setup) -> Head:
    jobs = with_roles([*head.jobs, *head.skipped], head.runs, setup)
    own = [job for job in jobs if not is_skipped(job)]
    jobs = with_switched_off(
        [*own, *telling_skips(filter(is_skipped, jobs), own)], head.runs, setup
    )
    by_absence = grouped(jobs, lambda job: is_skipped(job) or job.doubt is not None)
    ran = _with_same_merges(scope, by_absence.get(False, []))
    head = replace(head, jobs=ran, skipped=by_absence.get(True, []))
    spared = [run.id for run in head.running_runs if _needs_no_wait(scope, run, head, setup)]
    head = replace(head, not_waited_for=spared)
    return head if head.running else replace(head, jobs=_with_empty_passes(scope, head))


def _with_same_merges(scope: Scope, jobs: Sequence[Job]) -> list[Job]:
    """A label or a reopening starts a second run. On the same merge, it is a rerun.

    Not so for housekeeping, which judges that very label.
    """
    merged = (
        job for job in jobs if job.run_id and not (job.is_from_push or job.is_chore or job.cell)
    )
    codes: dict[str, str] = {}
    for executions in grouped(sorted(merged, key=age), lambda job: job.name).values():
        runs = grouped(executions, lambda job: job.code)
        if len(runs) > 1 and any(job.status is Status.FAILED for job in executions):
            first_on: dict[str, str] = {}
            for code, attempts in runs.items():
                if claimed := base.claimed_base(scope, attempts[0], jobs):
                    codes |= {job.key: first_on.setdefault(claimed, code) for job in attempts}
    return [replace(job, code=codes.get(job.key, job.code)) for job in jobs]


def _needs_no_wait(scope: Scope, run: Run, head: Head, setup: Setup) -> bool:
    workflow = setup.workflow_of(run)
    if setup.is_wholly_optional(run.workflow):
        return True
    if not (setup.config.jobs.optional or (workflow and workflow.has_job_that_may_fail)):
        return False
    ended = {job.key for job in head.on_commit}
    if not ended.issuperset(scope.data.notes.get(REQUIRED_IN_RUN, run.id) or ()):
        return False
    running = {
        key_of(listed): unfinished_job(listed.name, run, setup)
        for listed in scope.github.workflows.jobs(run.id)
        if listed.attempt == run.attempt and key_of(listed) not in ended
        if not is_carried_over(listed, run)
    }
    required = tuple(key for key, job in running.items() if not job.is_optional)
    scope.data.notes.put(REQUIRED_IN_RUN, run.id, required)
    if required or not running or (run.attempt > 1 and _has_unlisted_rerun(run, head)):
        return False
    listed_jobs = [*(job for job in head.tested.jobs if job.run_id == run.id), *running.values()]
    usual = () if workflow else _names_on_base(scope, head)
    return not has_required_jobs_to_come(run, listed_jobs, usual, setup)


def _names_on_base(scope: Scope, head: Head) -> set[str]:
    shas = scope.data.history.newest_commits(scope.evidence_branch(head.pull))
    return {job.name for job in scope.data.jobs.on_commits(shas) if not is_skipped(job)}


def _has_unlisted_rerun(run: Run, head: Head) -> bool:
    """What an earlier attempt did not pass may be about to run again."""
    own = (job for job in head.shown if job.run_id == run.id and job.attempt < run.attempt)
    return any(job.status is not Status.PASSED and not job.is_optional for job in own)


def _with_empty_passes(scope: Scope, head: Head) -> list[Job]:
    """A job of which every test skipped has not passed, unless it does that on the base too."""
    # An optional job's pass matters only as proof that a failure has left it.
    roles = {Role.REQUIRED, *(Role.OPTIONAL for job in head.jobs if job.failures)}
    empty = {}
    for last in newest(job for job in head.jobs if job.role in roles and not job.is_chore):
        if last.cell and last.not_run_because in SKIPPED_EVERYTHING:
            if not (last.is_optional or _cell_skips_on_base(scope, head, last)):
                empty[last.key] = replace(last, doubt=Doubt.ALL_SKIPPED)
        elif ran_no_test(scope, last):
            is_usual = _skips_on_base(scope, head, last)
            for job in (
                job for job in head.jobs if job.name == last.name and ran_no_test(scope, job)
            ):
                job = replace(job, not_run_because=NotRun.ALL_SKIPPED.text())
                in_doubt = replace(job, status=Status.NOT_RUN, doubt=Doubt.ALL_SKIPPED)
                empty[job.key] = job if is_usual else in_doubt
    return [empty.get(job.key, job) for job in head.jobs]


def _cell_skips_on_base(scope: Scope, head: Head, job: Job) -> bool:
    branch, shas = scope.evidence_branch(head.pull), [job.base_sha or ""]
    results = scope.data.jobs.on_branch(branch, shas, [job.name])
    return any(result.not_run_because in SKIPPED_EVERYTHING for result in results)


def _skips_on_base(scope: Scope, head: Head, job: Job) -> bool:
    commits = base.ancestry(scope, base.tested_base(scope, head.pull, job, head.jobs))
    results = results_on(scope, scope.evidence_branch(head.pull), commits, {job.base_name})
    order = [commit.sha for commit in commits]
    passes = [each for each in results.named([job.base_name]) if each.status is Status.PASSED]
    last = min(passes, key=lambda each: order.index(each.sha), default=None)
    return last is not None and skim_of(scope, last).no_tests is not None
