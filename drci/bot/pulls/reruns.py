"""Ask for the retries that policy allows, and start every rerun that is waiting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from zlib import crc32

import drci_rerun as policy
from drci.bot.cells import budget as budgeting
from drci.bot.cells import queue as cells
from drci.bot.evidence.head import jobs_of_head
from drci.bot.jobs import statuses as other_ci
from drci.bot.jobs.record import testing_runs
from drci.bot.notes import CALLED_OFF
from drci.bot.pulls import replies as refusals
from drci.bot.scope import Scope
from drci.model import Job, Provider, Pull, Rerun, RerunState, Status, Summary
from drci.providers import actions_reruns
from drci.report.notices import Reply, ReplyKind

CAN_RERUN = (Provider.ACTIONS, Provider.CELL, Provider.CIRCLECI)
TIME_TO_APPEAR = timedelta(hours=1)
UNDER_WAY = (RerunState.WAITING, RerunState.STARTED)
SHOWN_AS = {
    policy.Retry.WAIT: RerunState.WAITING,
    policy.Retry.TOO_OLD: RerunState.TOO_OLD,
    policy.Retry.TOO_MANY_ATTEMPTS: RerunState.REFUSED,
}


def advance(scope: Scope, summary: Summary) -> Summary:
    """Returns the summary with the state of its reruns."""
    pull = summary.pull
    jobs = jobs_of_head(scope, pull)
    _settle_accounts(scope, pull, jobs)
    plan = _plan(scope, summary, jobs) if scope.config.retries.automatic else {}
    ask_for(scope, pull, [job for job in jobs if plan.get(job.key) is policy.Retry.START], True)
    _start_waiting(scope, pull, jobs)
    states = {key: SHOWN_AS[retry] for key, retry in plan.items() if retry in SHOWN_AS}
    states |= current_states(scope, pull, jobs_of_head(scope, pull))
    by_finding = {
        finding.id: states[job.key]
        for finding in summary.findings
        # An entry that says "rerun started" is folded, and this one still needs a person.
        if all(plan.get(job.key) is not policy.Retry.OVER_BUDGET for job in finding.jobs)
        for job in finding.jobs
        if job.key in states
    }
    under_way = any(state in UNDER_WAY for state in states.values())
    return replace(
        summary,
        reruns=by_finding,
        budget_spent=policy.Retry.OVER_BUDGET in plan.values(),
        running=summary.running or under_way,
    )


def can_rerun(scope: Scope, job: Job) -> bool:
    return job.provider in CAN_RERUN and (not job.cell or bool(budgeting.suite_of(scope, job.cell)))


def ask_for(scope: Scope, pull: Pull, jobs: Sequence[Job], automatic: bool) -> None:
    earlier = jobs_of_head(scope, pull) if jobs else []
    for job in jobs:
        cost = budgeting.cost_of_rerun(scope, job, earlier)
        scope.data.spending.add(_account(scope, job), pull.number, cost)
        wish = Rerun(job.key, pull.number, RerunState.WAITING, automatic, scope.bot.now())
        scope.data.reruns.save(wish)


def call_off(scope: Scope, pull: Pull) -> int:
    """Withdraws the reruns that have not started, and keeps policy from asking for them again."""
    waiting = [rerun.job_key for rerun in _waiting(scope, pull).values()]
    summary = scope.data.pulls.summary(pull.number)
    if summary and summary.pull.head_sha == pull.head_sha:
        shown = (f for f in summary.findings if summary.reruns.get(f.id) is RerunState.WAITING)
        waiting += [job.key for finding in shown for job in finding.jobs]
    earlier = scope.data.notes.get(CALLED_OFF, pull.number) or ()
    scope.data.notes.put(CALLED_OFF, pull.number, tuple(dict.fromkeys([*earlier, *waiting])))
    _withdraw(scope, _waiting(scope, pull))
    return len(waiting)


def current_states(scope: Scope, pull: Pull, jobs: Sequence[Job]) -> dict[str, RerunState]:
    """By job key, for the reruns that have no result yet."""
    reruns = scope.data.reruns.of(pull.number)
    runs = {run.id: run for run in testing_runs(scope, pull.head_sha)}

    def is_settled(job: Job, rerun: Rerun) -> bool:
        if later := _later(job, jobs):
            return all(other.status is not Status.RUNNING for other in later)
        if rerun.state is not RerunState.STARTED:
            return False
        run = runs.get(job.run_id or 0)
        if run and run.attempt > job.attempt:
            return run.conclusion is not None
        return scope.bot.now() - rerun.asked_at > TIME_TO_APPEAR

    asked = ((job, reruns[job.key]) for job in jobs if job.key in reruns)
    return {job.key: rerun.state for job, rerun in asked if not is_settled(job, rerun)}


def _waiting(scope: Scope, pull: Pull) -> dict[str, Rerun]:
    reruns = scope.data.reruns.of(pull.number)
    return {key: rerun for key, rerun in reruns.items() if rerun.state is RerunState.WAITING}


def _withdraw(scope: Scope, job_keys: Iterable[str]) -> None:
    for key in job_keys:
        if job := scope.data.jobs.get(key):
            scope.data.spending.refund(_account(scope, job))
        scope.data.reruns.remove(key)


def _account(scope: Scope, job: Job) -> str:
    """What a job's rerun is charged under. A cell settles its own account when it ends."""
    return cells.repeat_of(scope, job).key if job.cell else job.key


def _settle_accounts(scope: Scope, pull: Pull, jobs: Sequence[Job]) -> None:
    """What waited on an earlier head is dropped, and what has run costs what it took."""
    _withdraw(scope, _waiting(scope, pull).keys() - {job.key for job in jobs})
    asked = scope.data.reruns.of(pull.number)
    for job in jobs:
        later = _later(job, jobs) if job.key in asked and not job.cell else []
        if later and (rerun := min(later, key=lambda other: other.attempt)).finished_at:
            scope.data.spending.settle(job.key, rerun.gpu_minutes)


def _later(job: Job, jobs: Sequence[Job]) -> list[Job]:
    return [o for o in jobs if (o.name, o.code) == (job.name, job.code) and _follows(o, job)]


def _follows(other: Job, job: Job) -> bool:
    if other.attempt == job.attempt and other.started_at and job.started_at:
        return other.started_at > job.started_at
    return other.attempt > job.attempt


def _plan(scope: Scope, summary: Summary, jobs: Sequence[Job]) -> Mapping[str, policy.Retry]:
    if summary.pull.conflicts:
        return {}
    runs = {run.id: run for run in testing_runs(scope, summary.pull.head_sha)}
    called_off = scope.data.notes.get(CALLED_OFF, summary.pull.number) or ()
    asked = {*scope.data.reruns.of(summary.pull.number), *called_off}
    ran = (job for job in jobs if job.status not in (Status.CANCELLED, Status.NOT_RUN))
    executions = Counter((job.name, job.code) for job in ran)
    judged = defaultdict(list)
    for finding in summary.findings:
        for job in finding.jobs:
            category = finding.failure.category
            judged[job.name].append(policy.Judged(finding.verdict, category, finding.excused))

    def candidate(job: Job) -> policy.FailedJob:
        run = runs.get(job.run_id or 0)
        return policy.FailedJob(
            key=job.key,
            findings=tuple(judged[job.name]),
            gpu_minutes=budgeting.cost_of_rerun(scope, job, jobs),
            retried=job.key in asked or executions[job.name, job.code] > 1,
            run_active=run is not None and not run.conclusion,
            attempt=run.attempt if run else 1,
            first_run_at=run.created_at if run else None,
        )

    failed = [j for j in summary.jobs if j.status is Status.FAILED and can_rerun(scope, j)]
    budget = budgeting.left(scope, summary.pull.number)
    return policy.plan_retries(map(candidate, failed), budget, scope.bot.now())


def _start_waiting(scope: Scope, pull: Pull, jobs: Sequence[Job]) -> None:
    wishes = _waiting(scope, pull)
    waiting = {job.key: job for job in jobs if job.key in wishes}
    by_run = defaultdict(list)
    on_circleci = [job for job in waiting.values() if job.provider is Provider.CIRCLECI]
    states = other_ci.rerun(scope, on_circleci)
    for job in waiting.values():
        if job.provider is Provider.CELL:
            _queue_again(scope, job, jobs)
            states[job.key] = RerunState.STARTED
        elif job.provider is Provider.ACTIONS and job.run_id:
            by_run[job.run_id].append(job)
    for run_id, wanted in by_run.items():
        progress = actions_reruns.start(scope.github.workflows, run_id, wanted)
        if progress.run:
            scope.data.runs.save(progress.run)
        if progress.refusal:
            _tell_asker(scope, pull, [wishes[job.key] for job in wanted], progress.refusal)
        states |= progress.states
    for key, state in states.items():
        if state not in UNDER_WAY:
            scope.data.spending.refund(key)
        scope.data.reruns.save(replace(wishes[key], state=state))


def _queue_again(scope: Scope, job: Job, jobs: Sequence[Job]) -> None:
    """Unless a run that was asked for since does the same."""
    repeat, later = cells.repeat_of(scope, job), _later(job, jobs)
    if not later:
        scope.data.jobs.add(repeat)
    elif all(other.key != repeat.key for other in later):
        scope.data.spending.refund(repeat.key)


def _tell_asker(scope: Scope, pull: Pull, wishes: Sequence[Rerun], message: str) -> None:
    """The summary shows a refused retry, but a person may have asked for a job that passed."""
    if asked := [wish for wish in wishes if not wish.automatic]:
        name = crc32(f"{asked[0].job_key}:{asked[0].asked_at}".encode())
        reply = Reply(ReplyKind.GITHUB_REFUSED, {"message": message})
        refusals.answer(scope, pull.number, name, [reply])
