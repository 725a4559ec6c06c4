"""A workflow, and what can be asked of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from drci.workflow_files.conditions import is_false
from drci.workflow_files.declared import Change, DeclaredJob, Start, Work
from drci.workflow_files.names import Fit, Match, Names, match
from drci.workflow_files.triggers import Trigger, start_for

RUNS_ANYWAY = re.compile(r"\b(always|cancelled|failure)\(", re.IGNORECASE)


@dataclass(frozen=True)
class Workflow:
    path: str
    name: str
    jobs: tuple[DeclaredJob, ...]
    """With the jobs of local reusable workflows in place of their callers."""
    triggers: tuple[Trigger, ...] = field(repr=False)
    chains: tuple[tuple[Names, ...], ...] = field(repr=False)
    """For each job, the names of its callers and then its own."""
    calls: frozenset[str] = frozenset()
    """The paths of the local workflows that it calls, directly or not."""

    @property
    def tests(self) -> bool:
        return any(job.work is Work.TESTS for job in self.jobs)

    @property
    def has_job_that_may_fail(self) -> bool:
        return any(name.may_fail for chain in self.chains for name in chain[-1])

    def start_for(self, change: Change) -> Start:
        return start_for(self.triggers, change)

    def runs_in_queue(self, base_branch: str) -> bool:
        entry = f"gh-readonly-queue/{base_branch}/pr-1-0"

        def starts(trigger: Trigger) -> bool:
            if trigger.event == "push" and not trigger.reads_paths:
                return bool(trigger.admits_branch(entry)) and not trigger.admits_branch("any/a/b")
            return (
                trigger.event == "merge_group" and trigger.admits_branch(base_branch) is not False
            )

        return any(map(starts, self.triggers))

    def leaves_out(self, job: DeclaredJob, facts: Mapping[str, str]) -> bool:
        """Its own `if`, or that of a job which it needs, is false given these facts."""
        needed = [each.condition for each in self.jobs if each.id in job.upstream]
        follows_them = not any(map(RUNS_ANYWAY.search, (job.condition, *needed)))
        return any(
            is_false(each, facts) for each in (job.condition, *(needed if follows_them else ()))
        )

    def jobs_named(self, listed: str) -> tuple[DeclaredJob, ...]:
        """The jobs that fit a name from GitHub's API best."""
        matches = [
            (job, found)
            for job, chain in zip(self.jobs, self.chains, strict=True)
            if (found := match(chain, listed))
        ]
        best = max((found.fit for _, found in matches), default=None)
        return tuple(_as_listed(job, found) for job, found in matches if found.fit == best)


def _as_listed(job: DeclaredJob, found: Match) -> DeclaredJob:
    # A name that fits anything also fits tests that a pull request adds.
    if found.fit[1] is Fit.BLIND:
        return replace(job, work=Work.TESTS, may_fail=False)
    return replace(job, may_fail=job.may_fail or found.may_fail)
