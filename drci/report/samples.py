"""Made-up input that reaches every template, to try an operator's overrides on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from drci.model import (
    Alert,
    Answer,
    Aspect,
    Awaited,
    BisectReport,
    BisectState,
    Category,
    Cell,
    Commit,
    Comparison,
    Conclusion,
    Coverage,
    Difference,
    Failure,
    Finding,
    Job,
    Origin,
    Outbreak,
    Pointer,
    Provider,
    Pull,
    QueueFailure,
    Reason,
    Remedy,
    Repo,
    Role,
    Staleness,
    Status,
    Summary,
    Trouble,
    TroubleKind,
    Verdict,
    Wait,
)
from drci.report.alerts import values_for
from drci.report.layout import report_of_pull
from drci.report.links import Links
from drci.report.notices import ReplyKind

SHA = "0" * 40
URL = "https://example.com"
STALENESS = Staleness(days=8, commits=2, changed_files=("file",), conflicts=True)
PULL = Pull(2, "title", "contributor", URL, SHA, "topic", "main", merged_as=SHA)


def sample_calls() -> Iterator[tuple[str, dict[str, object]]]:
    """Template names, each with values to render it with."""
    busy = _busy_summary()
    quiet = replace(busy, findings=(), held_as_stale=None)
    green = replace(quiet, answer=Answer.CLEAR, conclusion=Conclusion.SUCCESS)
    excused = replace(green, answer=Answer.UNRELATED, findings=busy.findings[2:])
    for summary in (busy, green, excused, *(replace(quiet, answer=answer) for answer in Answer)):
        for name in ("summary.md.j2", "translation.md.j2"):
            yield name, {"summary": summary, "report": report_of_pull(summary), "room": 24}
    yield "greeting.md.j2", {"suites": ["suite"], "summary": busy}
    yield "reminder.md.j2", {"staleness": STALENESS, "pull": PULL, "has_suites": True, "held": True}
    for trouble in _troubles(busy.findings[0]):
        yield "alert.md.j2", values_for(trouble, busy.repo, Links(URL))
    yield "alert_gone.md.j2", {"alert": Alert(TroubleKind.HOST, "host", datetime.now(UTC))}
    for kind in ReplyKind:
        yield "reply.md.j2", {"kind": kind, "given": defaultdict(lambda: "value")}


def _troubles(finding: Finding) -> list[Trouble]:
    flake = Trouble(TroubleKind.FLAKE, "name", True, finding.failure, finding.jobs, (1,))
    origins = (Origin(SHA, SHA, (Commit(SHA, 1),), count) for count in (1, 2))
    return [
        *(replace(flake, kind=kind, others=(flake,)) for kind in TroubleKind),
        *(replace(flake, kind=TroubleKind.BREAKAGE, origin=origin) for origin in origins),
    ]


def _busy_summary() -> Summary:
    failure = Failure(Category.TEST_FAILURE, "text", "signature", "cause", rank=0, tests=("test",))
    job = Job("key", "name", Provider.CELL, Status.FAILED, url=URL, cell=Cell("suite"))
    finding = Finding(
        id="id",
        failure=failure,
        signatures=(),
        jobs=(job,) * 5,
        verdict=Verdict.NEW,
        reason=Reason.ABSENT_ON_BASE,
        excused=False,
        remedy=Remedy.SAME_COMMIT,
        proof=job,
        also_in_pull=1,
        pointers=(Pointer("file", 1),),
        pattern=(("axis", "value"),),
        outbreak=Outbreak((1,), 1, (("package", "1", "2"),)),
    )
    unlike = replace(finding, outbreak=None, difference=Difference(Aspect.PLACE, "a", "b"))
    origin = Origin(SHA, SHA, (Commit(SHA, 1),), count=2)
    excused = replace(finding, verdict=Verdict.TRUNK, excused=True, broken_since=SHA, origin=origin)
    bisected = replace(
        excused, origin=replace(origin, count=1), bisect=BisectReport(BisectState.RUNNING, "cell")
    )
    stopped = replace(excused, bisect=BisectReport(BisectState.OUT_OF_BUDGET, "cell", 1))
    fixed = replace(
        excused, base_fixed_by=SHA, remedy=Remedy.FRESH_MERGE, comparison=Comparison(8, 8, 8, 8)
    )
    passed = replace(job, status=Status.PASSED, backend="gloo", on_cpu=True, flaky_tests=("test",))
    return Summary(
        repo=Repo(1, "owner/name", URL, "main", private=False),
        pull=PULL,
        base_sha=SHA,
        answer=Answer.BLOCKED,
        running=False,
        jobs=(job, passed, replace(job, status=Status.NOT_RUN), replace(job, role=Role.OPTIONAL)),
        findings=(finding, unlike, excused, bisected, stopped, fixed),
        budget_spent=True,
        unreported_test_files=("file",),
        refused_artifacts=("artifact",),
        coverage=(Coverage(1, 2, 1), Coverage(1, 2, 2)),
        held_as_stale=STALENESS,
        config_error="error",
        awaited=(
            Awaited("CI / *", Wait.TRIGGERED),
            Awaited("suite:suite", Wait.CONFIGURED, suite="suite"),
        ),
        untested=(job.name,),
        passed_earlier=("suite:suite",),
        unmatched_globs=("glob",),
        queue_failure=QueueFailure(SHA, (finding,), ("name",)),
    )
