"""The check run: the comment's findings, a conclusion, buttons, and JSON for merge bots."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from drci.arrange import grouped
from drci.model import (
    Commit,
    Conclusion,
    Finding,
    Job,
    Origin,
    Pointer,
    Remedy,
    RerunState,
    Status,
    Summary,
    Verdict,
)
from drci.report.comment import fitted_summary
from drci.report.layout import report_of_pull
from drci.report.markdown import plain, safe_url
from drci.report.style import Style
from drci.report.templates import phrases

MAX_BYTES = 65_535
MAX_TITLE, MAX_LABEL, MAX_DESCRIPTION = 255, 20, 40
MAX_NAME = 1000
SCHEMA = 1
MAX_ANNOTATIONS = 50
"""GitHub takes no more in one request."""
# One text stands for a complaint about several lines.
OWN_PLACE = re.compile(r"^\S+\.\w+(?::\d+(?::\d+)?|\(\d+\)): ")


@dataclass(frozen=True)
class Button:
    label: str
    description: str
    identifier: str


@dataclass(frozen=True)
class Annotation:
    at: Pointer
    title: str
    message: str


@dataclass(frozen=True)
class CheckOutput:
    status: Literal["in_progress", "completed"]
    conclusion: str | None
    title: str
    summary: str
    text: str
    buttons: tuple[Button, ...] = ()

    @property
    def output(self) -> dict[str, str]:
        """The field of that name in GitHub's API."""
        return {"title": self.title, "summary": self.summary, "text": self.text}


def render_check(summary: Summary, style: Style) -> CheckOutput:
    conclusion = summary.conclusion
    titles = style.render("headline.md.j2", report=report_of_pull(summary), summary=summary)
    # A click on a workflow's own check starts no workflow.
    offered = _helpful_actions(summary) if conclusion and not style.stateless else ()
    return CheckOutput(
        status="completed" if conclusion else "in_progress",
        conclusion=conclusion and conclusion.value,
        title=plain(" · ".join(titles), MAX_TITLE),
        summary=fitted_summary(summary, style, _fits),
        text=_fenced_json(summary),
        buttons=tuple(_button(name, style) for name in offered),
    )


def render_empty_merge_group(style: Style) -> CheckOutput:
    """For a merge-queue entry on which no CI runs, so that a required check does not stall it."""
    languages = [phrases(language, style.templates_dir) for language in style.languages]
    title = plain(" · ".join(say.empty_merge_group for say in languages), MAX_TITLE)
    summary = "\n\n".join(say.empty_merge_group_detail for say in languages)
    return CheckOutput("completed", Conclusion.SUCCESS.value, title, summary, text="")


def render_cache(text: str, style: Style) -> CheckOutput:
    """For the check in which the Action keeps what it has read. It says nothing about the code."""
    languages = [phrases(language, style.templates_dir) for language in style.languages]
    title = plain(" · ".join(say.cache_check for say in languages), MAX_TITLE)
    summary = "\n\n".join(say.cache_check_detail for say in languages)
    return CheckOutput("completed", "neutral", title, summary, text)


def annotations_of(summary: Summary, style: Style) -> list[Annotation]:
    """They cannot be changed later, so they say what broke and leave out whose fault it is."""
    language = style.languages[0]
    say = phrases(language, style.templates_dir)
    findings = sorted(summary.findings, key=lambda finding: finding.excused)
    by_line = grouped((at for finding in findings for at in finding.pointers), str)
    return [
        Annotation(
            at,
            plain(at.title.say(language), MAX_TITLE),
            f"{plain(OWN_PLACE.sub('', at.text))}\n\n{say.annotation_note}",
        )
        for at, *_ in islice(by_line.values(), MAX_ANNOTATIONS)
    ]


def summary_json(summary: Summary) -> dict[str, Any]:
    """The whole summary for programs. Its keys are described in docs/comment.md."""
    findings = sorted(summary.findings, key=lambda finding: finding.excused)
    statuses = [job.status for job in summary.jobs]
    return {
        "schema": SCHEMA,
        "pull": summary.pull.number,
        "head_sha": summary.pull.head_sha,
        "base_sha": summary.base_sha,
        "answer": summary.answer.value,
        "conclusion": summary.conclusion and summary.conclusion.value,
        "running": summary.running,
        "stale": summary.held_as_stale is not None,
        "config_error": summary.config_error and plain(summary.config_error),
        "jobs": {status.value: statuses.count(status) for status in Status},
        "waiting_for": [plain(each.name, MAX_NAME) for each in summary.awaited],
        "untested": [plain(name, MAX_NAME) for name in summary.untested],
        "optional": [plain(job.name, MAX_NAME) for job in summary.jobs if job.is_optional],
        "unexcused": sum(not finding.excused for finding in findings),
        "excused": sum(finding.excused for finding in findings),
        "truncated": False,
        "findings": [_finding_json(finding) for finding in findings],
    }


def json_in(text: str) -> dict[str, Any]:
    """Reads back the text of a check. Nothing, for one that we did not write."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text.strip().removeprefix("```json").removesuffix("```"))
        if isinstance(found, dict) and found.get("schema") == SCHEMA:
            return found
    return {}


def _helpful_actions(summary: Summary) -> Iterator[str]:
    if not summary.pull.open:
        return
    worth_rerunning = {
        finding.verdict
        for finding in summary.findings
        if finding.remedy is Remedy.SAME_COMMIT
        and summary.reruns.get(finding.id) in (None, RerunState.REFUSED)
        and any(job.can_rerun for job in finding.jobs)
    }
    cancelled = report_of_pull(summary).cancelled
    if worth_rerunning or any(job.can_rerun for job in cancelled):
        yield "rerun-failed"
    if worth_rerunning & {Verdict.FLAKY, Verdict.INFRA}:
        yield "rerun-flaky"
    fixed = (finding for finding in summary.findings if finding.remedy is Remedy.FRESH_MERGE)
    outdated = summary.jobs if summary.held_as_stale else [job for f in fixed for job in f.jobs]
    # drci can make a fresh merge only for its own cells.
    if any(job.cell for job in outdated) and not summary.pull.conflicts:
        yield "fresh-run"


def _button(identifier: str, style: Style) -> Button:
    say = phrases(style.languages[0], style.templates_dir)
    label, description = say.button_labels[identifier], say.button_descriptions[identifier]
    return Button(plain(label, MAX_LABEL), plain(description, MAX_DESCRIPTION), identifier)


def _finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "verdict": finding.verdict.value,
        "reason": finding.reason.value,
        "excused": finding.excused,
        "remedy": finding.remedy.value,
        "category": finding.failure.category.value,
        "text": plain(finding.failure.text),
        "rank": finding.failure.rank,
        "tests": [plain(test, MAX_NAME) for test in finding.failure.tests],
        "signatures": list(finding.signatures),
        "jobs": [_job_json(job) for job in finding.jobs],
        "evidence": finding.proof and _job_json(finding.proof),
        "issue": finding.issue,
        "alert": finding.alert,
        "broken_by": finding.origin and _commit_json(finding.origin.culprit),
        "origin": finding.origin and _origin_json(finding.origin),
        "bisect": finding.bisect and finding.bisect.state.value,
        "differs_in": finding.difference and finding.difference.aspect.value,
        "pointers": [
            {"path": plain(at.path, MAX_NAME), "line": at.line} for at in finding.pointers
        ],
    }


def _origin_json(origin: Origin) -> dict[str, Any]:
    return {
        "last_good": origin.last_good,
        "first_bad": origin.first_bad,
        "commits": origin.count or None,
        "pulls": list(origin.pulls),
    }


def _commit_json(commit: Commit | None) -> dict[str, Any] | None:
    return None if commit is None else {"sha": commit.sha, "pull": commit.pull}


def _job_json(job: Job) -> dict[str, Any]:
    return {"name": plain(job.name, MAX_NAME), "url": safe_url(job.url)}


def _fenced_json(summary: Summary) -> str:
    """Lists are shortened until it fits. The counts and the conclusion always stay whole."""
    whole = data = summary_json(summary)
    room = 512
    while not _fits(text := _fenced(data)):
        room = room * 3 // 4
        data = _shortened(whole, room) | {"truncated": True}
    return text


def _shortened(value: Any, room: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, room) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item, room) for item in value[:room]]
    return value


def _fenced(data: dict[str, Any]) -> str:
    # These can only be inside a string, where the escape means the same and ends no fence.
    inert = {ord(character): f"\\u{ord(character):04x}" for character in "`<@"}
    return f"```json\n{json.dumps(data).translate(inert)}\n```"


def _fits(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES
