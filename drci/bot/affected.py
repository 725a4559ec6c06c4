"""Whose summary a piece of news could change."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from uuid import uuid4

from drci.bot.notes import (
    ALERTS,
    ANCESTRY,
    EVIDENCE_STAMP,
    LINEAGE,
    MERGE_GROUP,
    RECENT_HISTORY,
    SEARCHED,
)
from drci.bot.pacing import revisit
from drci.bot.scope import Scope
from drci.bot.tasks import Bisect, FollowUps, JudgeMergeGroup, Refresh, TendAlerts
from drci.github.errors import NotFoundError
from drci.model import Category, Commit, Job, Run, Status
from drci.providers.actions.jobs import COPY_OF_PULL
from drci.verdict import age
from drci.verdict.news import Interest, Place, Result, Stake, could_change, depends_on_place


def affected_by_commit(scope: Scope, sha: str, run: Run | None = None) -> FollowUps:
    """The pull requests, and the merge-queue entry, whose head this commit is."""
    numbers = scope.data.pulls.numbers_at(sha) or scope.data.heads.pulls_with(sha)
    affected: FollowUps = [Refresh(scope.repo.id, number) for number in numbers]
    if scope.data.notes.get(MERGE_GROUP, sha):
        affected.append(JudgeMergeGroup(scope.repo.id, sha))
    if not affected and not scope.data.notes.get(SEARCHED, sha):
        affected = [Refresh(scope.repo.id, number) for number in _search(scope, sha, run)]
        if not affected:
            scope.data.notes.put(SEARCHED, sha, True)
    return affected


def affected_by_job(scope: Scope, job: Job) -> FollowUps:
    """The job's own pull request or merge-queue entry, and those for which it is evidence."""
    affected: FollowUps = [Refresh(scope.repo.id, n) for n in scope.data.pulls.numbers_at(job.sha)]
    if scope.data.notes.get(MERGE_GROUP, job.sha):
        affected.append(JudgeMergeGroup(scope.repo.id, job.sha))
    if job.cell and job.branch and not scope.bot.stateless:
        affected.append(Bisect(scope.repo.id))
    return affected + affected_by_evidence(scope, [job])


def affected_by_evidence(scope: Scope, jobs: Iterable[Job]) -> FollowUps:
    """Other pull requests, with a finding that one of these results could change."""
    results = [Result(job, scope.data.jobs.executions_of(job)) for job in jobs]
    on_base = (each.job for each in results if not each.job.experiment)
    for branch, sha in {(job.branch, job.sha) for job in on_base if job.branch}:
        _forget_history_without(scope, branch, sha)
    if any(each.job.branch or each.job.is_status or each.failed or each.flaked for each in results):
        stamp_evidence(scope)
    pulls_at, places = cache(scope.data.pulls.numbers_at), _Places(scope)

    def matters(result: Result, interest: Interest, stake: Stake) -> bool:
        if result.job.is_of_bisect:
            return bool(stake.traced_cause) and (
                stake.is_bisected or result.job.name in stake.names
            )
        is_below = interest.below and interest.below in pulls_at(result.job.sha)
        if is_below and (result.is_alike(stake) or stake.also_in_pull):
            return True
        return could_change(stake, result, places.of(result, interest, stake))

    interests = scope.data.pulls.interests() if results else {}
    concerned = (
        number
        for number, interest in interests.items()
        if any(
            matters(result, interest, stake)
            for result in results
            if result.job.sha != interest.head_sha
            for stake in interest.stakes
        )
    )
    alerts = affected_alerts(scope) if results else []
    return revisit(scope, concerned) + (
        alerts if alerts and _concern_alerts(scope, results) else []
    )


def affected_alerts(scope: Scope) -> FollowUps:
    is_wanted = not scope.bot.stateless and scope.config.alerts.issues
    return [TendAlerts(scope.repo.id)] if is_wanted else []


def landed_commits(scope: Scope) -> set[str]:
    """Those of the default branch. A status or a run of the merge queue names no branch."""
    return {each.sha for each in scope.data.notes.get(LINEAGE, scope.repo.default_branch) or ()}


def affected_by_base_run(scope: Scope, sha: str) -> FollowUps:
    """Coverage is compared with this run's, also where there is no finding."""
    interests = scope.data.pulls.interests()
    return revisit(scope, (number for number, each in interests.items() if each.base_sha == sha))


def stamp_evidence(scope: Scope) -> None:
    """For a refresh that is judging now: its findings are not stored yet, so no news finds them."""
    scope.data.notes.put(EVIDENCE_STAMP, "", uuid4().hex)


def _concern_alerts(scope: Scope, results: Sequence[Result]) -> bool:
    """One of them may be a trouble, or the end of one."""
    jobs = [each.job for each in results]
    is_hardware = any(each.category is Category.HARDWARE for job in jobs for each in job.failures)
    if is_hardware or any(each.flaked or each.job.flaky_tests for each in results):
        return True
    branch, landed = scope.repo.default_branch, landed_commits(scope)
    on_branch = [job for job in jobs if job.branch == branch or job.sha in landed]
    if any(job.status is Status.FAILED for job in on_branch):
        return True
    # A cell that passes in a pull request can show that the branch is mended.
    may_mend = bool(on_branch) or any(job.cell for job in jobs)
    alerts = (scope.data.notes.get(ALERTS) or {}).values()
    return may_mend and any(each.gone_since is None for each in alerts)


def _known_history(scope: Scope, branch: str) -> tuple[Commit, ...]:
    return scope.data.notes.get(RECENT_HISTORY, branch) or ()


def _forget_history_without(scope: Scope, branch: str, sha: str) -> None:
    known = _known_history(scope, branch)
    if known and all(commit.sha != sha for commit in known):
        scope.data.notes.drop(RECENT_HISTORY, branch)


class _Places:
    """Where results ran. Hundreds of pull requests share a few bases, so each is looked up once."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._history = cache(lambda branch: {each.sha for each in _known_history(scope, branch)})
        self._up_to = cache(self._ancestors)
        self._fixes = cache(self._jobs_on)

    def of(self, result: Result, interest: Interest, stake: Stake) -> Place:
        if not depends_on_place(stake, result):
            return Place.ELSEWHERE
        job, branch = result.job, self._scope.evidence_branch(interest)
        if not (job.branch == branch or job.is_status):
            return Place.ELSEWHERE
        tested = filter(None, (interest.base_sha, *stake.tested_bases))
        if any(job.sha in self._up_to(base) for base in tested):
            return Place.UP_TO_THE_BASE
        if job.is_status and job.sha not in self._history(branch):
            return Place.ELSEWHERE
        fixes = self._fixes(branch, stake.base_fixed_by, job.name) if stake.base_fixed_by else []
        return Place.LATER if all(age(job) < age(fix) for fix in fixes) else Place.AFTER_THE_FIX

    def _ancestors(self, sha: str) -> set[str]:
        return {sha, *(each.sha for each in self._scope.data.notes.get(ANCESTRY, sha) or ())}

    def _jobs_on(self, branch: str, sha: str, name: str) -> list[Job]:
        return self._scope.data.jobs.on_branch(branch, [sha], [name])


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
