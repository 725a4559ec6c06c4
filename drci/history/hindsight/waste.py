"""Reruns on identical code that failed again, and what they cost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from drci.arrange import grouped
from drci.history.hindsight.inputs import Closed
from drci.model import Finding, Job, Remedy, Status, Summary, Verdict
from drci.report.replay.results import Cost, Waste
from drci.verdict.executions import code_of, in_order
from drci.verdict.reasons import REASONS, RerunHelps
from drci.verdict.table import DETERMINISTIC


def waste_of(closed: Sequence[Closed], failed: Mapping[str, Job]) -> Waste:
    """`failed` has every failed execution on the heads, by key."""
    attempts = grouped(in_order(j for j in failed.values() if not j.experiment), _identity)
    summaries = [s for each in closed for s in (each.summary, each.with_config) if s]
    tried = (job for each in closed if each.with_config for job in each.with_config.jobs)
    gpus = {job.twin_of or job.name: job.gpus for job in tried if job.gpus}
    repeats: dict[str, Job] = {}
    futile = set()
    for each in closed:
        for job, is_futile in _repeats(each.summary, failed, attempts):
            repeats[job.key] = replace(job, gpus=gpus.get(job.name, job.gpus))
            futile |= {job.key} if is_futile else set()
    wasted = [job for key, job in repeats.items() if key in futile]
    by_job = {name: _cost(jobs) for name, jobs in grouped(wasted, lambda job: job.name).items()}
    costliest = sorted(by_job, key=lambda name: (-by_job[name].gpu_hours, -by_job[name].hours))
    return Waste(
        futile=_cost(wasted),
        confirming=_cost(job for key, job in repeats.items() if key not in futile),
        by_job={name: by_job[name] for name in costliest},
        knows_gpus=any(job.gpus for summary in summaries for job in summary.jobs),
    )


def _identity(job: Job) -> tuple[str, str, str]:
    return job.sha, job.name, code_of(job)


def _repeats(
    summary: Summary, failed: Mapping[str, Job], attempts: Mapping[tuple[str, str, str], list[Job]]
) -> Iterator[tuple[Job, bool]]:
    """Each execution that had a failure once more, and whether the verdict foretold that."""
    passed = {job.name for job in summary.jobs if job.status is Status.PASSED}
    for finding in summary.findings:
        if finding.excused and finding.verdict in (Verdict.FLAKY, Verdict.INFRA):
            continue
        own = (failed[j.key] for j in finding.jobs if j.key in failed and j.name not in passed)
        for job in own:
            executions = attempts.get(_identity(job), [])
            struck = [each for each in executions if _signatures(each) & set(finding.signatures)]
            for number, (previous, rerun) in enumerate(pairwise(struck), 1):
                # One that cleared another of the job's failures did help.
                if _signatures(previous) <= _signatures(rerun):
                    yield rerun, not _was_worth_a_try(finding, number)


def _signatures(job: Job) -> set[str]:
    return {failure.signature for failure in job.failures}


def _was_worth_a_try(finding: Finding, number: int) -> bool:
    """Until a failure has repeated, it may be a flake."""
    helps = REASONS[finding.reason].rerun_helps
    if helps is RerunHelps.ALWAYS or finding.remedy is Remedy.SAME_COMMIT:
        return True
    if helps is not RerunHelps.UNTIL_REPEATED or finding.failure.category in DETERMINISTIC:
        return False
    return number <= (2 if finding.flakes else 1)


def _cost(reruns: Iterable[Job]) -> Cost:
    jobs = list(reruns)
    minutes = [max(replace(job, gpus=1).gpu_minutes, 0) for job in jobs]
    gpu_minutes = sum(each * job.gpus for each, job in zip(minutes, jobs, strict=True))
    return Cost(len(jobs), sum(minutes) / 60, gpu_minutes / 60)
