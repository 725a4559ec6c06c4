"""A job's results on the base: whatever has tested the code of its commits."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from drci.arrange import grouped
from drci.bot.jobs.diagnose import read_all
from drci.bot.jobs.record import sync_commit
from drci.bot.jobs.reread import reread
from drci.bot.jobs.skims import skim_of
from drci.bot.notes import LANDED_PULL, TREE
from drci.bot.scope import Scope
from drci.github.errors import NotFoundError
from drci.history.branch import Branch
from drci.model import INFRASTRUCTURE, Commit, Gap, Job, Provider, Pull, Status
from drci.verdict.joining import joined

COMMITS_FETCHED_ON_DEMAND = 4
COMMITS_TRACED_TO_THEIR_PULL = 20
LOGS_SEARCHED_FOR_A_CHECKOUT = 3
SIBLINGS_READ = 20
FAILURES_REREAD = 3


@dataclass
class Results:
    """Each job is filed under the commit of the base whose code it tested."""

    scope: Scope
    branch: str
    shas: Sequence[str]
    """Newest first."""
    landed: list[tuple[str, Job]] = field(default_factory=list)
    """The jobs of merged pull requests, each with that commit."""
    depth: int | None = None
    """How many of the commits it took to find a result for every name."""

    def named(self, names: Collection[str], shas: Sequence[str] | None = None) -> list[Job]:
        shas = self.shas if shas is None else shas
        stored = self._own(self.scope.data.jobs.on_commits(shas, names)) if names else []
        landed = [(sha, job) for sha, job in self.landed if job.name in names and sha in shas]
        return self._filed(stored + landed)

    def failed(self) -> list[Job]:
        """Of any name, and no older than the results that were looked for."""
        stored = self.scope.data.jobs.on_commits(self.shas[: self.depth], status=Status.FAILED)
        landed = [(sha, job) for sha, job in self.landed if job.status is Status.FAILED]
        found = sorted(self._own(stored) + landed, key=lambda each: self.shas.index(each[0]))
        by_unread = grouped(found, lambda each: each[1].gap is Gap.UNREAD)
        return self._filed(by_unread.get(False, []) + by_unread.get(True, [])[:SIBLINGS_READ])

    def _own(self, jobs: Iterable[Job]) -> list[tuple[str, Job]]:
        branch = Branch(self.scope.data, self.branch, [Commit(sha) for sha in self.shas])
        own = (job for job in jobs if not job.experiment and branch.tests_its_commit(job))
        by_commit = grouped(own, lambda job: job.sha)
        return [(sha, job) for sha, on_it in by_commit.items() for job in joined(on_it)]

    def _filed(self, found: Sequence[tuple[str, Job]]) -> list[Job]:
        jobs = read_all(self.scope, (self._as_stored(job) for _, job in found))
        filed = zip((sha for sha, _ in found), jobs, strict=True)
        return self._reread([replace(job, sha=sha, branch=self.branch) for sha, job in filed])

    def _reread(self, jobs: Sequence[Job]) -> list[Job]:
        """Only each job's newest failures decide a verdict."""
        failed = (job for job in jobs if job.failures)
        newest_first = sorted(failed, key=lambda job: (self.shas.index(job.sha), -job.attempt))
        by_name = grouped(newest_first, lambda job: job.name).values()
        deciding = [job for each in by_name for job in each[:FAILURES_REREAD]]
        current = {(job.key, job.sha): job for job in reread(self.scope, deciding)}
        return [current.get((job.key, job.sha), job) for job in jobs]

    def _as_stored(self, job: Job) -> Job:
        return (self.scope.data.jobs.get(job.key) if job.gap is Gap.UNREAD else None) or job


def results_on(
    scope: Scope, branch: str, commits: Sequence[Commit], names: Collection[str]
) -> Results:
    """Goes back from the first commit, asking GitHub, until each name has a result."""
    results, missing = Results(scope, branch, [commit.sha for commit in commits]), set(names)

    def without_result(sha: str) -> set[str]:
        return missing - {job.name for job in results.named(missing, [sha]) if _is_a_result(job)}

    for index, commit in enumerate(commits[:COMMITS_TRACED_TO_THEIR_PULL]):
        may_ask = index < COMMITS_FETCHED_ON_DEMAND
        if (missing := without_result(commit.sha)) and may_ask:
            sync_commit(scope, commit.sha)
            missing = without_result(commit.sha)
        if missing:
            results.landed += [
                (commit.sha, job) for job in _landed(scope, branch, commit, missing, may_ask)
            ]
            missing = without_result(commit.sha)
        if not missing:
            results.depth = index + 1
            break
    return results


def _is_a_result(job: Job) -> bool:
    of_the_code = any(failure.category not in INFRASTRUCTURE for failure in job.failures)
    return job.status is Status.PASSED or (job.status is Status.FAILED and of_the_code)


def _landed(
    scope: Scope, branch: str, commit: Commit, names: Collection[str], may_ask: bool
) -> list[Job]:
    """The runs of the pull request that became this commit, where they tested its very tree."""
    if not (head := _head_that_became(scope, branch, commit, may_ask)):
        return []
    if may_ask and not scope.data.jobs.on_commits([head], names):
        sync_commit(scope, head)
    on_head = (job for job in scope.data.jobs.on(head) if job.provider == Provider.ACTIONS)
    workflows = {name.partition(" / ")[0] for name in names}
    wanted = (job for job in on_head if job.name.partition(" / ")[0] in workflows)
    runs = grouped(wanted, lambda job: job.run_id).values()
    return [job for jobs in runs if _tested_tree_of(scope, jobs, commit.sha) for job in jobs]


def landed_pull(scope: Scope, branch: str, sha: str) -> int:
    """Zero for a commit that was pushed straight to the branch."""
    return scope.data.notes.remember(
        LANDED_PULL, (branch, sha), lambda: scope.github.pull_that_landed(sha, branch) or 0
    )


def _head_that_became(scope: Scope, branch: str, commit: Commit, may_ask: bool) -> str | None:
    def pull_numbered(number: int | None) -> Pull | None:
        pull = scope.data.pulls.get(number) if number else None
        if number and may_ask and not pull:
            with suppress(NotFoundError):
                pull = scope.fetch_pull(number)
        return pull

    pull = pull_numbered(commit.pull)
    # A commit that was rebased keeps its message, which may name another pull request.
    if may_ask and not (pull and pull.merged_as in (None, commit.sha)):
        pull = pull_numbered(landed_pull(scope, branch, commit.sha)) or pull
    return pull.head_sha if pull else None


def _tested_tree_of(scope: Scope, jobs: Sequence[Job], sha: str) -> bool:
    """Only the log says which merge a run tested. Not every job checks out."""
    ran = [job for job in jobs if job.status in (Status.PASSED, Status.FAILED)]
    checkouts = (skim_of(scope, job).checkouts for job in ran[:LOGS_SEARCHED_FOR_A_CHECKOUT])
    trees = {_tree(scope, each) for each in next(filter(None, checkouts), ())} - {""}
    return bool(trees) and trees == {_tree(scope, sha)}


def _tree(scope: Scope, sha: str) -> str:
    """Empty for a commit of another repository."""
    return scope.data.notes.remember(TREE, sha, lambda: scope.github.tree_of(sha) or "")
