"""Which jobs are required, optional or gates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from drci.arrange import grouped
from drci.model import NO_PASS, Job, Provider, Role, RoleSource, Run, Status
from drci.verdict.build_links import page_and_place
from drci.verdict.setup import Setup, check_name, names_of
from drci.verdict.stops import attempt_order, stopped_by
from drci.workflow_files import Work

PAPERWORK = re.compile(
    r"codecov\b|coveralls\b|coverage/coveralls|codacy (diff )?coverage|codeclimate/.*coverage"
    r"|(license/|verification/)?(cla|dco)\b|(easy|clahub|facebook |meta )cla\b|.*\bcla[ -]check$"
    r"|(tide|wip|summary|bors|homu)$|mergify\b|rule: |queue: |kodiakhq\b|graphite / |aviator/"
    r"|policy-bot\b|pullapprove\b|code-review/|coderabbit$|mergeable\b|(?!.*test).*\breview(s|er)?$",
    re.IGNORECASE,
)
APPROVAL_HOLD = re.compile(
    r"ci/circleci: (.*/)?+(?=[\w-]+$)(.+[-_])?(hold|approve|approval)([-_].|$)"
)
# For jobs and workflows that no readable file describes.
CHORE = re.compile(
    r"\b(label(s|l?er)?|cla|dco|triage|welcome|greetings?|stale|assign|pr title"
    r"|deploy|publish|release|backport|docker|pages|netlify|vercel|drci"
    r"|codeql|dependabot|renovate|snyk|gitguardian|sonarcloud|sonarqube)\b",
    re.IGNORECASE,
)
TESTING = re.compile(r"test|unit|gpu|build|lint|\bci$", re.IGNORECASE)
# The job of another CI system that only works out what the others are.
SETS_UP = re.compile(r"bootstrap|:pipeline:.*|pipeline(?: upload)?|upload pipeline", re.IGNORECASE)


def with_roles(jobs: Sequence[Job], runs: Mapping[int, Run], setup: Setup) -> list[Job]:
    """`jobs` are all executions on a head, skipped ones too."""
    cast = []
    for run_id, together in grouped(jobs, lambda job: None if job.cell else job.run_id).items():
        run = runs.get(run_id or 0)
        last = {job.name: job for job in sorted(together, key=attempt_order)}
        builds = _statuses_of_builds(together)
        together = [
            with_role(job, run, setup, last[job.name].status, _role_in_build(job, builds, setup))
            for job in together
        ]
        cast += [replace(job, stopped_by=stopped_by(job, together, run, setup)) for job in together]
    return cast


def with_role(
    job: Job, run: Run | None, setup: Setup, outcome: Status, told: Role | None = None
) -> Job:
    """`outcome` is that of the job's last attempt in the run. `told` is another system's word."""
    role, source = (told, RoleSource.CI_SYSTEM) if told else _worked_out(job, run, setup, outcome)
    is_chore = _is_chore(job, run, setup)
    if configured := setup.configured(_names_on_base(job, run, setup)):
        given, glob = configured
        # A gate is required too, so only its very name makes it an ordinary job.
        if (role, given) != (Role.GATE, Role.REQUIRED) or glob == job.name:
            role, source, is_chore = given, RoleSource.CONFIG, is_chore and glob != job.name
    if role is Role.OPTIONAL and (job.status_name or check_name(job, run)) in setup.required_checks:
        role, source = Role.REQUIRED, RoleSource.REQUIRED_CHECK
    if role is Role.GATE and any(failure.tests for failure in job.failures):
        role, source = Role.REQUIRED, RoleSource.OWN_TESTS
    return replace(job, role=role, role_source=source, is_chore=is_chore)


def sounds_like_chore(name: str) -> bool:
    """A matrix's values say nothing: `Release` is also a kind of build."""
    return bool(CHORE.search(name.partition(" (")[0])) and not TESTING.search(name)


def _statuses_of_builds(jobs: Sequence[Job]) -> dict[str, Status]:
    """By link, for the builds whose jobs have statuses too."""
    links = [(job, *_page_and_place(job)) for job in jobs]
    with_jobs = {page for _, page, place in links if place}
    wholes = [(page, job.status) for job, page, place in links if page in with_jobs and not place]
    return dict(sorted(wholes, key=lambda each: each[1] is not Status.PASSED))


def _page_and_place(job: Job) -> tuple[str, str]:
    is_azure = job.is_status and "/_build/results?" in (job.url or "")
    return page_and_place(job.url) if is_azure or _is_buildkite(job) else ("", "")


def _is_buildkite(job: Job) -> bool:
    """A report counts only where it has joined a status: other jobs may send none."""
    return job.name.startswith("buildkite/") and " / " not in job.name


def _role_in_build(job: Job, builds: Mapping[str, Status], setup: Setup) -> Role | None:
    page, place = _page_and_place(job)
    build = builds.get(page)
    if build and not place:
        return Role.GATE
    was_let_fail = job.may_fail or (build is Status.PASSED and job.status is Status.FAILED)
    return Role.OPTIONAL if was_let_fail and not setup.changes_a_pipeline else None


def _names_on_base(job: Job, run: Run | None, setup: Setup) -> list[str]:
    """A pull request cannot pick its jobs' roles by giving their workflow another name."""
    workflow = setup.workflow_of(run)
    if run and workflow and workflow.name != run.workflow and setup.is_changed(run.path):
        return [f"{workflow.name} / {check_name(job, run)}"]
    return names_of(job)


def _worked_out(
    job: Job, run: Run | None, setup: Setup, outcome: Status
) -> tuple[Role, RoleSource]:
    declared = setup.declared(job, run)
    if declared and all(each.may_fail for each in declared):
        return Role.OPTIONAL, RoleSource.WORKFLOW_FILE
    if declared and all(each.work is Work.GATE for each in declared):
        return Role.GATE, RoleSource.WORKFLOW_FILE
    was_let_fail = run and run.conclusion == "success" and outcome in NO_PASS
    if run and was_let_fail and not setup.is_changed(run.path):
        return Role.OPTIONAL, RoleSource.RUN_RESULT
    is_hold = APPROVAL_HOLD.match(job.name) and outcome not in NO_PASS
    if not (job.run_id or job.cell) and (is_hold or PAPERWORK.match(job.name)):
        return Role.OPTIONAL, RoleSource.PAPERWORK
    return Role.REQUIRED, RoleSource.DEFAULT


def _is_chore(job: Job, run: Run | None, setup: Setup) -> bool:
    if declared := setup.declared(job, run):
        return all(each.work is Work.CHORE for each in declared)
    name = check_name(job, run)
    if job.is_from_another_system or _is_buildkite(job):
        name = name.partition(" / ")[2] or name.rpartition("/")[2]
        return bool(SETS_UP.fullmatch(name)) or sounds_like_chore(name)
    if run and run.event == "pull_request_target":
        return not TESTING.search(name) or sounds_like_chore(run.workflow)
    return job.provider != Provider.CELL and sounds_like_chore(name)
