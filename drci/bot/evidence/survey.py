"""The roles of a repository's jobs, with no pull request in hand."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from drci.bot.evidence.setup import workflows_of
from drci.bot.scope import Scope
from drci.model import Job, Provider, Run, Status
from drci.verdict.expected import unfinished_job, unmatched_globs
from drci.verdict.roles import with_role
from drci.verdict.setup import Setup
from drci.workflow_files import Change, Workflow

NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Survey:
    jobs: list[Job]
    """Those of the default branch's files, and other systems' jobs."""
    unread: list[str]
    unmatched_globs: tuple[str, ...]


def survey(scope: Scope, seen: Collection[str]) -> Survey:
    """`seen` has the names of the jobs that ran lately."""
    branch = scope.repo.default_branch
    workflows, unread = workflows_of(scope, branch)
    any_pull = Change(1, branch, "topic", from_fork=False, files=None)
    setup = Setup(
        any_pull, scope.config, workflows, unread, (), scope.github.required_checks(branch)
    )
    declared = [
        unfinished_job(job.name, _run_of(each), setup)
        for each in workflows.values()
        for job in each.jobs
    ]
    prefixes = tuple(f"{each.name} / " for each in workflows.values())
    others = (
        Job("", name, Provider.STATUS, Status.PASSED)
        for name in seen
        if not name.startswith(prefixes)
    )
    jobs = [*declared, *(with_role(job, None, setup, job.status) for job in others)]
    return Survey(jobs, unread, unmatched_globs(seen, setup))


def _run_of(workflow: Workflow) -> Run:
    return Run(1, 1, workflow.name, workflow.path, "", "", "", "", "", False, "", NEVER, NEVER)
