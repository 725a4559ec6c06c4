"""Why a rerun would be refused, as far as stored data can tell before it is asked for."""

import drci_rerun as policy
from drci.bot.cells import budget
from drci.bot.commands.request import Request, check_budget, decide
from drci.bot.evidence.head import Head
from drci.bot.pulls import reruns
from drci.bot.pulls.replies import CommandRefusedError
from drci.bot.scope import Scope
from drci.model import Job, Pull, Remedy, Summary
from drci.report.layout import Entry
from drci.report.notices import Reply, ReplyKind
from drci.report.pages.judged import yet_to_pass


def refusal_to_anyone(scope: Scope, summary: Summary, entry: Entry) -> Reply | None:
    if not (jobs := _jobs_to_start(scope, summary, entry)):
        return Reply(ReplyKind.NOTHING_TO_RERUN)
    if all(job.cell for job in jobs) and not scope.bot.settings.executor_for(scope.repo.name):
        return Reply(ReplyKind.NO_EXECUTOR)
    now, runs = scope.bot.now(), scope.data.runs.on(summary.pull.head_sha)
    limits = {run.id: policy.github_refusal(run.created_at, run.attempt, now) for run in runs}
    met = [limits.get(job.run_id or 0) for job in jobs]
    return Reply(ReplyKind(met[0])) if met[0] and all(met) else None


def over_budget(scope: Scope, summary: Summary, entry: Entry) -> Reply | None:
    """It stops everyone but a maintainer."""
    pull, wanted = summary.pull, _jobs_to_start(scope, summary, entry)
    on_commit = scope.data.jobs.on(pull.head_sha)
    jobs = reruns.with_stopped(wanted, Head(pull, {}, on_commit, summary.jobs, ()))
    cost = sum(budget.cost_of_rerun(scope, job, on_commit) for job in jobs)
    request = Request(scope, pull, "", "", policy.Allowed(budgeted=True))
    try:
        check_budget(request, cost, retry=len(wanted) == 1 and not _is_fresh(entry))
    except CommandRefusedError as refused:
        return refused.reply
    return None


def decision_for(
    scope: Scope, pull: Pull, login: str, role: policy.Role
) -> policy.Allowed | policy.Refusal:
    now = scope.bot.now()
    asker = policy.Asker(role, login.lower() == pull.author.lower(), now, now)
    return decide(scope, pull, asker, policy.Rerun())


def _jobs_to_start(scope: Scope, summary: Summary, entry: Entry) -> list[Job]:
    if _is_fresh(entry):
        return [job for job in entry.jobs if job.cell]
    return [job for job in yet_to_pass(entry, summary) if reruns.can_rerun(scope, job)]


def _is_fresh(entry: Entry) -> bool:
    return entry.finding is not None and entry.finding.remedy is Remedy.FRESH_MERGE
