"""What is known beyond the pull request's own jobs, and which of it may count."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from drci.model import Commit, Failure, Job, Pull, Waiver


@dataclass(frozen=True)
class Evidence:
    """Candidates only: the verdict code decides what each one proves."""

    tested_base: Mapping[str, str] = field(default_factory=dict)
    """By job key. A key is absent when the look-up failed."""
    ancestry: Mapping[str, Sequence[Commit]] = field(default_factory=dict)
    """By base SHA: that commit and its ancestors, newest first."""
    base_branch: str = ""
    base_jobs: Sequence[Job] = ()
    """Every attempt on the commits of `ancestry`."""
    newest_base_jobs: Sequence[Job] = ()
    """Results on the base branch after the tested base, oldest commit first."""
    sightings: Sequence[Job] = ()
    """Recent jobs with one of the signatures, and other executions of their name and code."""
    recent_runs: Mapping[str, Sequence[datetime]] = field(default_factory=dict)
    """By job name: when each run outside this pull request ended, in the period of `sightings`."""
    waivers: Sequence[Waiver] = ()
    """Those whose issue is still open."""
    below: Sequence[Job] = ()
    """The jobs of the pull request below in the stack."""
    conflict: Failure | None = None
    """How to show the conflict that GitHub reports."""
    seen_to_pass: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By the key of a job on the base: those of the head's failed tests that it passed."""
    added_files: Collection[str] = ()
    authors: Mapping[int, str] = field(default_factory=dict)
    """Of the pull requests in `sightings`."""
    skipped: Collection[str] = ()
    """The names of the jobs that their workflow skipped on the head."""
    running: bool = False
    """More jobs are going to end on the head."""

    def is_base(self, job: Job) -> bool:
        return bool(job.branch) and job.branch == self.base_branch and not job.experiment


@dataclass(frozen=True)
class Suspects:
    """Commits and pull requests that may hold the very change that is being judged."""

    shas: frozenset[str]
    pulls: frozenset[int]


def suspects(pull: Pull, evidence: Evidence) -> Suspects:
    """A change is on the base from its merge to its revert, and may return under a new number."""
    shas = {pull.head_sha, pull.merged_as or pull.head_sha}
    pulls = {pull.number}
    for ancestry in evidence.ancestry.values():
        reverted: set[str] = set()
        for index, commit in enumerate(ancestry):
            found = {sha for sha in reverted if commit.sha.startswith(sha)}
            if reverted:
                shas.add(commit.sha)
            if found and commit.pull is not None:
                pulls.add(commit.pull)
            if not found and commit.pull == pull.number:
                shas.update(later.sha for later in ancestry[: index + 1])
            reverted = (reverted - found) | set(commit.reverts)
    return Suspects(frozenset(shas), frozenset(pulls))
