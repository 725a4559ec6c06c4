"""The verdicts on one log, when another is all that is known of the base."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from drci.model import Commit, Diagnosis, Finding, Job, Provider, Pull, Status
from drci.verdict.evidence import Evidence
from drci.verdict.rulings import Rulings

PULL = Pull(1, "", "", "", head_sha="head", head_branch="head", base_branch="the base")


def against(head: Diagnosis, base: Diagnosis) -> Sequence[Finding]:
    """One finding for each failure, and one more if another error keeps the job from an excuse."""
    job = replace(_job("head", head), pull=PULL.number)
    evidence = Evidence(
        tested_base={job.key: "base"},
        ancestry={"base": [Commit("base")]},
        base_branch=PULL.base_branch,
        base_jobs=[replace(_job("base", base), branch=PULL.base_branch)],
    )
    return Rulings(PULL, [job], evidence, datetime.min.replace(tzinfo=UTC)).rule([job])


def _job(side: str, diagnosis: Diagnosis) -> Job:
    return Job(
        key=side,
        name="job",
        provider=Provider.STATUS,
        status=Status.FAILED if diagnosis.failures else Status.PASSED,
        sha=side,
        failures=diagnosis.failures,
        other_errors=diagnosis.other_errors,
    )
