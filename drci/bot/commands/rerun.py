"""`/drci rerun`: run jobs again on the code that they tested."""

from collections.abc import Sequence

import drci_rerun as policy
from drci.bot.cells import budget
from drci.bot.commands.request import (
    Request,
    as_typed,
    check_budget,
    check_executor,
    finding_named,
    last_executions,
    names_in,
)
from drci.bot.commands.run import run_on_new_base
from drci.bot.evidence.assess import Assessment, assess_now
from drci.bot.evidence.head import Head
from drci.bot.pulls import reruns
from drci.bot.pulls.replies import refusal
from drci.bot.scope import Scope
from drci.model import NO_PASS, Finding, Job, Reason, Remedy, Status, Verdict, finding_called
from drci.report.notices import ReplyKind


def rerun(request: Request, command: policy.Rerun | policy.RerunJob) -> None:
    assessed = assess_now(request.scope, request.pull)
    _ask_for(request, assessed.head, _jobs_meant(assessed, command))


def rerun_finding(request: Request, finding_id: str) -> None:
    assessed = assess_now(request.scope, request.pull)
    head, finding = assessed.head, finding_named(assessed, finding_id)
    if finding.remedy is Remedy.FRESH_MERGE:
        run_on_new_base(request, finding.jobs)
    elif finding.reason is Reason.CONFLICT:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    else:
        own = (job for job in last_executions(head) if job.name in names_in([finding]))
        _ask_for(request, head, [job for job in own if job.status is not Status.PASSED])


def _jobs_meant(assessed: Assessment, command: policy.Rerun | policy.RerunJob) -> list[Job]:
    findings, jobs = assessed.findings, last_executions(assessed.head)
    if isinstance(command, policy.RerunJob):
        return _jobs_named(command.name, jobs, findings)
    if command.scope is policy.Scope.ALL:
        return jobs
    failed = [job for job in jobs if job.status in NO_PASS]
    if command.scope is policy.Scope.FLAKY:
        transient = names_in(f for f in findings if f.verdict in (Verdict.FLAKY, Verdict.INFRA))
        return [job for job in failed if job.name in transient]
    return _without_hopeless(failed, findings)


def _without_hopeless(failed: Sequence[Job], findings: Sequence[Finding]) -> list[Job]:
    """The same merge would conflict again, or lack the base's fix again."""
    conflicted = names_in(f for f in findings if f.reason is Reason.CONFLICT)
    outdated = names_in(f for f in findings if f.remedy is Remedy.FRESH_MERGE)
    outdated -= names_in(f for f in findings if f.remedy is not Remedy.FRESH_MERGE)
    hopeful = [job for job in failed if job.name not in conflicted | outdated]
    if hopeful or not failed:
        return hopeful
    if conflicted:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    only_cells = all(job.cell for job in failed)
    raise refusal(ReplyKind.NEEDS_FRESH_RUN if only_cells else ReplyKind.NEEDS_BRANCH_UPDATE)


def _jobs_named(typed: str, jobs: Sequence[Job], findings: Sequence[Finding]) -> list[Job]:
    """By its whole name, by its name within its workflow, or by a finding that it is in."""
    name = as_typed(typed)
    in_finding = names_in(filter(None, [finding_called(name, findings)]))
    named = [job for job in jobs if as_typed(job.name) == name or job.name in in_finding]
    named = named or [job for job in jobs if as_typed(job.name.partition(" / ")[2]) == name]
    if not named:
        nearest = policy.nearest(typed, [*policy.Scope, *(job.name for job in jobs)])
        raise refusal(ReplyKind.UNKNOWN_JOB, word=typed, nearest=nearest)
    return named


def _ask_for(request: Request, head: Head, jobs: Sequence[Job]) -> None:
    scope = request.scope
    states = reruns.current_states(scope, head)
    if not (jobs := [job for job in jobs if reruns.can_rerun(scope, job)]):
        raise refusal(ReplyKind.NOTHING_TO_RERUN)
    ended = (job for job in jobs if job.status is not Status.RUNNING)
    if not (wanted := [job for job in ended if states.get(job.key) not in reruns.UNDER_WAY]):
        raise refusal(ReplyKind.ALREADY_RUNNING)
    _check_github_limits(scope, head, wanted)
    if all(job.cell for job in wanted):
        check_executor(scope)
    if request.allowed.budgeted:
        jobs = reruns.with_stopped(wanted, head)
        cost = sum(budget.cost_of_rerun(scope, job, head.jobs) for job in jobs)
        check_budget(request, cost, retry=len(wanted) == 1)
    reruns.ask_for(scope, head, wanted, automatic=False)


def _check_github_limits(scope: Scope, head: Head, jobs: Sequence[Job]) -> None:
    """Refuses when GitHub would rerun none of the jobs."""
    now, runs = scope.bot.now(), head.runs.values()
    limits = {run.id: policy.github_refusal(run.created_at, run.attempt, now) for run in runs}
    met = [limits.get(job.run_id or 0) for job in jobs]
    if met[0] and all(met):
        raise refusal(ReplyKind(met[0]))
