"""The roles that jobs have had, as globs that give them the same roles."""

import re
from collections.abc import Sequence

from drci.arrange import as_people_sort, grouped
from drci.config import Jobs
from drci.history.hindsight.base import RESULTS
from drci.model import Answer, Job, Role, RoleSource, Status, Summary
from drci.report.replay.results import Roles
from drci.verdict.expected import PULLS_THAT_SHOW_A_HABIT
from drci.workflow_files import Change, Start, Workflow

RECENT_PULLS = 30
"""A job that none of the newest so many ran is taken to be gone."""
ANY_CHANGE = Change(0, "any/base", "any/head", from_fork=True, files=None)
SHOWN_BY_A_FAILURE = (RoleSource.RUN_RESULT, RoleSource.CI_SYSTEM)


def roles_of(summaries: Sequence[Summary], own: Jobs, workflows: Sequence[Workflow]) -> Roles:
    """`summaries` are newest first. What the config has is kept, since the block replaces it."""
    globs = {
        Role.REQUIRED: list(own.required),
        Role.OPTIONAL: list(own.optional),
        Role.GATE: list(own.gates),
    }
    left_out = []
    ran = [{_name(job) for job in _ran(summary)} for summary in summaries]
    recent = set().union(*[names for names in ran if names][:RECENT_PULLS])
    due = [names for names, s in zip(ran, summaries, strict=True) if _shows_what_is_due(s)]
    by_name = grouped((job for summary in summaries for job in _ran(summary)), _name)
    for name in sorted(recent, key=as_people_sort):
        job = _deciding(by_name[name])
        if job.role_source is RoleSource.CONFIG or (job.is_chore and job.role is Role.REQUIRED):
            continue
        always_ran = len(due) >= PULLS_THAT_SHOW_A_HABIT and all(name in names for names in due)
        if job.role is not Role.REQUIRED or (always_ran and not _may_stay_away(job, workflows)):
            globs[job.role].append(_literal(name))
        else:
            left_out.append(name)
    return Roles({role: tuple(dict.fromkeys(each)) for role, each in globs.items()}, left_out)


def _name(job: Job) -> str:
    return job.twin_of or job.name


def _ran(summary: Summary) -> list[Job]:
    """A skipped matrix is listed under a name that no real job has."""
    named = (job for job in summary.jobs if not (job.cell or job.is_broken_run))
    return [job for job in named if job.status in RESULTS or job.host]


def _shows_what_is_due(summary: Summary) -> bool:
    """No failure and no early close has kept a job from running."""
    stopped = any(job.stopped_by or job.status is Status.CANCELLED for job in summary.jobs)
    has_ended = summary.conclusion is not None and summary.answer is not Answer.RUNNING
    return has_ended and not stopped and (bool(summary.jobs) or summary.nothing_to_test)


def _deciding(jobs: Sequence[Job]) -> Job:
    """The newest, except that some roles show only when the job fails."""
    last_failed = next((job for job in jobs if job.status is Status.FAILED), jobs[0])
    is_silent = jobs[0].role_source is RoleSource.DEFAULT
    return last_failed if is_silent and last_failed.role_source in SHOWN_BY_A_FAILURE else jobs[0]


def _may_stay_away(job: Job, workflows: Sequence[Workflow]) -> bool:
    """A filter or a condition could leave it out of some pull request."""
    for workflow in workflows:
        if job.name.startswith(prefix := f"{workflow.name} / "):
            declared = workflow.jobs_named(_name(job).removeprefix(prefix))
            ids = {id_ for each in declared for id_ in (each.id, *each.upstream)}
            has_condition = any(each.condition for each in workflow.jobs if each.id in ids)
            starts = workflow.start_for(ANY_CHANGE) is Start.BY_ITSELF
            if has_condition or not (declared and starts):
                return True
    return False


def _literal(name: str) -> str:
    """The config strips the spaces at a glob's ends."""
    return re.sub(r"[*?\[]|^\s|\s\Z", r"[\g<0>]", name)
