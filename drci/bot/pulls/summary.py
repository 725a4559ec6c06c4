"""Put together what was judged, what was read and what was started."""

from dataclasses import dataclass, field

from drci.bot.evidence.assess import Assessment
from drci.bot.notes import Remarks
from drci.bot.pulls.conflicts import changed_on_both_sides
from drci.bot.pulls.reruns import Reruns
from drci.bot.scope import Scope
from drci.model import Staleness, Summary
from drci.verdict import conclude


@dataclass(frozen=True)
class Started:
    """What drci itself has set going for a head."""

    reruns: Reruns = field(default_factory=Reruns)
    on_base: tuple[str, ...] = ()
    """The ids of the findings whose cell runs on the base."""

    @property
    def running(self) -> bool:
        return self.reruns.under_way or bool(self.on_base)


def summarise(
    scope: Scope, assessed: Assessment, remarks: Remarks, started: Started, stale: Staleness | None
) -> Summary:
    head, pull = assessed.head, assessed.head.pull
    running = head.running or started.running
    answer, conclusion = conclude(head.shown, assessed.findings, running, stale is not None)
    return Summary(
        repo=scope.repo,
        pull=pull,
        base_sha=assessed.base_sha,
        base_branch=assessed.base_branch,
        answer=answer,
        conclusion=conclusion,
        running=running,
        jobs=head.shown,
        findings=assessed.findings,
        reruns=started.reruns.by_finding,
        budget_spent=started.reruns.budget_spent,
        running_on_base=started.on_base,
        unreported_test_files=remarks.unreported_test_files,
        refused_artifacts=remarks.refused_artifacts,
        coverage=remarks.coverage,
        held_as_stale=stale,
        config_error=scope.config_error,
        changed_on_both_sides=changed_on_both_sides(scope, pull) if pull.conflicts else (),
    )
