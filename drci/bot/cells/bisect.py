"""Search a base branch for the commit that broke a cell, one run at a time.

The runs are the whole record of a search, so any step may be repeated.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count, takewhile
from math import ceil

from drci.bot.cells import budget, queue
from drci.bot.notes import BISECTION, Bisection, bisection_subject
from drci.bot.scope import Scope
from drci.history.branch import Branch
from drci.history.breakages import is_known_flake, is_mended
from drci.history.tracing import hints_on, trail_on
from drci.model import BISECT_CODE, BisectReport, BisectState, Finding, Job, Status
from drci.verdict.bisection import next_step, streak_at
from drci.verdict.executions import age
from drci.verdict.origin import Trail, causes_in


def begin_by_itself(scope: Scope, branch: str, findings: Iterable[Finding]) -> dict[str, str]:
    """Once for each cause, whichever pull request meets it first. Returns the cells, by cause."""
    begun: dict[str, str] = {}
    if scope.bot.stateless or not scope.config.retries.automatic:
        return begun
    for finding in findings:
        cause, origin = finding.failure.cause, finding.origin
        if not origin or origin.culprit or finding.base_fixed_by or finding.bisect:
            continue
        if cause in begun or not (failed := cheapest_failed(scope, branch, finding)):
            continue
        name, earlier = f"{failed.key}:{cause}", bisection_of(scope, branch, cause)
        if not earlier or (earlier.ended and earlier.id != name):
            begin(scope, Bisection(name, branch, cause, failed.name, failed.sha), earlier)
            begun[cause] = failed.name
    return begun


def cheapest_failed(scope: Scope, branch: str, finding: Finding) -> Job | None:
    """Among the runs of the finding's cells that have its cause on the tested base."""
    cells = [job for job in finding.jobs if job.cell and budget.suite_of(scope, job.cell)]
    bases, names = {job.base_sha or "" for job in cells}, {job.name for job in cells}
    on_base = scope.data.jobs.on_branch(branch, bases, names)
    failed = (job for job in on_base if finding.failure.cause in causes_in(job))
    return min(failed, key=_price, default=None)


def _price(job: Job) -> tuple[float, float, str]:
    took = job.finished_at - job.started_at if job.started_at and job.finished_at else None
    return job.gpu_minutes, took.total_seconds() if took else 0, job.name


def begin(scope: Scope, bisection: Bisection, earlier: Bisection | None) -> bool:
    """False if another pull request's task has begun one since `earlier` was read."""
    return scope.data.notes.swap(BISECTION, bisection.subject, earlier, bisection)


def bisection_of(scope: Scope, branch: str, cause: str) -> Bisection | None:
    return scope.data.notes.get(BISECTION, bisection_subject(branch, cause))


def running_bisections(scope: Scope) -> list[Bisection]:
    return [each for each in scope.data.notes.all(BISECTION).values() if not each.ended]


def advance(scope: Scope, branch: Branch, bisection: Bisection) -> Job | BisectReport:
    """The run that it now waits for, or how it ends. `branch` must not have been read yet."""
    # In this order, a run that starts or ends just now is neither missed nor queued twice.
    runs = _runs(scope, bisection)
    running = (job for job in scope.data.jobs.running() if job.is_of_bisect)
    shared = [job for job in running if (job.name, job.branch) == (bisection.cell, branch.name)]
    if (start := branch.places.get(bisection.start)) is None:
        return BisectReport(BisectState.OFF_THE_BRANCH, bisection.cell, len(runs))
    trail = _without_earlier_bad_luck(trail_of(branch, bisection), runs)
    if start not in trail.bad:
        return BisectReport(BisectState.CANNOT_TELL, bisection.cell, len(runs))
    if _is_fixed(branch, trail, start):
        return BisectReport(BisectState.FIXED, bisection.cell, len(runs))
    if shared:
        return shared[0]
    ended = (job for job in runs if job.status is not Status.RUNNING)
    step = next_step(
        trail.tallies,
        start,
        hints=hints_on(branch, bisection.cell, bisection.cause),
        last=branch.places[max(trail.results, key=age).sha],
        known_flake=trail.known_flake,
        runs=len(runs),
        wasted=sum(trail.reading(job) not in ("passed", "failed") for job in ended),
    )
    if isinstance(step, BisectState):
        return BisectReport(step, bisection.cell, len(runs))
    return _queue(scope, branch, bisection, trail, step, len(runs))


def trail_of(branch: Branch, bisection: Bisection) -> Trail:
    """Only along the lineage, so that a place means the same in both."""
    trail = trail_on(branch, bisection.cell, bisection.cause, at=bisection.start)
    failure = causes_in(trail.failed[0])[bisection.cause] if trail.failed else None
    results = [job for job in trail.results if job.sha in branch.places]
    flaked = is_known_flake(branch, failure)
    return replace(trail, results=results, shas=list(branch.places), known_flake=flaked)


def _without_earlier_bad_luck(trail: Trail, runs: Iterable[Job]) -> Trail:
    """An outage or a cancel that ended one bisect must not bar those commits from the next."""
    own = {job.key for job in runs}
    results = [job for job in trail.results if job.key in own or trail.reading(job) != "unlucky"]
    return replace(trail, results=results)


def end(scope: Scope, bisection: Bisection, report: BisectReport) -> None:
    scope.data.notes.put(BISECTION, bisection.subject, replace(bisection, ended=report))
    for job in _runs(scope, bisection):
        if job.status is Status.RUNNING:
            queue.cancel(scope, job)


def cancel(scope: Scope, bisection: Bisection) -> None:
    runs = len(_runs(scope, bisection))
    end(scope, bisection, BisectReport(BisectState.CANCELLED, bisection.cell, runs))


def _is_fixed(branch: Branch, trail: Trail, start: int) -> bool:
    """A flaky failure is missing from many a run, so a pass is no sign of a fix."""
    streak = streak_at(trail.tallies, start, trail.known_flake)
    has_passed = any(tally.passed for tally in trail.tallies[: streak.last_bad])
    return not streak.is_flaky and (has_passed or is_mended(branch, trail.cause, trail.failed[0]))


def _queue(
    scope: Scope, branch: Branch, bisection: Bisection, trail: Trail, place: int, runs: int
) -> Job | BisectReport:
    cell = trail.failed[0].cell
    if not (cell and budget.suite_of(scope, cell)):
        return BisectReport(BisectState.CANNOT_TELL, bisection.cell, runs)
    # A good commit can take far longer than a bad one, which may fail at once.
    passed = (job for job in branch.cells_in_pulls(cell.name) if job.status is Status.PASSED)
    needed = budget.cost_of_cell(scope, cell, [*trail.results, *passed])
    left = max(budget.left(scope, budget.NO_PULL).for_day, 0)
    if needed > left:
        state = BisectState.OUT_OF_BUDGET
        return BisectReport(state, bisection.cell, runs, int(left), ceil(needed))
    job = queue.queued(scope, _seed(bisection, runs), cell, None, trail.shas[place])
    # With a code of its own, a repeat is never taken for a rerun, nor its result for a flake.
    job = replace(job, branch=bisection.branch, code=BISECT_CODE + job.key, experiment=True)
    scope.data.spending.add(job.key, budget.NO_PULL, needed)
    return scope.data.jobs.add(job)


def _runs(scope: Scope, bisection: Bisection) -> list[Job]:
    keys = (queue.key_for(scope, _seed(bisection, number)) for number in count())
    return list(filter(None, takewhile(bool, map(scope.data.jobs.get, keys))))


def _seed(bisection: Bisection, number: int) -> str:
    return f"bisect:{bisection.id}:{number}"
