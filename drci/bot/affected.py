"""Whose summary a piece of news could change."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from drci.bot.evidence.base import notice_result
from drci.bot.notes import ANCESTRY, MERGE_GROUP, SEARCHED
from drci.bot.scope import Scope
from drci.bot.tasks import FollowUps, JudgeMergeGroup, Refresh
from drci.github.errors import NotFoundError
from drci.model import Finding, Job, Reason, Run, Status, Summary, Verdict
from drci.providers.actions import COPY_OF_PULL
from drci.verdict import age, counted_until

RESTS_ON_NO_SIGHTING = (Reason.PASSED_ON_SAME_CODE_ONLY_HERE, Reason.REPEATED_ON_RERUN)


def readers_of_commit(scope: Scope, sha: str, run: Run | None = None) -> FollowUps:
    """The pull requests, and the merge-queue entry, whose head this commit is."""
    numbers = scope.data.pulls.numbers_at(sha) or scope.data.heads.pulls_with(sha)
    readers: FollowUps = [Refresh(scope.repo.id, number) for number in numbers]
    if scope.data.notes.get(MERGE_GROUP, sha):
        readers.append(JudgeMergeGroup(scope.repo.id, sha))
    if not readers and not scope.data.notes.get(SEARCHED, sha):
        readers = [Refresh(scope.repo.id, number) for number in _search(scope, sha, run)]
        if not readers:
            scope.data.notes.put(SEARCHED, sha, True)
    return readers


def readers_of_job(scope: Scope, job: Job) -> FollowUps:
    """The job's own pull request or merge-queue entry, and those for which it is evidence."""
    readers: FollowUps = [Refresh(scope.repo.id, n) for n in scope.data.pulls.numbers_at(job.sha)]
    if scope.data.notes.get(MERGE_GROUP, job.sha):
        readers.append(JudgeMergeGroup(scope.repo.id, job.sha))
    return readers + readers_of_evidence(scope, [job])


def readers_of_evidence(scope: Scope, jobs: Iterable[Job]) -> FollowUps:
    """Other pull requests, with a finding that one of these results could change."""
    results = [_result(scope, job) for job in jobs]
    for branch, sha in {(each.job.branch, each.job.sha) for each in results if each.job.branch}:
        notice_result(scope, branch, sha)
    return [
        Refresh(scope.repo.id, summary.pull.number)
        for summary in (scope.data.pulls.open_summaries_with_findings() if results else [])
        if any(
            _could_change(scope, summary, finding, result)
            for result in results
            if result.job.sha != summary.pull.head_sha
            for finding in summary.findings
        )
    ]


@dataclass(frozen=True)
class Result:
    job: Job
    pulls: list[int]
    failed: set[str]
    """The signatures of the job."""
    flaked: set[str]
    """Those of any execution of its code, once one of them has passed."""


def _result(scope: Scope, job: Job) -> Result:
    executions = scope.data.jobs.executions_of(job)
    passed = any(each.status is Status.PASSED for each in executions)
    flaked = _signatures(executions) if passed else set()
    return Result(job, scope.data.pulls.numbers_at(job.sha), _signatures([job]), flaked)


def _signatures(jobs: Iterable[Job]) -> set[str]:
    return {failure.signature for job in jobs for failure in job.failures if not failure.vague}


def _could_change(scope: Scope, summary: Summary, finding: Finding, result: Result) -> bool:
    alike = not result.failed.isdisjoint(finding.signatures)
    if summary.pull.below in result.pulls and (alike or finding.also_in_pull):
        return True
    if alike and finding.reason in RESTS_ON_NO_SIGHTING:
        return True
    namesakes = [job for job in finding.jobs if job.name == result.job.name]
    if not namesakes:
        return False
    if not finding.excused and not result.flaked.isdisjoint(finding.signatures):
        return True
    if finding.reason is Reason.FLAKY_ELSEWHERE and _is_counted(result.job, finding):
        return True
    if result.job.branch != scope.evidence_branch(summary.pull):
        return False
    tested = {summary.base_sha, *(job.base_sha for job in namesakes)}
    if any(_is_at_or_before(scope, result.job.sha, base) for base in tested if base):
        return True
    return _later_result_matters(scope, finding, result.job, alike)


def _is_counted(job: Job, finding: Finding) -> bool:
    until = counted_until([finding.jobs[0], finding.proof])
    return job.finished_at is not None and job.finished_at <= until


def _is_at_or_before(scope: Scope, sha: str, base: str) -> bool:
    ancestry = scope.data.notes.get(ANCESTRY, base) or ()
    return sha == base or any(commit.sha == sha for commit in ancestry)


def _later_result_matters(scope: Scope, finding: Finding, job: Job, alike: bool) -> bool:
    """Most pushes to the base change no finding, and must not refresh every pull request."""
    if finding.verdict is not Verdict.TRUNK:
        return alike and not finding.excused
    if not finding.base_fixed_by:
        return not alike
    fixes = scope.data.jobs.on_branch(job.branch or "", [finding.base_fixed_by], [job.name])
    return alike or all(age(job) < age(fix) for fix in fixes)


def _search(scope: Scope, sha: str, run: Run | None) -> list[int]:
    """GitHub does not link a fork's commit to its pull request."""
    if run and (copied := COPY_OF_PULL.fullmatch(run.head_branch)):
        with suppress(NotFoundError):
            pull = scope.fetch_pull(int(copied[1]))
            return [pull.number] if pull.head_sha == sha else []
    if run and not run.event.startswith("pull_request"):
        return []
    query = {"head": f"{run.head_owner}:{run.head_branch}"} if run and run.head_owner else {}
    return [pull.number for pull, _ in scope.github.open_pulls(**query) if pull.head_sha == sha]
