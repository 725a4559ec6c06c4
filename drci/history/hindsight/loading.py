"""Read from the store what hindsight decides on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from drci.arrange import grouped
from drci.history.branch import Branch
from drci.history.hindsight.base import REACH, BaseResults, Line, base_of
from drci.model import Job, Landing, Status, Summary
from drci.store import RepoStore
from drci.verdict.joining import joined

MOST_PULLS, MOST_JOBS = 200, 3000


def stored_summaries(
    data: RepoStore, branch: str, lineage: Sequence[Landing], since: datetime
) -> list[Summary]:
    """Of the newest pull requests that were aimed at it, as many as a page has time for."""
    summaries: list[Summary] = []
    jobs = 0
    # ghstack and merge bots close a pull request with a commit that names it.
    named = {commit.pull: commit.sha for commit in reversed(lineage)}
    for pull in data.pulls.newest_closed(since, MOST_PULLS):
        summary = data.pulls.summary(pull.number)
        if summary and summary.pull.head_sha == pull.head_sha:
            if base_of(summary, [branch]) == branch:
                landed = replace(pull, merged_as=pull.merged_as or named.get(pull.number))
                summaries.append(replace(summary, pull=landed))
            if (jobs := jobs + len(summary.jobs)) >= MOST_JOBS:
                break
    return summaries


def failed_on_heads(data: RepoStore, summaries: Sequence[Summary]) -> dict[str, Job]:
    heads = {summary.pull.head_sha for summary in summaries if summary.findings}
    return {job.key: job for job in data.jobs.on_commits(heads, status=Status.FAILED)}


def branches_of(
    data: RepoStore, summaries: Sequence[Summary], lineages: Mapping[str, Sequence[Landing]]
) -> dict[str, BaseResults]:
    names = {job.base_name for summary in summaries for job in summary.jobs}
    judged = {job.base_name for s in summaries for finding in s.findings for job in finding.jobs}
    tested_bases = [summary.base_sha for summary in summaries if summary.findings]

    def branch_of(name: str, lineage: Sequence[Landing]) -> BaseResults:
        line = Line(lineage, [s.pull for s in summaries if base_of(s, lineages) == name])
        later = line.around(line.pulls, on=REACH)
        jobs = data.jobs.on_commits(later, names)
        # What came before matters only for a job that has failed somewhere.
        failing = judged | {job.name for job in jobs if job.status is Status.FAILED}
        earlier = line.around([*line.pulls, *tested_bases], back=REACH) - later
        jobs += data.jobs.on_commits(earlier, failing)
        own = filter(Branch(data, name, lineage).tests_its_commit, jobs)
        by_commit = grouped(own, lambda job: job.sha).values()
        return BaseResults(line, (job for on_it in by_commit for job in joined(on_it)))

    return {name: branch_of(name, lineage) for name, lineage in lineages.items()}
