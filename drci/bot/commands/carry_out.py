"""What each command does, once it is allowed. They store wishes; the next refresh acts on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

import drci_rerun as policy
from drci.bot.cells import budget as budgeting
from drci.bot.cells import queue as cells
from drci.bot.cells.dispatched import WORKFLOW_PATH
from drci.bot.cells.run import executor_of
from drci.bot.evidence import base as bases
from drci.bot.evidence.assess import assess_now
from drci.bot.evidence.head import jobs_of_head
from drci.bot.jobs.record import testing_runs
from drci.bot.notes import SYNCED
from drci.bot.pulls import publish as publishing
from drci.bot.pulls import reruns as rerunning
from drci.bot.pulls.replies import refusal
from drci.bot.scope import Scope
from drci.matrix.cells import NothingSelectedError, UnknownWordError, select
from drci.model import (
    Cell,
    Finding,
    Job,
    Pull,
    Reason,
    Remedy,
    Status,
    UserError,
    Verdict,
    Waiver,
)
from drci.report.notices import ReplyKind

WAIVER_LASTS = timedelta(days=30)
# With fewer repeats on each side, no result could be told from luck.
FEWEST_REPEATS = 3


@dataclass(frozen=True)
class Request:
    scope: Scope
    pull: Pull
    user: str
    name: str
    """Of the comment or the click, and the same when it is delivered again."""
    allowed: policy.Allowed


def carry_out(request: Request, command: policy.Command) -> None:
    scope, pull = request.scope, request.pull
    match command:
        case policy.Run(words):
            _run(request, _select(scope, words))
        case policy.Rerun() | policy.RerunJob():
            _rerun(request, _jobs_meant(request, command))
        case policy.Cancel():
            if not cells.cancel_all(scope, pull) + rerunning.call_off(scope, pull):
                raise refusal(ReplyKind.NOTHING_TO_CANCEL)
        case policy.Refresh():
            scope.data.notes.drop(SYNCED, pull.head_sha)
            publishing.forget_written(scope, pull)
        case policy.Mute(me=True) | policy.Unmute(me=True):
            scope.data.muted_authors.set_muted(request.user, isinstance(command, policy.Mute))
        case policy.Mute() | policy.Unmute():
            scope.data.pulls.set_muted(pull.number, isinstance(command, policy.Mute))
        case policy.Known(finding, issue):
            _waive(scope, _finding(request, finding), issue)
        case policy.Compare(finding):
            _compare(request, _finding(request, finding))


def rerun_finding(request: Request, finding_id: str) -> None:
    finding = _finding(request, finding_id)
    if finding.remedy is Remedy.FRESH_MERGE:
        _run_again_on_new_base(request, finding.jobs)
    elif finding.reason is Reason.CONFLICT:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    else:
        names = _names_in([finding])
        _rerun(request, [job for job in _last_executions(request) if job.name in names])


def run_afresh(request: Request) -> None:
    """The cells that a broken base held up, or all of them if the pass is stale."""
    jobs, summary = _last_executions(request), request.scope.data.pulls.summary(request.pull.number)
    findings = summary.findings if summary and not summary.held_as_stale else ()
    fixed = _names_in(finding for finding in findings if finding.remedy is Remedy.FRESH_MERGE)
    _run_again_on_new_base(request, [job for job in jobs if job.name in fixed] or jobs)


def _run_again_on_new_base(request: Request, jobs: Sequence[Job]) -> None:
    if not (wanted := [job.cell for job in jobs if job.cell]):
        raise refusal(ReplyKind.NEEDS_BRANCH_UPDATE)
    _run(request, wanted)


def _select(scope: Scope, words: Sequence[str]) -> list[Cell]:
    if scope.config_error:
        raise refusal(ReplyKind.CONFIG_INVALID, error=scope.config_error)
    if not scope.config.suites:
        raise refusal(ReplyKind.NO_SUITES)
    try:
        return select(scope.config.suites, words)
    except UnknownWordError as error:
        valid = ", ".join(error.valid)
        unknown = refusal(
            ReplyKind.UNKNOWN_WORD, word=error.word, nearest=error.nearest, valid=valid
        )
        raise unknown from None
    except NothingSelectedError:
        raise refusal(ReplyKind.NOTHING_SELECTED) from None


def _run(request: Request, wanted: Sequence[Cell]) -> None:
    scope, pull = request.scope, request.pull
    _check_executor(scope)
    if pull.conflicts:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    jobs = cells.for_head(scope, pull, wanted, bases.base_for_cells(scope, pull), request.name)
    if not jobs:
        raise refusal(ReplyKind.ALREADY_RUNNING)
    if request.allowed.budgeted:
        earlier = jobs_of_head(scope, pull)
        costs = {job.key: budgeting.cost_of_rerun(scope, job, earlier) for job in jobs}
        _check_budget(request, sum(costs.values()))
        for key, cost in costs.items():
            scope.data.spending.add(key, pull.number, cost)
    cells.queue_on_head(scope, pull, jobs)


def _check_executor(scope: Scope) -> None:
    name = scope.bot.settings.executor_for(scope.repo.name)
    if name is None:
        raise refusal(ReplyKind.NO_EXECUTOR)
    if name == "actions":
        if scope.github.file(WORKFLOW_PATH) is None:
            raise refusal(ReplyKind.NO_CELL_WORKFLOW, workflow=WORKFLOW_PATH)
        return
    try:
        executor_of(scope.bot, name)
    except UserError:
        raise refusal(ReplyKind.NO_SANDBOX) from None


def _check_budget(
    request: Request, needed: float, kind: ReplyKind = ReplyKind.BUDGET_SPENT
) -> None:
    if needed and request.scope.bot.stateless:
        raise refusal(ReplyKind.BUDGET_NEEDS_STATE)
    budget = budgeting.left(request.scope, request.pull.number)
    if not budget.covers(needed):
        left = max(min(budget.for_pull, budget.for_day), 0)
        raise refusal(kind, needed=ceil(needed), left=int(left))


def _jobs_meant(request: Request, command: policy.Rerun | policy.RerunJob) -> list[Job]:
    findings = assess_now(request.scope, request.pull).findings
    jobs = _last_executions(request)
    if isinstance(command, policy.RerunJob):
        return _jobs_named(command.name, jobs, findings)
    if command.scope is policy.Scope.ALL:
        return jobs
    failed = [job for job in jobs if job.status in (Status.FAILED, Status.CANCELLED)]
    if command.scope is policy.Scope.FLAKY:
        transient = _names_in(f for f in findings if f.verdict in (Verdict.FLAKY, Verdict.INFRA))
        return [job for job in failed if job.name in transient]
    return _without_hopeless(failed, findings)


def _without_hopeless(failed: Sequence[Job], findings: Sequence[Finding]) -> list[Job]:
    """The same merge would conflict again, or lack the base's fix again."""
    conflicted = _names_in(f for f in findings if f.reason is Reason.CONFLICT)
    outdated = _names_in(f for f in findings if f.remedy is Remedy.FRESH_MERGE)
    outdated -= _names_in(f for f in findings if f.remedy is not Remedy.FRESH_MERGE)
    hopeful = [job for job in failed if job.name not in conflicted | outdated]
    if hopeful or not failed:
        return hopeful
    if conflicted:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    only_cells = all(job.cell for job in failed)
    raise refusal(ReplyKind.NEEDS_FRESH_RUN if only_cells else ReplyKind.NEEDS_BRANCH_UPDATE)


def _jobs_named(typed: str, jobs: Sequence[Job], findings: Sequence[Finding]) -> list[Job]:
    """By its whole name, by its name within its workflow, or by a finding that it is in."""

    def plain(name: str) -> str:
        return " ".join(name.lower().split())

    in_finding = _names_in(finding for finding in findings if finding.id == plain(typed))
    named = [job for job in jobs if plain(job.name) == plain(typed) or job.name in in_finding]
    named = named or [job for job in jobs if plain(job.name.partition(" / ")[2]) == plain(typed)]
    if not named:
        nearest = policy.nearest(typed, [*policy.Scope, *(job.name for job in jobs)])
        raise refusal(ReplyKind.UNKNOWN_JOB, word=typed, nearest=nearest)
    return named


def _rerun(request: Request, jobs: Sequence[Job]) -> None:
    scope, pull = request.scope, request.pull
    earlier = jobs_of_head(scope, pull)
    states = rerunning.current_states(scope, pull, earlier)
    if not (jobs := [job for job in jobs if rerunning.can_rerun(scope, job)]):
        raise refusal(ReplyKind.NOTHING_TO_RERUN)
    ended = (job for job in jobs if job.status is not Status.RUNNING)
    if not (wanted := [job for job in ended if states.get(job.key) not in rerunning.UNDER_WAY]):
        raise refusal(ReplyKind.ALREADY_RUNNING)
    _check_github_limits(request, wanted)
    if all(job.cell for job in wanted):
        _check_executor(scope)
    if request.allowed.budgeted:
        _check_budget(request, sum(budgeting.cost_of_rerun(scope, job, earlier) for job in wanted))
    rerunning.ask_for(scope, pull, wanted, automatic=False)


def _check_github_limits(request: Request, jobs: Sequence[Job]) -> None:
    """Refuses when GitHub would rerun none of the jobs."""
    now, runs = request.scope.bot.now(), testing_runs(request.scope, request.pull.head_sha)
    limits = {run.id: policy.github_refusal(run.created_at, run.attempt, now) for run in runs}
    met = [limits.get(job.run_id or 0) for job in jobs]
    if met[0] and all(met):
        raise refusal(ReplyKind(met[0]))


def _waive(scope: Scope, finding: Finding, issue: int) -> None:
    if finding.reason is Reason.CONFLICT or finding.failure.vague:
        raise refusal(ReplyKind.CANNOT_WAIVE)
    if not scope.github.is_open_issue(issue):
        raise refusal(ReplyKind.ISSUE_NOT_OPEN, issue=issue)
    for signature in finding.signatures:
        scope.data.waivers.save(Waiver(signature, issue, scope.bot.now() + WAIVER_LASTS))


def _compare(request: Request, finding: Finding) -> None:
    scope, pull = request.scope, request.pull
    job = next((job for job in finding.jobs if job.cell), None)
    if job is None or finding.reason is Reason.CONFLICT:
        raise refusal(ReplyKind.NOT_A_CELL)
    _check_executor(scope)
    if finding.comparison and not finding.comparison.finished:
        raise refusal(ReplyKind.ALREADY_COMPARING)
    most, each_pair = scope.config.retries.compare_runs, 2 * job.gpu_minutes
    _check_budget(request, min(FEWEST_REPEATS, most) * each_pair, ReplyKind.COMPARE_OVER_BUDGET)
    budget = budgeting.left(scope, pull.number)
    repeats = max(n for n in range(1, most + 1) if budget.covers(n * each_pair))
    cells.queue_experiment(scope, pull, job, repeats, f"compare:{request.name}:{finding.id}")


def _finding(request: Request, typed: str) -> Finding:
    findings = {each.id: each for each in assess_now(request.scope, request.pull).findings}
    if typed not in findings:
        raise refusal(ReplyKind.UNKNOWN_FINDING, word=typed, valid=", ".join(findings))
    return findings[typed]


def _last_executions(request: Request) -> list[Job]:
    """Unlike the summary's, these include an execution that was cancelled."""
    jobs = [job for job in jobs_of_head(request.scope, request.pull) if not job.experiment]
    jobs.sort(key=lambda job: (job.started_at.timestamp() if job.started_at else 0, job.attempt))
    return list({job.name: job for job in jobs}.values())


def _names_in(findings: Iterable[Finding]) -> set[str]:
    return {job.name for finding in findings for job in finding.jobs}
