"""Judge a head's failures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from drci.bot.evidence.base import tested_base
from drci.bot.evidence.cast import cast
from drci.bot.evidence.expect import Expectation, expect, expect_in_queue
from drci.bot.evidence.gather import gather
from drci.bot.evidence.head import Head, load_head
from drci.bot.evidence.origins import with_origins
from drci.bot.evidence.setup import load_setup
from drci.bot.jobs.diagnose import read_all
from drci.bot.jobs.record import sync_head
from drci.bot.jobs.reread import reread
from drci.bot.jobs.signatures import update_signatures
from drci.bot.jobs.skims import skim_of
from drci.bot.scope import Scope
from drci.bot.tasks import Diagnose, FollowUps
from drci.github.errors import ApiError
from drci.model import Finding, Pull
from drci.verdict import Evidence, conclude, judge, newest
from drci.verdict.conclusion import Concluded


@dataclass(frozen=True)
class Assessment:
    head: Head
    findings: tuple[Finding, ...]
    expectation: Expectation
    base_branch: str
    base_sha: str | None
    """The tested base that the summary shows."""

    def conclude(self, running: bool = False, stale: bool = False) -> Concluded:
        """`running` says that drci itself has started something."""
        return conclude(
            self.head.shown,
            self.findings,
            running or self.head.running,
            stale,
            awaiting=bool(self.expectation.awaited),
            nothing_to_test=self.expectation.nothing_to_test,
        )


def assess(scope: Scope, head: Head, *, in_queue: bool = False) -> Assessment:
    head = _by_todays_rules(scope, head)
    setup = load_setup(scope, head.pull, head.runs.values())
    head = cast(scope, head, setup)
    expectation = (expect_in_queue if in_queue else expect)(scope, head, setup)
    head = replace(head, skipped=[*head.skipped, *expectation.switched_off])
    evidence = gather(scope, head)
    jobs = [*head.jobs, *(job for job in head.skipped if job.doubt)]
    judged = judge(head.pull, jobs, evidence, scope.bot.now())
    findings = with_origins(scope, [_with_packages(scope, each) for each in judged], evidence)
    base_sha = _shown_base(scope, head, findings, evidence)
    return Assessment(head, findings, expectation, evidence.base_branch, base_sha)


def assess_now(scope: Scope, pull: Pull) -> Assessment:
    """For a caller that cannot wait for the head's logs to be read by other tasks."""
    sync_head(scope, pull)
    read_all(scope, scope.data.jobs.on(pull.head_sha))
    return assess(scope, load_head(scope, pull))


def pending_diagnoses(scope: Scope, head: Head) -> FollowUps:
    """A summary waits for these. Each of them asks for a refresh when it is done."""
    return [Diagnose(scope.repo.id, job.key) for job in head.unread]


def _by_todays_rules(scope: Scope, head: Head) -> Head:
    if not any(job.failures for job in head.on_commit):
        return head
    # Stored failures may be signed in an old way until the first catch-up after an upgrade.
    is_signed_again = update_signatures(scope)
    is_read_again = reread(scope, head.on_commit) != list(head.on_commit)
    return load_head(scope, head.pull) if is_signed_again or is_read_again else head


def _with_packages(scope: Scope, finding: Finding) -> Finding:
    """A package that is not pinned can break a base that has not changed."""
    if not (finding.outbreak and finding.proof and scope.github.api.has_room):
        return finding
    with suppress(ApiError):
        then, now = (dict(skim_of(scope, job).packages) for job in (finding.proof, finding.jobs[0]))
        versions = ((name, then[name], now[name]) for name in now if name in then)
        changed = tuple((name, old, new) for name, old, new in versions if old != new)
        return replace(finding, outbreak=replace(finding.outbreak, packages=changed))
    return finding


def _shown_base(
    scope: Scope, head: Head, findings: Sequence[Finding], evidence: Evidence
) -> str | None:
    """That of the most important finding, or else of the job that finished last."""
    if failed := [job for finding in findings for job in finding.jobs if not job.doubt]:
        return evidence.tested_base.get(failed[0].key)
    started = [job for job in newest(head.jobs) if job.started_at and (job.run_id or job.cell)]
    with suppress(ApiError):
        if started:
            last = max(started, key=lambda job: (job.started_at, job.key))
            return tested_base(scope, head.pull, last, head.jobs)
    return None
