"""Why an answer is `unknown`, and whether that is only because a log has expired."""

from collections.abc import Collection, Iterator, Mapping

from drci.history.hindsight.base import BaseResults, base_of
from drci.history.hindsight.inputs import Closed
from drci.model import Answer, Reason, Status, Summary, Verdict
from drci.report.replay.results import Lack, Replayed

WANT_OF_A_BASE_LOG = (Reason.NO_BASE_RESULT, Reason.NOT_COMPARABLE, Reason.SIBLING_UNSETTLED)


def explained(
    closed: Closed, branches: Mapping[str, BaseResults], expired: Collection[str]
) -> Replayed:
    summary = closed.summary
    if summary.answer is not Answer.UNKNOWN:
        return Replayed(summary, closed.at, expired=False)
    if any(key in expired for key in _logs_needed(summary, branches)):
        return Replayed(summary, closed.at, expired=True)
    reasons = dict.fromkeys(finding.reason for finding in summary.findings if not finding.excused)
    return Replayed(summary, closed.at, False, tuple(reasons) or (_lack(summary),))


def _logs_needed(summary: Summary, branches: Mapping[str, BaseResults]) -> Iterator[str]:
    """The keys of the jobs whose logs would have settled it."""
    branch = branches.get(base_of(summary, branches))
    place = branch.line.places.get(summary.base_sha or "") if branch else None
    for finding in summary.findings:
        for job in () if finding.excused else finding.jobs:
            yield job.key
            if branch and place is not None and finding.reason in WANT_OF_A_BASE_LOG:
                result = branch.first_result(job.base_name, branch.before(place + 1))
                yield from [result.key] if result else []


def _lack(summary: Summary) -> Lack:
    statuses = {job.status for job in summary.jobs if not (job.is_optional or job.is_chore)}
    if summary.untested and any(finding.verdict is Verdict.TRUNK for finding in summary.findings):
        return Lack.HELD_BY_BASE
    if Status.CANCELLED in statuses:
        return Lack.CANCELLED
    if summary.untested:
        return Lack.TESTS_DID_NOT_RUN
    return Lack.NO_USABLE_RESULT if Status.FAILED in statuses else Lack.NOTHING_RAN
