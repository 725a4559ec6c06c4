"""What must still run on a head before it can be green."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from drci.model import SUITE_PREFIX, Awaited, Job, Provider, Role, Run, Status, Wait, status_on_base
from drci.verdict.executions import newest
from drci.verdict.roles import sounds_like_chore, with_role
from drci.verdict.setup import ANY_JOB, Setup, check_name, matches, names_of
from drci.workflow_files import Start, Work, Workflow

WAITS = {Start.BY_ITSELF: Wait.TRIGGERED, Start.BY_COPY: Wait.COPY}
PULLS_THAT_SHOW_A_HABIT = 3
BUILDKITE_PIPELINE = re.compile(r"buildkite/[^/ ]+")


@dataclass(frozen=True)
class Tested:
    """What ran on one commit. The jobs have their roles, and include skipped ones."""

    runs: Mapping[int, Run]
    jobs: Sequence[Job]

    @property
    def paths(self) -> set[str]:
        return {run.path for run in self.runs.values()}

    @property
    def tests(self) -> list[Job]:
        """The newest execution of each required job that is no chore and was not skipped."""
        ran = (job for job in newest(self.jobs) if job.status is not Status.NOT_RUN or job.cell)
        return [job for job in ran if job.is_required_test]

    @property
    def statuses(self) -> set[str]:
        """What other CI systems have run as tests."""
        return {pipeline_of(job) for job in self.tests if not (job.run_id or job.cell)}

    def lacks(self, awaited: Awaited) -> bool:
        if awaited.path:
            return awaited.path not in self.paths
        return not any(answers_to(job, awaited.name) for job in self.jobs)


def answers_to(job: Job, name: str) -> bool:
    """Another system's job may have been seen as a status before, and be read by API now."""
    statuses = map(status_on_base, (job.name, job.status_name or "", *job.build_names))
    return name in (*names_of(job), pipeline_of(job)) or status_on_base(name) in statuses


def pipeline_of(job: Job) -> str:
    """Its name, or else the job's. A pipeline may choose other jobs for each commit."""
    if found := BUILDKITE_PIPELINE.match(job.name):
        return found[0]
    pipeline, separator, _ = job.name.partition(" / ")
    return pipeline + ANY_JOB if separator and job.is_from_another_system else job.name


def of_workflow(name: str, path: str, why: Wait) -> Awaited:
    return Awaited(name + ANY_JOB, why, path)


def distinct(awaited: Iterable[Awaited], setup: Setup) -> tuple[Awaited, ...]:
    """Each once, with its first reason, unless `[jobs]` makes it optional."""
    first: dict[str, Awaited] = {}
    for each in awaited:
        if each.why is Wait.CONFIGURED or not setup.is_optional(each.name):
            first.setdefault(each.name, each)
    return tuple(first.values())


def by_approval(head: Tested) -> Iterator[Awaited]:
    waiting = (run for run in head.runs.values() if run.awaits_approval)
    return (of_workflow(run.workflow, run.path, Wait.APPROVAL) for run in waiting)


def by_triggers(head: Tested, setup: Setup, overdue: bool) -> Iterator[Awaited]:
    """One that only may start is awaited if nothing else has tested the code, or for a while."""
    is_unsure = not head.tests or (setup.change.files is None and not overdue)
    for workflow in _needed_workflows(setup):
        start = workflow.start_for(setup.change)
        may_start = start is Start.PERHAPS and (
            is_unsure or workflow.path in (setup.changed_files or ())
        )
        if (
            why := Wait.PERHAPS if may_start else WAITS.get(start)
        ) and workflow.path not in head.paths:
            yield of_workflow(workflow.name, workflow.path, why)


def by_drafts(head: Tested, setup: Setup) -> Iterator[Awaited]:
    """Tests that skip drafts are only put off, and marking a draft ready may start no run."""
    for job in head.jobs:
        declared = setup.declared(job, head.runs.get(job.run_id or 0))
        if (
            job.status is Status.NOT_RUN
            and job.role is Role.REQUIRED
            and not (job.stopped_by or job.doubt)
        ):
            tests = (each.condition for each in declared if each.work is Work.TESTS)
            if any("pull_request.draft" in each and "&&" not in each for each in tests):
                yield Awaited(job.name, Wait.DRAFT)


def by_config(head: Tested, setup: Setup) -> Iterator[Awaited]:
    """A job that was skipped has no result, and a gate or a chore does not stand in for it."""
    suites = {SUITE_PREFIX + suite: suite for suite in setup.config.suites}
    for glob in setup.config.jobs.required:
        for wanted in [suite for suite in suites if matches(glob, suite)] or [glob]:
            named = [j for j in head.jobs if any(matches(wanted, name) for name in names_of(j))]
            tests = [job for job in named if job.is_required_test]
            if all(j.status is Status.NOT_RUN and not (j.cell or j.doubt) for j in tests or named):
                yield Awaited(wanted, Wait.CONFIGURED, suite=suites.get(wanted))


def by_required_checks(head: Tested, setup: Setup) -> Iterator[Awaited]:
    seen = {check_name(job, head.runs.get(job.run_id or 0)) for job in head.jobs}
    return (
        Awaited(name, Wait.REQUIRED_CHECK) for name in setup.required_checks if name not in seen
    )


def by_habit(head: Tested, lately: Sequence[Tested], setup: Setup) -> Iterator[Awaited]:
    """What every one of these commits ran, where no readable file says what is due."""
    for each in _what_ran(lately[0], Wait.USUAL) if lately else ():
        if each.path:
            undescribed = is_undescribed(each.path, setup)
        else:
            undescribed = setup.is_blind or len(lately) >= PULLS_THAT_SHOW_A_HABIT
        if undescribed and head.lacks(each) and not any(other.lacks(each) for other in lately):
            yield each


def in_queue(entry: Tested, branch: str, pull: Tested, setup: Setup) -> list[Awaited]:
    """The workflows that the merge queue starts, or else what the pull request ran."""
    wanted = [
        of_workflow(workflow.name, workflow.path, Wait.TRIGGERED)
        for workflow in _needed_workflows(setup)
        if workflow.runs_in_queue(branch)
    ]
    return [each for each in wanted or _what_ran(pull, Wait.RAN_ON_PULL) if entry.lacks(each)]


def is_left_out(head: Tested, setup: Setup) -> bool:
    """The base's own filters and conditions keep this change from every testing workflow."""
    starts = [each.start_for(setup.change) for each in _needed_workflows(setup)]
    skipped = any(
        job.status is Status.NOT_RUN and job.is_required_test
        for job in head.jobs
        if not job.stopped_by and not job.doubt
    )
    return not head.tests and (skipped or Start.FILTERED_OUT in starts)


def unfinished_job(name: str, run: Run, setup: Setup) -> Job:
    """With its role. `name` is the one that GitHub lists."""
    job = Job("", f"{run.workflow} / {name}", Provider.ACTIONS, Status.RUNNING, run_id=run.id)
    return with_role(job, run, setup, Status.RUNNING)


def has_required_jobs_to_come(
    run: Run, listed: Sequence[Job], usual: Iterable[str], setup: Setup
) -> bool:
    """GitHub lists no job that still waits for another, so the file or the base names those."""
    if workflow := setup.workflow_of(run):
        seen = {each.id for job in listed for each in setup.declared(job, run)}
        # A gate that waits only for optional jobs has nothing to add, unless one was skipped.
        gates_count = any(job.status is Status.NOT_RUN for job in listed)
        unseen = [
            each
            for each in workflow.jobs
            if each.id not in seen
            and not each.may_fail
            and (gates_count or each.work is not Work.GATE)
        ]
        to_come = {f"{run.workflow} / {each.name}" for each in unseen}
    else:
        to_come = {name for name in usual if name.startswith(f"{run.workflow} / ")}
        to_come -= {job.name for job in listed}
    return setup.is_changed(run.path) or not all(map(setup.is_optional, to_come))


def unmatched_globs(seen: Iterable[str], setup: Setup) -> tuple[str, ...]:
    """Those of `[jobs]` that fit no job that was seen, none in a workflow file, and no suite."""
    jobs = setup.config.jobs
    names = {*seen, *(SUITE_PREFIX + suite for suite in setup.config.suites)}

    def fits(glob: str) -> bool:
        declared = (_declares(workflow, glob) for workflow in setup.workflows.values())
        return any(matches(glob, name) for name in names) or any(declared)

    return tuple(glob for glob in (*jobs.required, *jobs.optional, *jobs.gates) if not fits(glob))


def _declares(workflow: Workflow, glob: str) -> bool:
    return any(matches(glob, f"{workflow.name} / {job.name}") for job in workflow.jobs)


def _needed_workflows(setup: Setup) -> list[Workflow]:
    def is_needed(workflow: Workflow) -> bool:
        tests = (job for job in workflow.jobs if job.work is Work.TESTS and not job.may_fail)
        return any(not setup.is_optional(f"{workflow.name} / {job.name}") for job in tests)

    return list(filter(is_needed, setup.workflows.values()))


def is_undescribed(path: str, setup: Setup) -> bool:
    return path in setup.unread or (setup.is_blind and path not in setup.workflows)


def _what_ran(tested: Tested, why: Wait) -> list[Awaited]:
    """Without the runs that somebody had to ask for."""
    runs = (tested.runs.get(job.run_id or 0) for job in tested.tests if not job.cell)
    workflows = (
        of_workflow(run.workflow, run.path, why)
        for run in runs
        if run and run.event not in ("workflow_dispatch", "schedule")
        if not sounds_like_chore(run.workflow)
    )
    return [*dict.fromkeys(workflows), *(Awaited(name, why) for name in sorted(tested.statuses))]
