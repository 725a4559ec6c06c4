"""A branch's recent commits against its jobs, in which the start of a breakage can be seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil

from drci.arrange import as_people_sort, grouped
from drci.history.branch import Branch
from drci.model import Failure, Job, Landing, Status
from drci.verdict.executions import age, in_order, without_namesakes
from drci.verdict.origin import causes_in

COMMITS, JOBS_PER_PAGE = 20, 20
NAMES_SEARCHED = 100
OF_THE_BRANCH = ("push", "schedule")


@dataclass(frozen=True)
class Tile:
    """What one job says of one commit."""

    job: Job
    """Its last failure, or else its last result."""
    causes: Mapping[str, Failure | None]
    passed_later: bool = False
    is_fault: bool = False
    """The machine or the network failed, which says nothing of the commit."""

    @property
    def is_red(self) -> bool:
        return self.job.status is Status.FAILED and not (self.passed_later or self.is_fault)


@dataclass(frozen=True)
class Row:
    commit: Landing
    tiles: Mapping[str, Tile]
    """By the job's name. A job with no result is missing."""
    is_running: bool


@dataclass(frozen=True)
class CommitGrid:
    rows: Sequence[Row]
    names: Sequence[str]
    """Those that fail now, then those that have failed, then the rest."""
    failing: int
    """How many of the first names have a failure on one of these commits."""
    is_by_time: bool
    """The place of some commit is only a guess from when its CI began."""
    has_older: bool

    @property
    def pages(self) -> list[Sequence[str]]:
        starts = range(ceil(len(self.names) / JOBS_PER_PAGE))
        return [self.names[n * JOBS_PER_PAGE : (n + 1) * JOBS_PER_PAGE] for n in starts]

    def causes(self, names: Sequence[str]) -> dict[str, Tile]:
        """Those in these columns, each with its newest tile."""
        tiles = (row.tiles[name] for row in self.rows for name in names if name in row.tiles)
        found: dict[str, Tile] = {}
        for tile in tiles:
            found |= {cause: tile for cause in tile.causes if cause not in found}
        return found


def commit_grid(branch: Branch) -> CommitGrid:
    known = [each for each in branch.lineage[: COMMITS + 1] if isinstance(each, Landing)]
    unplaced = _unplaced(branch)
    jobs = grouped(_results(branch, [*unplaced, *(each.sha for each in known)]), lambda j: j.sha)
    began = {sha: min(age(job)[0] for job in jobs[sha]) for sha in unplaced if sha in jobs}
    newer = [
        Landing(sha=sha, title="", at=at)
        for sha, at in sorted(began.items(), key=lambda each: each[1], reverse=True)
        if not known or at >= known[0].at
    ]
    commits = [*newer, *known]
    rows = [_row(branch, each, jobs.get(each.sha, [])) for each in _titled(branch, commits)]
    columns = grouped((tile for row in rows for tile in row.tiles.values()), lambda t: t.job.name)
    weights = {name: _weight(tiles) for name, tiles in columns.items()}
    return CommitGrid(
        rows,
        names=sorted(columns, key=lambda name: (weights[name], as_people_sort(name))),
        failing=sum(any(tile.causes for tile in tiles) for tiles in columns.values()),
        is_by_time=len(newer) > (1 if known else 0),
        has_older=len(commits) > COMMITS,
    )


def _unplaced(branch: Branch) -> list[str]:
    """The commits with recent results that the lineage lacks. An upgraded database has none."""
    history = branch.data.history
    if branch.lineage:
        return [sha for sha in history.newest_commits(branch.name) if sha not in branch.places]
    seen: dict[str, datetime] = {}
    for name in history.newest_names()[:NAMES_SEARCHED]:
        for entry in history.named_outside_pulls(branch.name, name, 2 * COMMITS):
            if entry.branch:
                seen[entry.sha] = min(entry.at, seen.get(entry.sha, entry.at))
    return sorted(seen, key=seen.__getitem__, reverse=True)[: COMMITS + 1]


def _results(branch: Branch, shas: Sequence[str]) -> Iterable[Job]:
    """Jobs of one run count alike, and finding that out may take a query."""
    stored = branch.data.jobs.on_commits(shas)
    alike = grouped(stored, lambda job: (job.run_id or job.key, job.branch, job.experiment))
    return (job for jobs in alike.values() if branch.tests_its_commit(jobs[0]) for job in jobs)


def _titled(branch: Branch, commits: Sequence[Landing]) -> list[Landing]:
    """A stored pull request tells what a commit's message does not, as after a rebase merge."""
    shown = commits[:COMMITS]
    merged = branch.data.pulls.merged_as({each.sha for each in shown if not each.pull})
    return [
        replace(each, pull=pull.number, title=each.title or pull.title)
        if (pull := merged.get(each.sha))
        else each
        for each in shown
    ]


def _row(branch: Branch, commit: Landing, jobs: Sequence[Job]) -> Row:
    by_name = grouped(in_order(without_namesakes(jobs)), lambda job: job.name)
    runs = (run for run in branch.data.runs.on(commit.sha) if run.head_branch == branch.name)
    # Cells and bots' workflows run from the newest commit, whatever they work on.
    is_running = any(
        not (run.conclusion or run.from_fork) and run.event in OF_THE_BRANCH for run in runs
    )
    return Row(commit, {name: _tile(each) for name, each in by_name.items()}, is_running)


def _tile(executions: Sequence[Job]) -> Tile:
    """One that never ended hides no result, and a later fault hides no failure or its cure."""
    results = [job for job in executions if job.status in (Status.PASSED, Status.FAILED)]
    failed = [job for job in results if job.status is Status.FAILED]
    if not failed:
        return Tile((results or executions)[-1], {})
    of_the_code = [job for job in failed if causes_in(job) or not job.failures]
    job = (of_the_code or failed)[-1]
    passed_later = any(each.status is Status.PASSED for each in results[results.index(job) :])
    if causes := causes_in(job):
        return Tile(job, causes, passed_later)
    faults = {failure.cause: failure for failure in job.failures[:1]}
    return Tile(job, faults, passed_later, is_fault=bool(faults))


def _weight(tiles: Sequence[Tile]) -> tuple[bool, bool, bool]:
    """Of a job's tiles, newest first."""
    ended = (tile for tile in tiles if tile.job.status in (Status.PASSED, Status.FAILED))
    newest = next((tile for tile in ended if tile.passed_later or not tile.is_fault), None)
    is_red, was_red = bool(newest and newest.is_red), any(tile.is_red for tile in tiles)
    return not is_red, not was_red, not any(tile.causes for tile in tiles)
