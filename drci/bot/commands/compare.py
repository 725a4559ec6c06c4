"""`/drci compare`: repeat a failed cell on the head and on the base."""

from drci.bot.cells import budget, queue
from drci.bot.commands.request import Request, check_budget, check_executor, finding_named
from drci.bot.evidence.assess import assess_now
from drci.bot.pulls.replies import refusal
from drci.model import Reason
from drci.report.notices import ReplyKind

# With fewer repeats on each side, no result could be told from luck.
FEWEST_REPEATS = 3


def compare(request: Request, finding_id: str) -> None:
    scope, pull = request.scope, request.pull
    finding = finding_named(assess_now(scope, pull), finding_id)
    job = next((job for job in finding.jobs if job.cell), None)
    if job is None or finding.reason is Reason.CONFLICT:
        raise refusal(ReplyKind.NOT_A_CELL)
    check_executor(scope)
    if finding.comparison and not finding.comparison.finished:
        raise refusal(ReplyKind.ALREADY_COMPARING)
    most, each_pair = scope.config.retries.compare_runs, 2 * job.gpu_minutes
    check_budget(request, min(FEWEST_REPEATS, most) * each_pair, ReplyKind.COMPARE_OVER_BUDGET)
    left = budget.left(scope, pull.number)
    repeats = max(n for n in range(1, most + 1) if left.covers(n * each_pair))
    queue.queue_experiment(scope, pull, job, repeats, f"compare:{request.name}:{finding.id}")
