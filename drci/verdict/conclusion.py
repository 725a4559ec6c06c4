"""Whether a pull request is green. Nothing else decides that."""

from collections.abc import Sequence
from typing import NamedTuple

from drci.model import Answer, Conclusion, Finding, Job, Status, Verdict
from drci.verdict.executions import has_failed, is_pending, newest


class Concluded(NamedTuple):
    answer: Answer
    conclusion: Conclusion | None
    """None while the check waits."""


def conclude(
    jobs: Sequence[Job], findings: Sequence[Finding], running: bool, stale: bool = False
) -> Concluded:
    """`running` says that more jobs are expected, and `stale` that a pass is too old to count."""
    current = newest(jobs)
    answer = _answer(current, findings, running)
    if answer is Answer.BLOCKED:
        return Concluded(answer, Conclusion.FAILURE)
    if running or answer is Answer.RUNNING or not current:
        return Concluded(answer, None)
    is_green = answer in (Answer.CLEAR, Answer.UNRELATED) and not stale
    return Concluded(answer, Conclusion.SUCCESS if is_green else Conclusion.FAILURE)


def _answer(current: Sequence[Job], findings: Sequence[Finding], running: bool) -> Answer:
    verdicts = {finding.verdict for finding in findings}
    if Verdict.NEW in verdicts:
        return Answer.BLOCKED
    if Verdict.UNKNOWN in verdicts:
        return Answer.UNKNOWN
    if running or any(map(is_pending, current)):
        return Answer.RUNNING
    statuses = {job.status for job in current}
    judged = {job.name for finding in findings for job in finding.jobs}
    if (
        not all(finding.excused for finding in findings)
        or not statuses & {Status.PASSED, Status.FAILED}
        or Status.CANCELLED in statuses
        or any(has_failed(job) and job.name not in judged for job in current)
    ):
        return Answer.UNKNOWN
    return Answer.UNRELATED if findings else Answer.CLEAR
