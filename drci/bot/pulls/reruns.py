"""Ask for the retries that policy allows, and start every rerun that is waiting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from zlib import crc32

import drci_rerun as policy
from drci.arrange import grouped
from drci.bot.cells import budget, queue
from drci.bot.evidence.assess import Assessment
from drci.bot.evidence.head import Head
from drci.bot.notes import CALLED_OFF
from drci.bot.pulls import replies
from drci.bot.scope import Scope
from drci.model import Job, Provider, Pull, Rerun, RerunState, Status
from drci.providers.system import CiSystem, Progress
from drci.report.notices import Reply, ReplyKind
from drci.verdict import age

TIME_TO_APPEAR = timedelta(hours=1)
UNDER_WAY = (RerunState.WAITING, RerunState.STARTED)
SHOWN_AS = {
    policy.Retry.WAIT: RerunState.WAITING,
    policy.Retry.TOO_OLD: RerunState.TOO_OLD,
    policy.Retry.TOO_MANY_ATTEMPTS: RerunState.REFUSED,
}


@dataclass(frozen=True)
class Reruns:
    """What the summary says of a pull request's reruns."""

    by_finding: Mapping[str, RerunState] = field(default_factory=dict)
    budget_spent: bool = False
    budget_untouched: bool = False
    under_way: bool = False


def advance(scope: Scope, assessed: Assessment) -> Reruns:
    head = assessed.head
    _settle_accounts(scope, head)
    plan = _plan(scope, assessed) if scope.config.retries.automatic else {}
    planned = [job for job in head.jobs if plan.get(job.key) is policy.Retry.START]
    ask_for(scope, head, planned, automatic=True)
    states = {key: SHOWN_AS[retry] for key, retry in plan.items() if retry in SHOWN_AS}
    states |= current_states(scope, _start_waiting(scope, head))
    by_finding = {
        finding.id: states[job.key]
        for finding in assessed.findings
        # An entry that says "rerun started" is folded, and this one still needs a person.
        if all(plan.get(job.key) is not policy.Retry.OVER_BUDGET for job in finding.jobs)
        for job in finding.jobs
        if job.key in states
    }
    is_over_budget = policy.Retry.OVER_BUDGET in plan.values()
    return Reruns(
        by_finding,
        budget_spent=is_over_budget,
        budget_untouched=is_over_budget and budget.is_untouched(scope, head.pull.number),
        under_way=any(states.get(job.key) in UNDER_WAY for job in head.jobs if not job.is_optional),
    )


def can_rerun(scope: Scope, job: Job) -> bool:
    return job.can_rerun and (not job.cell or bool(budget.suite_of(scope, job.cell)))


def ask_for(scope: Scope, head: Head, jobs: Sequence[Job], *, automatic: bool) -> None:
    number = head.pull.number
    asked = current_states(scope, head) if jobs else {}
    for job in (job for job in with_stopped(jobs, head) if asked.get(job.key) not in UNDER_WAY):
        cost = budget.cost_of_rerun(scope, job, head.jobs)
        scope.data.spending.add(_account(scope, job), number, cost)
        wish = Rerun(job.key, number, RerunState.WAITING, automatic, scope.bot.now())
        scope.data.reruns.save(wish)


def with_stopped(jobs: Sequence[Job], head: Head) -> list[Job]:
    """Adds the legs that fail-fast cancelled for these jobs, and the gates that failed for them."""
    names = {job.name for job in jobs}
    stopped = (
        job
        for job in head.jobs
        if job.provider == Provider.ACTIONS and names.intersection(job.stopped_by)
        if not _later(job, head.jobs)
    )
    return list({job.key: job for job in (*jobs, *stopped)}.values())


def call_off(scope: Scope, pull: Pull) -> int:
    """Withdraws the reruns that have not started, and keeps policy from asking for them again."""
    waiting = [rerun.job_key for rerun in _waiting(scope, pull).values()]
    summary = scope.data.pulls.summary(pull.number)
    if summary and summary.pull.head_sha == pull.head_sha:
        shown = (f for f in summary.findings if summary.reruns.get(f.id) is RerunState.WAITING)
        waiting += [job.key for finding in shown for job in finding.jobs]
    if not waiting:
        return 0
    earlier = scope.data.notes.get(CALLED_OFF, pull.number) or ()
    scope.data.notes.put(CALLED_OFF, pull.number, tuple(dict.fromkeys([*earlier, *waiting])))
    _withdraw(scope, _waiting(scope, pull))
    return len(waiting)


def current_states(scope: Scope, head: Head) -> dict[str, RerunState]:
    """By job key, for the reruns that have no result yet."""
    reruns, jobs = scope.data.reruns.of(head.pull.number), head.jobs

    def is_settled(job: Job, rerun: Rerun) -> bool:
        if later := _later(job, jobs):
            return all(other.status is not Status.RUNNING for other in later)
        if rerun.state is not RerunState.STARTED:
            return False
        run = head.runs.get(job.run_id or 0)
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
    return queue.repeat_of(scope, job).key if job.cell else job.key


def _settle_accounts(scope: Scope, head: Head) -> None:
    """What waited on an earlier head is dropped, and what has run costs what it took."""
    pull, jobs = head.pull, head.jobs
    _withdraw(scope, _waiting(scope, pull).keys() - {job.key for job in jobs})
    asked = scope.data.reruns.of(pull.number)
    for job in jobs:
        later = _later(job, jobs) if job.key in asked and not job.cell else []
        if later and (rerun := min(later, key=lambda other: other.attempt)).finished_at:
            scope.data.spending.settle(job.key, rerun.gpu_minutes)


def _later(job: Job, jobs: Sequence[Job]) -> list[Job]:
    return [o for o in jobs if (o.name, o.code) == (job.name, job.code) and _follows(o, job)]


def _follows(other: Job, job: Job) -> bool:
    if job.is_from_another_system:
        return age(other) > age(job)
    same_attempts = other.attempt == job.attempt or (other.run_id != job.run_id and not job.cell)
    if same_attempts and other.started_at and job.started_at:
        return other.started_at > job.started_at
    return other.attempt > job.attempt


def _plan(scope: Scope, assessed: Assessment) -> Mapping[str, policy.Retry]:
    head, jobs, number = assessed.head, assessed.head.jobs, assessed.head.pull.number
    if head.pull.conflicts:
        return {}
    asked = {*scope.data.reruns.of(number), *(scope.data.notes.get(CALLED_OFF, number) or ())}
    ran = (job for job in jobs if job.status not in (Status.CANCELLED, Status.NOT_RUN))
    executions = Counter((job.name, job.code) for job in ran)
    judged = defaultdict(list)
    for finding in assessed.findings:
        for job in finding.jobs:
            category = finding.failure.category
            judged[job.name].append(policy.Judged(finding.verdict, category, finding.excused))

    def candidate(job: Job) -> policy.FailedJob:
        run = head.runs.get(job.run_id or 0)
        with_it = with_stopped([job], head)
        return policy.FailedJob(
            key=job.key,
            findings=tuple(judged[job.name]),
            gpu_minutes=sum(budget.cost_of_rerun(scope, each, jobs) for each in with_it),
            retried=job.key in asked or executions[job.name, job.code] > 1,
            run_active=run is not None and not run.conclusion,
            attempt=run.attempt if run else 1,
            first_run_at=run.created_at if run else None,
        )

    failed = [j for j in head.shown if j.status is Status.FAILED and can_rerun(scope, j)]
    left = budget.left_for_retries(scope, number)
    return policy.plan_retries(map(candidate, failed), left, scope.bot.now())


def _start_waiting(scope: Scope, head: Head) -> Head:
    """Returns the head with the cells and the run attempts that this has added."""
    wishes = _waiting(scope, head.pull)
    waiting = [job for job in head.jobs if job.key in wishes]
    cells_again = [job for job in waiting if job.cell]
    repeats = [repeat for job in cells_again if (repeat := _queue_again(scope, job, head.jobs))]
    _store(scope, wishes, {job.key: RerunState.STARTED for job in cells_again})
    runs = dict(head.runs)
    for system, progress in _ask_systems(scope, [job for job in waiting if not job.cell], head):
        if progress.is_late:
            scope.late_commits.add(head.pull.head_sha)
        if progress.run:
            scope.data.runs.save(progress.run)
            runs[progress.run.id] = progress.run
        if progress.refusal:
            asked = [wishes[key] for key in progress.states]
            _tell_asker(scope, head.pull, asked, system, progress.refusal)
        _store(scope, wishes, progress.states)
    return replace(head, runs=runs, jobs=[*head.jobs, *repeats])


def _store(scope: Scope, wishes: Mapping[str, Rerun], states: Mapping[str, RerunState]) -> None:
    for key, state in states.items():
        if state not in UNDER_WAY:
            scope.data.spending.refund(key)
        scope.data.reruns.save(replace(wishes[key], state=state))


def _ask_systems(
    scope: Scope, jobs: Sequence[Job], head: Head
) -> Iterator[tuple[CiSystem, Progress]]:
    for provider, wanted in grouped(jobs, lambda job: job.provider).items():
        system = scope.system(provider)
        yield from ((system, progress) for progress in system.rerun(wanted, head.on_commit))


def _queue_again(scope: Scope, job: Job, jobs: Sequence[Job]) -> Job | None:
    """Unless a run that was asked for since does the same."""
    repeat, later = queue.repeat_of(scope, job), _later(job, jobs)
    if not later:
        return scope.data.jobs.add(repeat)
    if all(other.key != repeat.key for other in later):
        scope.data.spending.refund(repeat.key)
    return None


def _tell_asker(
    scope: Scope, pull: Pull, wishes: Sequence[Rerun], system: CiSystem, message: str
) -> None:
    """The summary shows a refused retry, but a person may have asked for a job that passed."""
    if asked := [wish for wish in wishes if not wish.automatic]:
        name = crc32(f"{asked[0].job_key}:{asked[0].asked_at}".encode())
        who = {} if system.name == Provider.ACTIONS else {"system": system.title}
        reply = Reply(ReplyKind.GITHUB_REFUSED, {"message": message, **who})
        replies.answer(scope, pull.number, name, [reply])
