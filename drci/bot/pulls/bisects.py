"""Move each bisect on, and tell those who wait for it."""

from contextlib import suppress
from zlib import crc32

from drci.bot.affected import affected_alerts
from drci.bot.cells import bisect
from drci.bot.evidence.broken import stored_branch
from drci.bot.evidence.origins import with_pulls
from drci.bot.jobs import lineage
from drci.bot.notes import Bisection, bisection_subject
from drci.bot.pacing import revisit
from drci.bot.pulls.replies import answer
from drci.bot.scope import Scope
from drci.bot.tasks import Bisect, FollowUps, RunCell
from drci.github.errors import RefusedError
from drci.history.branch import Branch
from drci.history.tracing import origin_on
from drci.model import BisectReport, Job, Origin
from drci.report.notices import Reply, ReplyKind, values_of_origin


def on_bisect(scope: Scope, task: Bisect) -> FollowUps:
    follow_ups: FollowUps = []
    running = set()
    for bisection in bisect.running_bisections(scope):
        # Pushes keep only the default branch's lineage up to date.
        if bisection.branch != scope.repo.default_branch:
            with suppress(RefusedError):
                lineage.follow(scope, bisection.branch)
        branch = stored_branch(scope.data, bisection.branch)
        step = bisect.advance(scope, branch, bisection)
        if isinstance(step, Job):
            running.add(bisection.subject)
            follow_ups.append(RunCell(scope.repo.id, step.key))
        else:
            _tell_asker(scope, branch, bisection, step)
            bisect.end(scope, bisection, step)
            follow_ups += affected_alerts(scope)
    return follow_ups + revisit(scope, _out_of_date(scope, running))


def _out_of_date(scope: Scope, running: set[str]) -> list[int]:
    """The pull requests whose summary is wrong about whether a bisect runs."""
    return [
        number
        for number, interest in scope.data.pulls.interests().items()
        for stake in interest.stakes
        if stake.traced_cause
        for subject in [bisection_subject(scope.evidence_branch(interest), stake.traced_cause)]
        if stake.is_bisected != (subject in running)
    ]


def _tell_asker(scope: Scope, branch: Branch, bisection: Bisection, report: BisectReport) -> None:
    """An edit of the summary notifies nobody, and a bisect can take hours."""
    if not bisection.asked_in:
        return
    values = {
        "state": report.state.value,
        "runs": str(report.runs),
        "needed": str(report.minutes_needed),
        "left": str(report.minutes_left),
    }
    if bisection.start in branch.places:
        flaked = bisect.trail_of(branch, bisection).known_flake
        origin = origin_on(branch, bisection.cause, [bisection.cell], bisection.start, flaked)
        (origin,) = with_pulls(scope, branch.name, [origin or Origin(bisection.start)])
        values |= values_of_origin(branch.name, origin)
    reply = Reply(ReplyKind.BISECT_ENDED, values)
    answer(scope, bisection.asked_in, crc32(bisection.id.encode()), [reply], bisection.asked_by)
