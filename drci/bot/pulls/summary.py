"""Put together what was judged, what was read and what was started."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from drci.bot.evidence.assess import Assessment
from drci.bot.notes import QUEUE_FAILURE, Remarks
from drci.bot.pulls.conflicts import changed_on_both_sides
from drci.bot.pulls.reruns import Reruns
from drci.bot.scope import Scope
from drci.model import BisectReport, BisectState, Finding, Staleness, Summary
from drci.verdict.untested import untested


@dataclass(frozen=True)
class Started:
    """What drci itself has set going for a head."""

    reruns: Reruns = field(default_factory=Reruns)
    on_base: tuple[str, ...] = ()
    """The ids of the findings whose cell runs on the base."""
    bisects: Mapping[str, str] = field(default_factory=dict)
    """By cause: the cell with which a bisect has just begun. The check does not wait for it."""

    @property
    def running(self) -> bool:
        return self.reruns.under_way or bool(self.on_base)


def summarise(
    scope: Scope, assessed: Assessment, remarks: Remarks, started: Started, stale: Staleness | None
) -> Summary:
    head, pull = assessed.head, assessed.head.pull
    running = head.running or started.running
    answer, conclusion = assessed.conclude(running, stale is not None)
    expectation, in_queue = assessed.expectation, scope.data.notes.get(QUEUE_FAILURE, pull.number)
    is_of_this_head = in_queue and in_queue.head_sha == pull.head_sha
    return Summary(
        repo=scope.repo,
        pull=pull,
        base_sha=assessed.base_sha,
        base_branch=assessed.base_branch,
        answer=answer,
        conclusion=conclusion,
        running=running,
        jobs=head.shown,
        findings=tuple(_with_bisect(each, started) for each in assessed.findings),
        reruns=started.reruns.by_finding,
        budget_spent=started.reruns.budget_spent,
        running_on_base=started.on_base,
        unreported_test_files=remarks.unreported_test_files,
        refused_artifacts=remarks.refused_artifacts,
        coverage=remarks.coverage,
        held_as_stale=stale,
        config_error=scope.config_error,
        changed_on_both_sides=changed_on_both_sides(scope, pull) if pull.conflicts else (),
        awaited=expectation.awaited,
        overdue=expectation.overdue,
        running_workflows=tuple(sorted({run.workflow for run in head.running_runs})),
        untested=untested(head.shown, assessed.findings),
        nothing_to_test=expectation.nothing_to_test,
        passed_earlier=expectation.passed_earlier,
        unmatched_globs=expectation.unmatched_globs,
        budget_untouched=started.reruns.budget_untouched,
        queue_failure=in_queue if is_of_this_head and pull.open else None,
        reproduce_template=scope.config.reproduce,
    )


def _with_bisect(finding: Finding, started: Started) -> Finding:
    cell = started.bisects.get(finding.failure.cause) if finding.origin else None
    return replace(finding, bisect=BisectReport(BisectState.RUNNING, cell)) if cell else finding
