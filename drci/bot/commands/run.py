"""`/te-ci`: run cells of the matrix on a fresh merge."""

from collections.abc import Sequence

from drci.bot.cells import budget, queue
from drci.bot.commands.request import (
    Request,
    check_budget,
    check_executor,
    last_executions,
    names_in,
)
from drci.bot.evidence.base import base_for_cells
from drci.bot.evidence.head import load_head
from drci.bot.pulls.replies import refusal
from drci.bot.scope import Scope
from drci.matrix.cells import NothingSelectedError, UnknownWordError, select
from drci.model import Cell, Job, Remedy
from drci.report.notices import ReplyKind


def run(request: Request, words: Sequence[str]) -> None:
    _queue(request, _select(request.scope, words))


def run_afresh(request: Request) -> None:
    """The cells that a broken base held up, or all of them if the pass is stale."""
    jobs = last_executions(load_head(request.scope, request.pull))
    summary = request.scope.data.pulls.summary(request.pull.number)
    findings = summary.findings if summary and not summary.held_as_stale else ()
    fixed = names_in(finding for finding in findings if finding.remedy is Remedy.FRESH_MERGE)
    run_on_new_base(request, [job for job in jobs if job.name in fixed] or jobs)


def run_on_new_base(request: Request, jobs: Sequence[Job]) -> None:
    if not (wanted := [job.cell for job in jobs if job.cell]):
        raise refusal(ReplyKind.NEEDS_BRANCH_UPDATE)
    _queue(request, wanted)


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


def _queue(request: Request, wanted: Sequence[Cell]) -> None:
    scope, pull = request.scope, request.pull
    check_executor(scope)
    if pull.conflicts:
        raise refusal(ReplyKind.PULL_CONFLICTS)
    jobs = queue.for_head(scope, pull, wanted, base_for_cells(scope, pull), request.name)
    if not jobs:
        raise refusal(ReplyKind.ALREADY_RUNNING)
    if request.allowed.budgeted:
        earlier = load_head(scope, pull).jobs
        costs = {job.key: budget.cost_of_rerun(scope, job, earlier) for job in jobs}
        check_budget(request, sum(costs.values()))
        for key, cost in costs.items():
            scope.data.spending.add(key, pull.number, cost)
    queue.queue_on_head(scope, pull, jobs)
