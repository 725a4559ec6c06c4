"""Gather what the verdicts need: results on the base, sightings elsewhere, and waivers."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import takewhile

from drci.bot.evidence import base
from drci.bot.evidence.head import load_head
from drci.bot.jobs.diagnose import read_all
from drci.bot.jobs.record import sync_commit
from drci.bot.scope import Scope
from drci.diagnosis import merge_conflict
from drci.github.errors import ApiError
from drci.model import Commit, Job, Provider, Pull, Status, Waiver
from drci.verdict import Evidence

log = logging.getLogger(__name__)

FLAKE_WINDOW = timedelta(days=30)
COMMITS_FETCHED_ON_DEMAND = 4


def gather(scope: Scope, pull: Pull, jobs: Sequence[Job]) -> Evidence:
    conflict = merge_conflict() if pull.conflicts else None
    evidence = Evidence(base_branch=scope.evidence_branch(pull), conflict=conflict)
    failed = [job for job in jobs if job.status is Status.FAILED and not job.experiment]
    if not failed:
        return evidence
    try:
        evidence = _with_base(scope, pull, jobs, failed, evidence)
    except ApiError as error:
        log.warning("base look-up for #%d failed: %s", pull.number, error)
    # Before the sightings, since reading those jobs may add some.
    below = _jobs_below(scope, pull)
    signatures = {f.signature for job in failed for f in job.failures if not f.vague}
    since = scope.bot.now() - FLAKE_WINDOW
    own_heads = scope.data.heads.of(pull.number)
    sightings = _with_their_pulls(scope, pull, scope.data.jobs.sightings(signatures, since))
    seen_elsewhere = {job.name for job in sightings if job.pull != pull.number}
    names = seen_elsewhere & {job.name for job in failed}
    return replace(
        evidence,
        sightings=sightings,
        recent_runs={name: scope.data.jobs.run_times(name, since, own_heads) for name in names},
        waivers=_open_waivers(scope, signatures),
        below=below,
    )


def _with_their_pulls(scope: Scope, pull: Pull, jobs: Sequence[Job]) -> list[Job]:
    """A job can be stored before its pull request is. One higher in the stack ran our change."""
    heads = scope.data.heads.among({job.sha for job in jobs})

    @cache
    def owner(sha: str) -> int | None:
        numbers = scope.data.heads.pulls_with(sha)
        if any(_is_built_on(scope, number, pull) for number in numbers):
            return pull.number
        return min(numbers, default=None)

    return [replace(job, pull=owner(job.sha)) if job.sha in heads else job for job in jobs]


def _is_built_on(scope: Scope, number: int | None, pull: Pull) -> bool:
    visited = set()
    while number and number not in visited:
        visited.add(number)
        other = scope.data.pulls.get(number)
        is_on_branch = other and other.base_branch == pull.head_branch and not pull.from_fork
        if number == pull.number or is_on_branch:
            return True
        number = other.below if other else None
    return False


def _with_base(
    scope: Scope, pull: Pull, jobs: Sequence[Job], failed: Sequence[Job], evidence: Evidence
) -> Evidence:
    branch = evidence.base_branch
    tested = {job.key: base.tested_base(scope, pull, job, jobs) for job in failed}
    ancestry = {sha: base.ancestry(scope, sha) for sha in set(tested.values())}
    base_jobs: dict[str, Job] = {}
    for sha, commits in ancestry.items():
        on_this_base = [job for job in failed if tested[job.key] == sha]
        base_jobs |= {job.key: job for job in _results(scope, branch, commits, on_this_base)}
    newer: Sequence[Job] = ()
    if any(job.status is Status.FAILED or job.sha not in ancestry for job in base_jobs.values()):
        newer = _results_since(scope, branch, ancestry.keys(), {job.name for job in failed})
    return replace(
        evidence,
        tested_base=tested,
        ancestry=ancestry,
        base_jobs=list(base_jobs.values()),
        newest_base_jobs=newer,
    )


def _results(
    scope: Scope, branch: str, commits: Sequence[Commit], failed: Sequence[Job]
) -> list[Job]:
    """Cells do not run on every push, so an older base says too little about one."""
    shas = [commit.sha for commit in commits]
    cells = {job.name for job in failed if job.provider == Provider.CELL}
    others = {job.name for job in failed} - cells
    missing = set(others)
    for sha in shas[:COMMITS_FETCHED_ON_DEMAND]:
        if missing - _names_with_result(scope, branch, sha, missing):
            sync_commit(scope, sha)
        missing -= _names_with_result(scope, branch, sha, missing)
    return _stored(scope, branch, shas, others) + _stored(scope, branch, shas[:1], cells)


def _results_since(
    scope: Scope, branch: str, tested: Collection[str], names: Collection[str]
) -> list[Job]:
    history = base.recent_history(scope, branch)
    newer = [commit.sha for commit in takewhile(lambda each: each.sha not in tested, history)]
    if newer and scope.bot.stateless:
        sync_commit(scope, newer[0])
    return sorted(_stored(scope, branch, newer, names), key=lambda job: -newer.index(job.sha))


def _names_with_result(scope: Scope, branch: str, sha: str, names: Collection[str]) -> set[str]:
    jobs = scope.data.jobs.on_branch(branch, [sha], names) if names else []
    return {job.name for job in jobs if job.status in (Status.PASSED, Status.FAILED)}


def _stored(scope: Scope, branch: str, shas: Collection[str], names: Collection[str]) -> list[Job]:
    return read_all(scope, scope.data.jobs.on_branch(branch, shas, names) if names else [])


def _open_waivers(scope: Scope, signatures: Collection[str]) -> list[Waiver]:
    waivers = [waiver for waiver in scope.data.waivers.all() if waiver.signature in signatures]
    still_open = set(filter(scope.github.is_open_issue, {waiver.issue for waiver in waivers}))
    return [waiver for waiver in waivers if waiver.issue in still_open]


def _jobs_below(scope: Scope, pull: Pull) -> list[Job]:
    if pull.below is None:
        return []
    try:
        below = scope.data.pulls.get(pull.below) or scope.fetch_pull(pull.below)
        sync_commit(scope, below.head_sha)
        return read_all(scope, load_head(scope, below).jobs)
    except ApiError as error:
        log.warning("cannot read #%d, below #%d: %s", pull.below, pull.number, error)
        return []
