"""What a workflow's token starts triggers no workflow when it ends, so the Action has to ask."""

import time
from collections.abc import Callable
from contextlib import suppress

from drci.bot.cells import dispatched
from drci.bot.notes import DISPATCHED_AT
from drci.bot.pulls.reruns import UNDER_WAY
from drci.bot.scope import Scope
from drci.github.errors import UnavailableError
from drci.model import Pull, RerunState
from drci.providers.actions.jobs import TESTING_EVENTS

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0


def wait_for_results(scope: Scope, seconds: float, refresh: Callable[[list[int]], None]) -> None:
    """Refreshes pull requests as the cells and reruns that this process started come to an end."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    due: set[int] = set()
    while (due or _is_waiting(scope)) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
        with suppress(UnavailableError):
            due |= _after_cells(scope)
            due |= _after_reruns(scope)
            if due:
                refresh(sorted(due))
                due.clear()


def _is_waiting(scope: Scope) -> bool:
    own_cells = (scope.data.notes.get(DISPATCHED_AT, job.key) for job in scope.data.jobs.running())
    return any(own_cells) or any(_awaits_rerun(scope, pull) for pull in scope.data.pulls.open())


def _after_cells(scope: Scope) -> set[int]:
    pulls = scope.data.pulls.open() if dispatched.catch_up(scope) else []
    return {pull.number for pull in pulls if scope.data.pulls.summary(pull.number)}


def _after_reruns(scope: Scope) -> set[int]:
    """The last of the token's quota is left to the runs of the Action that events start."""
    pulls = scope.data.pulls.open() if scope.github.api.has_room else []
    return {pull.number for pull in pulls if _awaits_rerun(scope, pull) and _has_news(scope, pull)}


def _awaits_rerun(scope: Scope, pull: Pull) -> bool:
    """Only in Actions: another CI system's rerun ends in a status, which does trigger us."""
    runs = {run.id: run for run in scope.data.runs.on(pull.head_sha)}
    for key, wish in scope.data.reruns.of(pull.number).items():
        job = scope.data.jobs.get(key)
        if job and not job.cell and wish.state in UNDER_WAY and (run := runs.get(job.run_id or 0)):
            has_begun = wish.state is RerunState.STARTED and run.attempt > job.attempt
            if not (has_begun and scope.data.runs.is_collected(run)):
                return True
    return False


def _has_news(scope: Scope, pull: Pull) -> bool:
    """Of any run: the Action's other runs for this commit queue behind this one."""
    runs = scope.github.workflows.runs_on(pull.head_sha, TESTING_EVENTS)
    return any(run.conclusion and not scope.data.runs.is_collected(run) for run in runs)
