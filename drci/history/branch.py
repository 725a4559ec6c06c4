"""A branch's stored results, in the order of its commits, whenever they ran."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache

from drci.arrange import grouped
from drci.model import Commit, Job, Landing, Run, Status
from drci.store import RepoStore
from drci.store.history import Entry
from drci.verdict.executions import age, in_order

RESULTS_SEARCHED, RESULTS_FOR_A_GLANCE = 300, 10
PASSES_READ_BEFORE_A_FAILURE = 40
CELLS_SEARCHED = 100
NEWER, ON_THE_LINE, OLDER = range(3)

Rank = tuple[int, float]


class Branch:
    """It reads the store and nothing else, and keeps what it has read."""

    def __init__(
        self,
        data: RepoStore,
        name: str,
        lineage: Sequence[Commit],
        *,
        also: Iterable[Job] = (),
        is_empty_pass: Callable[[Job], bool] = lambda job: False,
    ) -> None:
        """`also` are results that are filed elsewhere, such as a merged pull request's."""
        self.data, self.name, self.lineage = data, name, lineage
        self.places = {commit.sha: place for place, commit in enumerate(lineage)}
        self._also = grouped(also, lambda job: job.name)
        self._is_empty_pass = is_empty_pass
        self._first_seen: dict[str, datetime] = {}
        self._run = cache(data.runs.get)
        self.results, self.cells_in_pulls = cache(self._results), cache(self._cells_in_pulls)

    def rank(self, sha: str) -> Rank:
        """Newest first. A commit that the lineage lacks is as new as its first result."""
        if sha in self.places:
            return ON_THE_LINE, self.places[sha]
        seen, tip = self._first_seen.get(sha), next(iter(self.lineage), None)
        is_newer = seen and isinstance(tip, Landing) and seen >= tip.at
        return NEWER if is_newer else OLDER, -seen.timestamp() if seen else 0

    def names_that_may_fail(self) -> Iterable[str]:
        """Those that failed last come first. A glance shows that most others have passed since."""
        failed = self._own(self.data.history.failed_outside_pulls(self.name))
        for name, entries in grouped(failed, lambda entry: entry.name).items():
            passes = (e for e in self._entries(name, RESULTS_FOR_A_GLANCE) if _has_passed(e))
            ranks = [self.rank(entry.sha) for entry in passes if entry.branch]
            if not ranks or min(ranks) >= min(self.rank(entry.sha) for entry in entries):
                yield name

    def failed_on(self, sha: str) -> list[Job]:
        also = (job for jobs in self._also.values() for job in jobs if job.sha == sha)
        failed = (job for job in also if job.status is Status.FAILED)
        return [*filter(self.tests_its_commit, self.data.jobs.failed_on(sha)), *failed]

    def _cells_in_pulls(self, name: str) -> list[Job]:
        """A cell's newest runs on merges into this branch."""
        newest = self.data.history.newest_named(name, CELLS_SEARCHED)
        return [job for job in newest if not job.branch and job.base_sha in self.places]

    def _results(self, name: str) -> list[Job]:
        """Those that have ended, newest first: by commit, and then by time."""
        entries = sorted(self._entries(name, RESULTS_SEARCHED), key=lambda e: self.rank(e.sha))
        failed = [index for index, entry in enumerate(entries) if entry.status == Status.FAILED]
        older = entries[failed[-1] :] if failed else entries
        unread = [entry for entry in older if _has_passed(entry)][PASSES_READ_BEFORE_A_FAILURE:]
        stored = self.data.jobs.get_all({entry.key for entry in {*entries} - {*unread}})
        also = self._also.get(name, [])
        for job in also:
            self._first_seen.setdefault(job.sha, age(job)[0])
        jobs = in_order([*also, *filter(self.tests_its_commit, stored)])
        ended = (job for job in reversed(jobs) if job.status is not Status.RUNNING)
        return list(self._without_empty_passes(sorted(ended, key=lambda job: self.rank(job.sha))))

    def _without_empty_passes(self, jobs: Iterable[Job]) -> Iterator[Job]:
        """Each costs a look-up, so only the newest of a row of passes is doubted."""
        follows_a_pass = False
        for job in jobs:
            if follows_a_pass or not self._is_empty_pass(job):
                follows_a_pass = job.status is Status.PASSED
                yield job

    def _entries(self, name: str, limit: int) -> list[Entry]:
        return self._own(self.data.history.named_outside_pulls(self.name, name, limit))

    def _own(self, entries: Iterable[Entry]) -> list[Entry]:
        own = [entry for entry in entries if entry.branch or entry.sha in self.places]
        for entry in own:
            self._first_seen[entry.sha] = min(entry.at, self._first_seen.get(entry.sha, entry.at))
        return [entry for entry in own if not self._was_removed(entry.sha)]

    def _was_removed(self, sha: str) -> bool:
        """By a forced push: it was tested in the time that the lineage spans, and is not in it."""
        oldest = self.lineage[-1] if self.lineage else None
        is_recent = isinstance(oldest, Landing) and self._first_seen[sha] > oldest.at
        return is_recent and self.rank(sha)[0] == OLDER

    def tests_its_commit(self, job: Job) -> bool:
        """Like the branch's own runs, a status and a run of the merge queue do."""
        if job.experiment:
            return job.is_of_bisect and job.branch == self.name and job.sha in self.places
        if job.branch or job.sha not in self.places:
            return job.branch == self.name
        run = self._run(job.run_id, job.attempt) if job.run_id else None
        return job.is_status or bool(run and _is_of_merge_queue(run, self.name))


def _is_of_merge_queue(run: Run, branch: str) -> bool:
    return run.may_be_queued and run.head_branch.startswith(f"gh-readonly-queue/{branch}/pr-")


def _has_passed(entry: Entry) -> bool:
    return entry.status == Status.PASSED
