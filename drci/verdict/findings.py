"""Judged failures become findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from operator import attrgetter

from drci.arrange import grouped
from drci.model import (
    Category,
    Failure,
    Finding,
    Job,
    Pull,
    Reason,
    Remedy,
    Verdict,
)
from drci.sameness import by_size
from drci.verdict.evidence import Evidence
from drci.verdict.executions import age, current_attempts, has_failed
from drci.verdict.pattern import pattern
from drci.verdict.reasons import REASONS
from drci.verdict.rulings import Rulings, finding_for

CONFLICT = Failure(Category.MERGE_CONFLICT, text="", signature="conflict", cause="conflict")
SETTLED_BY_THE_BASE = (Reason.NO_BASE_RESULT, Reason.FAILS_IN_OTHER_PULLS, Reason.ALL_SKIPPED)


def judge(
    pull: Pull, jobs: Sequence[Job], evidence: Evidence, now: datetime
) -> tuple[Finding, ...]:
    """The findings of a pull request's head, most important first."""
    jobs = [
        job for job in jobs if job.sha in ("", pull.head_sha) or (job.experiment and job.branch)
    ]
    rulings = Rulings(pull, jobs, evidence, now)
    current = current_attempts(jobs)
    parts = [finding for attempts in current for finding in rulings.rule(attempts)]
    if pull.conflicts:
        parts.append(
            finding_for(evidence.conflict or CONFLICT, (), Reason.CONFLICT, Remedy.NOTHING)
        )
    failed_at = {attempts[0].name: _first_failed_at(attempts) for attempts in current}
    last = [attempts[-1] for attempts in current]
    findings = []
    for cause, alike in grouped(parts, _cause).items():
        axes = pattern([job for part in alike for job in part.jobs], last)
        by_reason = grouped(alike, lambda part: (part.reason, part.issue)).values()
        groups = [group for parts in by_reason for group in by_size(parts, attrgetter("failure"))]
        for id, group in zip(_ids(cause, groups, failed_at), groups, strict=True):
            findings.append(_merged(group, id, axes))
    return tuple(sorted(findings, key=_importance))


def awaiting_base(findings: Iterable[Finding]) -> list[tuple[Finding, Job]]:
    """The jobs that one run on their base would settle."""
    unsettled = (finding for finding in findings if finding.reason in SETTLED_BY_THE_BASE)
    return [(finding, job) for finding in unsettled for job in finding.jobs]


def _cause(part: Finding) -> str:
    return CONFLICT.cause if part.reason is Reason.CONFLICT else part.failure.cause


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def _first_failed_at(attempts: Sequence[Job]) -> datetime:
    first = next(filter(has_failed, attempts), attempts[0])
    return first.finished_at or age(first)[0]


def _ids(cause: str, groups: list[list[Finding]], failed_at: dict[str, datetime]) -> list[str]:
    """The cause's id stays with the job that failed first; other groups add their first job's."""
    plain = _id_of(cause)
    if len(groups) == 1:
        return [plain]
    origins = [
        min((failed_at[part.jobs[0].name], part.jobs[0].name, part.signatures) for part in group)
        for group in groups
    ]
    return [plain if each == min(origins) else _with_suffix(plain, *each[1:]) for each in origins]


def _id_of(cause: str) -> str:
    return _digest(cause)[:7]


def _with_suffix(plain: str, job: str, signatures: tuple[str, ...]) -> str:
    return f"{plain}-{_digest(repr((job, signatures)))[:4]}"


def _former_ids(parts: Sequence[Finding]) -> Iterator[str]:
    for part in parts:
        for signature, cause in part.failure.formerly:
            plain = _id_of(cause)
            yield plain
            yield from (_with_suffix(plain, job.name, (signature,)) for job in part.jobs)


def _merged(parts: Sequence[Finding], id: str, axes: tuple[tuple[str, str], ...]) -> Finding:
    """Shows the part that was compared, else the first by job name, with its own evidence."""
    shown = next((part for part in parts if part.comparison), parts[0])
    parts = [shown, *(part for part in parts if part is not shown)]
    jobs: dict[str, Job] = {}
    for job in (job for part in parts for job in part.jobs):
        jobs.setdefault(job.name, job)
    tests = dict.fromkeys(test for part in parts for test in part.failure.tests)
    files = dict.fromkeys(file for part in parts for file in part.failure.files)
    struck = ((job.key, part.failure.signature) for part in parts for job in part.jobs)
    remedies = {part.remedy for part in parts}
    # One cell that failed again, or is still broken on the base, shows what a rerun would do.
    remedy = shown.remedy if len(remedies) == 1 else Remedy.NOTHING
    return replace(
        shown,
        id=id,
        former_ids=tuple(dict.fromkeys(_former_ids(parts))),
        failure=replace(shown.failure, tests=tuple(tests), files=tuple(files)),
        signatures=tuple(sorted({part.failure.signature for part in parts})),
        jobs=tuple(jobs.values()),
        struck=tuple(dict.fromkeys(struck)),
        remedy=remedy,
        base_fixed_by=shown.base_fixed_by if all(p.base_fixed_by for p in parts) else None,
        also_in_pull=shown.also_in_pull if all(p.also_in_pull for p in parts) else None,
        pattern=() if shown.verdict in (Verdict.INFRA, Verdict.FLAKY) else axes,
    )


def _importance(finding: Finding) -> tuple[int, int, int, str]:
    """By reason, then root causes before what followed them, then the widest first."""
    listed = [failure.signature for job in finding.jobs[:1] for failure in job.failures]
    signature = finding.failure.signature
    position = listed.index(signature) if signature in listed else 0
    return list(REASONS).index(finding.reason), position, -len(finding.jobs), finding.id
