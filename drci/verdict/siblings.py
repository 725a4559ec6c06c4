"""A failure that the base has in another job: has it moved, or has it spread?"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from drci.model import Failure, Job, Reason, Status
from drci.verdict.base import Base
from drci.verdict.evidence import Evidence
from drci.verdict.executions import has_its_error, ran_through


class Here(Enum):
    """What became, on the head, of a job that has the failure elsewhere."""

    STILL_FAILS = auto()
    RAN_WITHOUT = auto()
    GONE = auto()
    UNSETTLED = auto()


class Move(NamedTuple):
    reason: Reason
    proof: Job | None


class Siblings:
    """The other jobs of a head."""

    def __init__(self, attempts: Mapping[str, Sequence[Job]], evidence: Evidence) -> None:
        self._attempts, self._evidence = attempts, evidence

    def move(self, job: Job, failure: Failure, base: Base) -> Move | None:
        """None where other jobs say nothing, so that the job's own result on the base decides."""
        own = base.result(failure)
        had = [
            result
            for result in base.others_with(failure)
            if self._is_sibling(result, job) and not (own and base.is_older(result, own))
        ]
        if job.cell or not had or self._is_seen_to_pass(own, failure):
            return None
        states = {result: self.here(result.name, failure) for result in had}
        left = [
            result
            for result, state in states.items()
            if state is Here.RAN_WITHOUT
            or (state is Here.GONE and not (own and own.sha == result.sha))
        ]
        if len(left) >= self._arrivals(failure, had):
            return Move(Reason.MOVED_FROM_SIBLING, left[0])
        by_state = {state: result for result, state in states.items()}
        if Here.UNSETTLED in by_state:
            return Move(Reason.SIBLING_UNSETTLED, by_state[Here.UNSETTLED])
        if any(_may_have_had_it(job, failure, result, base) for result in had):
            return Move(Reason.NO_BASE_RESULT, None)
        still = by_state.get(Here.STILL_FAILS)
        return Move(Reason.SPREAD_FROM_SIBLING, still) if still else None

    def inherits_flake(self, job: Job, failure: Failure, flake: Job, on_base: Job | None) -> bool:
        """Whether the test has come here from the job in which it flaked."""
        if job.cell or not self._is_sibling(flake, job) or self._is_seen_to_pass(on_base, failure):
            return False
        state = self.here(flake.name, failure)
        return state is Here.RAN_WITHOUT or (state is Here.GONE and on_base is None)

    def repeating(self, failure: Failure) -> int:
        """How many jobs have had the failure more than once."""
        return sum(
            sum(has_its_error(job, failure) for job in each) > 1 for each in self._attempts.values()
        )

    def here(self, name: str, failure: Failure) -> Here:
        attempts = self._attempts.get(name)
        if not attempts:
            return Here.UNSETTLED if self._evidence.running else Here.GONE
        if any(has_its_error(job, failure) for job in attempts):
            return Here.STILL_FAILS
        if ran_through(attempts[-1]):
            return Here.RAN_WITHOUT
        return Here.GONE if attempts[-1].status is Status.CANCELLED else Here.UNSETTLED

    def _is_sibling(self, other: Job, job: Job) -> bool:
        """A job that pull requests never run, such as a nightly one, has not gone anywhere."""
        if other.provider != job.provider or other.name in self._evidence.skipped:
            return False
        workflow, _, name = other.name.partition(" / ")
        runs_here = any(each.startswith(f"{workflow} / ") for each in self._attempts)
        return not name or runs_here or name == job.base_name.partition(" / ")[2]

    def _arrivals(self, failure: Failure, had: Sequence[Job]) -> int:
        """One job that lost the failure accounts for only one that has gained it."""
        gained = {
            job.base_name
            for attempts in self._attempts.values()
            for job in attempts
            if has_its_error(job, failure) and not job.is_optional
        }
        return max(len(gained - {result.name for result in had}), 1)

    def _is_seen_to_pass(self, on_base: Job | None, failure: Failure) -> bool:
        passed = self._evidence.seen_to_pass.get(on_base.key, ()) if on_base else ()
        return any(test in passed for test in failure.tests)


def _may_have_had_it(job: Job, failure: Failure, sibling: Job, base: Base) -> bool:
    """The job has not run through on the base since its sibling broke."""
    own, broke_at = base.result(failure), base.of(sibling.name).broken_since(failure)
    if own and broke_at:
        return base.commits_since(own) > base.ancestors.index(broke_at)
    # drci numbers the jobs that share a name, which the base does not.
    return base.ran_on(sibling.sha) or job.name.startswith(f"{sibling.name} (")
