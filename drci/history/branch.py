"""A branch's stored results, in the order of its commits, whenever they ran."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import pairwise

from drci.arrange import grouped
from drci.model import Commit, Job, Landing, Origin, Status
from drci.store import RepoStore
from drci.store.history import Entry
from drci.verdict.executions import age, in_order
from drci.verdict.origin import Trail, causes_in

RESULTS_SEARCHED, RESULTS_FOR_A_GLANCE = 300, 10
PASSES_READ_BEFORE_A_FAILURE = 40
NAMES_FOLLOWED = 10
CELLS_SEARCHED = 100
WRONG_HINTS_BORNE = 2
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

    def trail(
        self, name: str, cause: str, known_flake: bool = False, at: str | None = None
    ) -> Trail:
        results = self.results(name)
        shas = sorted({*self.places, *(job.sha for job in results)}, key=self.rank)
        trail = Trail(cause, results, shas, known_flake, at)
        # The job may have been mended in between, and then older failures are another breakage.
        untried = {shas.index(self.lineage[hint].sha) for hint in self.hints(name, cause)}
        untried -= {shas.index(job.sha) for job in results}
        bad = [place for place in trail.bad if at not in shas or place >= shas.index(at)]
        mended = [place for place in untried if bad and bad[0] < place < bad[-1]]
        if not mended:
            return trail
        newer = set(shas[: min(mended)])
        return replace(trail, results=[job for job in results if job.sha in newer])

    def hints(self, name: str, cause: str) -> set[int]:
        """The places of commits that may well be free of the cause. That is no proof."""
        bad = {job.sha for job in self.results(name) if cause in causes_in(job)}
        passed = self._passed_in_pulls(name)
        # When a dependency has broken every commit, each of those passes is out of date.
        wrong = sorted(place for place in passed if self.lineage[place].sha in bad)
        limit = min(wrong[WRONG_HINTS_BORNE:], default=len(self.lineage))
        return {place for place in passed if place <= limit} | self._reverts(bad)

    def _passed_in_pulls(self, name: str) -> set[int]:
        """The bases on which a cell passed in a pull request."""
        is_cell = any(job.cell for job in self.results(name))
        passed = (
            (j for j in self.cells_in_pulls(name) if j.status is Status.PASSED) if is_cell else ()
        )
        return {self.places[job.base_sha or ""] for job in passed}

    def _reverts(self, bad: set[str]) -> set[int]:
        """Those that undo a bad commit whose parent is not known to be bad."""
        first = {
            commit.sha
            for commit, parent in pairwise(self.lineage)
            if commit.sha in bad and parent.sha not in bad
        }
        return {n for n, commit in enumerate(self.lineage) if first.intersection(commit.reverts)}

    def _cells_in_pulls(self, name: str) -> list[Job]:
        """A cell's newest runs on merges into this branch."""
        newest = self.data.history.newest_named(name, CELLS_SEARCHED)
        return [job for job in newest if not job.branch and job.base_sha in self.places]

    def origin(
        self, cause: str, names: Iterable[str], at: str | None = None, known_flake: bool = False
    ) -> Origin | None:
        """Where the cause began that the commit `at` has, or else that which struck last.

        Of several jobs the one that had it first counts, since a failure may move or spread.
        """
        origins: list[Origin] = []
        wanted = [(name, at) for name in dict.fromkeys(names)][:NAMES_FOLLOWED]
        for name, sha in wanted:
            if found := self._origin_in(self.trail(name, cause, known_flake, sha)):
                origins.append(found)
                moved_from = self._names_with(cause, found.last_good) - dict(wanted).keys()
                wanted += [(other, found.last_good) for other in sorted(moved_from)[:1]]
        return max(origins, key=self._precision, default=None)

    def _origin_in(self, trail: Trail) -> Origin | None:
        """Another job's streak counts only if no pass of that job parts it from the commit."""
        at = trail.at
        place = trail.shas.index(at) if at in trail.shas else 0
        older = [bad for bad in trail.bad if bad >= place]
        if not older or (at and any(each.passed for each in trail.tallies[place : older[0]])):
            return None
        return trail.origin(older[0], self.lineage)

    def _precision(self, origin: Origin) -> tuple[Rank, bool, bool, int, bool]:
        has_ends, count = origin.last_good is not None, origin.count
        return self.rank(origin.first_bad), has_ends, count > 0, -count, origin.is_confirmed

    def _names_with(self, cause: str, sha: str | None) -> set[str]:
        also = (job for jobs in self._also.values() for job in jobs if job.sha == sha)
        failed = (*filter(self.tests_its_commit, self.data.jobs.failed_on(sha or "")), *also)
        return {job.name for job in failed if cause in causes_in(job)}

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
        queue = f"gh-readonly-queue/{self.name}/"
        return job.is_status or bool(
            run and not run.from_fork and run.head_branch.startswith(queue)
        )


def _has_passed(entry: Entry) -> bool:
    return entry.status == Status.PASSED
