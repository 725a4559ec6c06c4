"""A command that is allowed, and the checks that several commands share."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import drci_rerun as policy
from drci.bot.cells import budget
from drci.bot.evidence.assess import Assessment
from drci.bot.evidence.head import Head
from drci.bot.pulls.replies import refusal
from drci.bot.scope import Scope
from drci.model import Finding, Job, Pull, UserError, finding_called
from drci.report.notices import ReplyKind


@dataclass(frozen=True)
class Request:
    scope: Scope
    pull: Pull
    user: str
    name: str
    """Of the comment or the click, and the same when it is delivered again."""
    allowed: policy.Allowed
    has_write_access: bool = False


def decide(
    scope: Scope, pull: Pull, asker: policy.Asker, command: policy.Command
) -> policy.Allowed | policy.Refusal:
    heads = scope.data.heads
    head = policy.Head(
        sha=pull.head_sha,
        from_fork=pull.from_fork,
        approved=heads.is_approved(pull.number, pull.head_sha),
        since=heads.of(pull.number).get(pull.head_sha),
        open=pull.open,
    )
    return policy.authorise(command, asker, head)


def check_executor(scope: Scope) -> None:
    try:
        executor = scope.bot.executor_for(scope.repo)
    except UserError:
        raise refusal(ReplyKind.NO_SANDBOX) from None
    if executor is None:
        raise refusal(ReplyKind.NO_EXECUTOR)
    if executor.workflow and scope.github.file(executor.workflow) is None:
        raise refusal(ReplyKind.NO_CELL_WORKFLOW, workflow=executor.workflow)


def check_budget(
    request: Request,
    needed: float,
    kind: ReplyKind = ReplyKind.BUDGET_SPENT,
    *,
    retry: bool = False,
) -> None:
    if needed and request.scope.bot.stateless:
        raise refusal(ReplyKind.BUDGET_NEEDS_STATE)
    left = (budget.left_for_retries if retry else budget.left)(request.scope, request.pull.number)
    if not left.covers(needed):
        raise refusal(kind, needed=ceil(needed), left=int(max(min(left.for_pull, left.for_day), 0)))


def finding_named(assessed: Assessment, typed: str) -> Finding:
    """By its id, or by the name of a job that has no other finding."""
    of_job = [each for each in assessed.findings if typed in map(as_typed, names_in([each]))]
    if finding := finding_called(typed, assessed.findings):
        return finding
    if len({each.id for each in of_job}) == 1:
        return of_job[0]
    valid = ", ".join(dict.fromkeys(each.id for each in assessed.findings))
    raise refusal(ReplyKind.UNKNOWN_FINDING, word=typed, valid=valid)


def as_typed(name: str) -> str:
    return " ".join(name.lower().split())


def last_executions(head: Head) -> list[Job]:
    """Unlike the summary's, these include an execution that was cancelled."""
    jobs = [job for job in head.jobs if not job.experiment]
    jobs.sort(key=lambda job: (job.started_at.timestamp() if job.started_at else 0, job.attempt))
    return list({job.name: job for job in jobs}.values())


def names_in(findings: Iterable[Finding]) -> set[str]:
    return {job.name for finding in findings for job in finding.jobs}
