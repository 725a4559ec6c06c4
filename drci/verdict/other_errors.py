"""An excuse covers a job only when it covers every error in the job's log."""

from collections.abc import Sequence

from drci.model import Failure, Job, Waiver
from drci.sameness import is_same
from drci.verdict.executions import ran_through


def unexplained(job: Job, proofs: Sequence[Job], waived: Sequence[Waiver]) -> list[Failure]:
    """The errors beside the job's failures that came neither with the proofs nor with a waiver."""
    if any(not waiver.jobs for waiver in waived):
        return []
    accepted = {signature for waiver in waived for signature in waiver.beside}
    seen = [error for proof in proofs for error in proof.errors]

    def is_explained(error: Failure) -> bool:
        stands_for_more = error.vague and error.line is None
        is_seen = error.signature in accepted or any(is_same(error, other) for other in seen)
        return is_seen and not stands_for_more

    return [error for error in job.other_errors if not is_explained(error)]


def is_persistent(error: Failure, attempts: Sequence[Job]) -> bool:
    """Otherwise the same code has run all its tests without it, as with a flaky test's errors."""
    return all(
        any(other.signature == error.signature for other in attempt.errors)
        for attempt in attempts
        if ran_through(attempt)
    )


def has_beside(job: Job, failure: Failure) -> bool:
    return not failure.vague and any(is_same(failure, error) for error in job.other_errors)


def only_order_differs(job: Job, failure: Failure, on_base: Job) -> bool:
    """Both logs have the same errors, and chance made another of them the cause on the base."""
    if on_base.gap or not has_beside(on_base, failure) or on_base.failures[0].vague:
        return False
    return any(is_same(error, on_base.failures[0]) for error in job.errors)
