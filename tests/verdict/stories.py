"""A pull request on a main branch of five commits, `c5` being its tested base."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from drci.model import Category, Commit, Failure, Job, Provider, Pull, Status
from drci.verdict import Evidence, conclude, judge

NOW = datetime(2026, 3, 1, tzinfo=UTC)
PULL = Pull(7, "Compress gradients", "contributor", "", "head", "topic", "main")
HISTORY = tuple(Commit(f"c{number}", pull=100 + number) for number in range(5, 0, -1))
_ticks = count(1)


def failure(signature, category=Category.TEST_FAILURE, cause=None, **fields):
    return Failure(category, signature, signature, cause or signature, **fields)


BUG = failure("bug")
OTHER = failure("other")
FLAKE = failure("flake")
NETWORK = failure("network", Category.INFRA, stopped_tests=True)
EXIT_1 = failure("exit 1", Category.UNKNOWN, vague=True)


def job(*failures, **fields):
    """Each job starts after those made before it."""
    tick = next(_ticks)
    started = NOW - timedelta(days=20) + timedelta(seconds=tick)
    failed = failures or fields.get("gap")
    made = Job(
        key=f"job{tick}",
        name="test",
        provider=Provider.ACTIONS,
        status=Status.FAILED if failed else Status.PASSED,
        sha="head",
        code="merge",
        pull=PULL.number,
        started_at=started,
        finished_at=started + timedelta(seconds=1),
        failures=failures,
    )
    return replace(made, **fields)


def on_main(sha, *failures, **fields):
    return job(*failures, **{"sha": sha, "code": sha, "branch": "main", "pull": None, **fields})


def flaked(failure, **fields):
    """It failed and then passed in another pull request."""
    where = {"sha": "theirs", "code": "their merge", "pull": 8, **fields}
    return [job(failure, **where), job(**where)]


def evidence_for(jobs, *base_jobs, history=HISTORY, **fields):
    evidence = Evidence(
        tested_base={each.key: "c5" for each in jobs},
        ancestry={"c5": history},
        base_branch="main",
        base_jobs=base_jobs,
    )
    return replace(evidence, **fields)


def judged(jobs, *base_jobs, pull=PULL, **fields):
    return judge(pull, jobs, evidence_for(jobs, *base_jobs, **fields), NOW)


def reasons(jobs, *base_jobs, **fields):
    findings = judged(jobs, *base_jobs, **fields)
    return {finding.failure.signature: finding.reason for finding in findings}


def answered(jobs, *base_jobs, **fields):
    return conclude(jobs, judged(jobs, *base_jobs, **fields), running=False).answer
