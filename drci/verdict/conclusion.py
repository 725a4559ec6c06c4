"""Whether a pull request is green. Nothing else decides that."""

from collections.abc import Sequence
from typing import NamedTuple

from drci.model import NO_PASS, Answer, Conclusion, Finding, Job, Status, Verdict
from drci.verdict.executions import is_pending, newest
from drci.verdict.untested import untested


class Concluded(NamedTuple):
    answer: Answer
    conclusion: Conclusion | None
    """None while the check waits."""


def conclude(
    jobs: Sequence[Job],
    findings: Sequence[Finding],
    running: bool,
    stale: bool = False,
    *,
    awaiting: bool = False,
    nothing_to_test: bool = False,
) -> Concluded:
    """`running` says that jobs have yet to end, and `awaiting` that some have yet to start.

    `stale` says that a pass is too old to count.
    """
    current = [job for job in newest(jobs) if not job.is_optional]
    verdicts = {finding.verdict for finding in findings}
    if Verdict.NEW in verdicts:
        return Concluded(Answer.BLOCKED, Conclusion.FAILURE)
    if running or any(map(is_pending, current)):
        return Concluded(Answer.UNKNOWN if Verdict.UNKNOWN in verdicts else Answer.RUNNING, None)
    if _lacks_proof(current, findings):
        return Concluded(Answer.UNKNOWN, Conclusion.FAILURE)
    if awaiting:
        return Concluded(Answer.RUNNING, None)
    if not nothing_to_test and not any(map(_has_tested, current)):
        return Concluded(Answer.UNKNOWN, None)
    answer = Answer.UNRELATED if findings else Answer.CLEAR
    return Concluded(answer, Conclusion.FAILURE if stale else Conclusion.SUCCESS)


def _lacks_proof(current: Sequence[Job], findings: Sequence[Finding]) -> bool:
    judged = {job.name for finding in findings for job in finding.jobs}
    unexplained = (job for job in current if job.name not in judged and not job.stopped_by)
    return (
        not all(finding.excused for finding in findings)
        or any(job.status in NO_PASS for job in unexplained)
        or bool(untested(current, findings))
    )


def _has_tested(job: Job) -> bool:
    """Missing tests get this far only when a maintainer has accepted them."""
    has_result = job.status in (Status.PASSED, Status.FAILED) or job.doubt is not None
    return has_result and job.is_required_test
