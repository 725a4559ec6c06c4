"""An excuse covers a job only when it covers every error in the job's log."""

from collections.abc import Iterable, Iterator, Sequence

from drci.model import Failure, Job, Waiver
from drci.sameness import is_same
from drci.verdict.waivers import Waivers


def unexplained(
    job: Job, proofs: Sequence[Job], waived: Sequence[Waiver], waivers: Waivers
) -> Failure | None:
    """The first error beside the job's failures that came neither with the proofs nor a waiver."""
    if any(not waiver.failures for waiver in waived):
        return None
    accepted = {signature for waiver in waived for signature in waiver.beside}
    seen = list(_errors_of(proofs))
    for error in job.other_errors:
        if error.vague and error.line is None:
            return error
        is_known = error.signature in accepted or waivers.of(error)
        if not (is_known or any(is_same(error, other) for other in seen)):
            return error
    return None


def has_beside(job: Job, failure: Failure) -> bool:
    return not failure.vague and any(is_same(failure, error) for error in job.other_errors)


def only_order_differs(job: Job, failure: Failure, on_base: Job) -> bool:
    """Both logs have the same errors, and chance made another of them the cause on the base."""
    here = list(_errors_of([job]))
    causes = (cause for cause in on_base.failures if not cause.vague)
    has_its_cause = any(is_same(error, cause) for cause in causes for error in here)
    return not on_base.gap and has_beside(on_base, failure) and has_its_cause


def _errors_of(jobs: Iterable[Job]) -> Iterator[Failure]:
    return (error for job in jobs for error in (*job.failures, *job.other_errors))
