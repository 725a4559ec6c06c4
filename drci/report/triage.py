"""Diagnoses as terminal text, JSON and Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from drci.model import Diagnosis, Failure, Job, Position, Provider, SourceLine, Status
from drci.report.terminal import printable
from drci.sameness import by_cause

Document = dict[str, Any]

SCHEMA = 1
NAMES_SHOWN = 10
STEP_CHARS = 80
CHARS_THAT_TELL_A_LINE = 200


def failure_json(failure: Failure) -> dict[str, object]:
    return {
        "category": failure.category.value,
        "line": failure.line,
        "rank": failure.rank,
        "tests": list(failure.tests),
        "text": failure.text,
        "signature": failure.signature,
        "cause": failure.cause,
        "rule": failure.rule,
        "step": failure.step,
        "files": list(failure.files),
        "title": failure.title.en,
        "explanation": failure.explanation.en,
        "advice": failure.advice.en,
        "excerpt": list(failure.excerpt),
        "comparable": not failure.vague,
        "stopped_tests": failure.stopped_tests,
        "repeats": failure.repeats,
        "frames": [_frame_json(frame) for frame in failure.frames if not frame.is_installed],
    } | ({"positions": list(map(_position_json, failure.positions))} if failure.positions else {})


def _position_json(position: Position) -> dict[str, object]:
    return {
        "ranks": position.ranks,
        "standing": position.standing.value,
        "collective": position.collective,
        "frames": list(map(_frame_json, position.frames)),
    }


def _frame_json(frame: SourceLine) -> dict[str, object]:
    return {"path": frame.path, "line": frame.line, "function": frame.function}


def failure_text(failure: Failure, language: str = "en") -> str:
    """A few lines for a terminal, with no escape codes and no final newline."""
    places = [
        failure.category.value,
        f"line {failure.line}" if failure.line else "",
        f"rank {failure.rank}" if failure.rank is not None else "",
        f"in {failure.step[:STEP_CHARS]}" if failure.step else "",
    ]
    lines = [
        f"{failure.title.say(language)} ({', '.join(filter(None, places))})".strip(),
        *_listed("test", failure.tests),
        *_listed("file", failure.files),
        *_quoted(failure),
        *(f"  {text.say(language)}" for text in (failure.explanation, failure.advice) if text.en),
    ]
    return "\n".join(map(printable, lines))


def diagnosis_document(source: str, diagnosis: Diagnosis, error: str | None = None) -> Document:
    document = {
        "schema": SCHEMA,
        "source": source,
        "flaky_tests": list(diagnosis.flaky_tests),
        "failures": [failure_json(failure) for failure in diagnosis.failures],
    }
    if diagnosis.other_errors:
        document["other_errors"] = [failure_json(other) for other in diagnosis.other_errors]
    if diagnosis.refused:
        document["refused"] = list(diagnosis.refused)
    return document | ({"error": error} if error else {})


def diagnosis_text(
    source: str,
    diagnosis: Diagnosis,
    language: str = "en",
    more: Callable[[Failure], list[str]] = lambda _: [],
) -> str:
    """Tests that fail in the same way are shown together, and so are one tool's complaints.

    `more` gives further lines for a failure.
    """
    alike_ones = by_cause(diagnosis.failures, lambda failure: failure)
    count = {0: "no failure found", 1: "1 cause"}.get(len(alike_ones), f"{len(alike_ones)} causes")
    paragraphs = [printable(f"{source}: {count}")]
    causes = (
        replace(failures[0], tests=tuple(test for failure in failures for test in failure.tests))
        for failures in alike_ones
    )
    for _, (first, *alike) in groupby(causes, key=_kind):
        others = [f"line {failure.line}: {failure.text}" for failure in alike]
        lines = [failure_text(first, language), *map(printable, _listed("also", others))]
        paragraphs.append("\n".join(lines + more(first)))
    if flaky := _listed("passed on a retry", diagnosis.flaky_tests):
        paragraphs.append("\n".join(map(printable, flaky)))
    return "\n\n".join(paragraphs)


def diagnoses_markdown(diagnoses: Sequence[tuple[str, Diagnosis]], languages: Sequence[str]) -> str:
    """One entry for each cause, however many of the logs have it."""
    # Jinja2 is slow to import, and only this format needs it.
    from drci.report.comment import render_jobs

    jobs = [
        Job(
            key=str(index),
            name=source,
            provider=Provider.STATUS,
            status=Status.FAILED if diagnosis.failures else Status.PASSED,
            failures=diagnosis.failures,
            flaky_tests=diagnosis.flaky_tests,
        )
        for index, (source, diagnosis) in enumerate(diagnoses)
    ]
    return render_jobs(jobs, languages)


def _kind(failure: Failure) -> object:
    """The same for complaints about files that differ only in their line and its text."""
    alone = failure.tests or not (failure.files and failure.line)
    return failure if alone else (failure.rule, failure.step, failure.rank)


def _quoted(failure: Failure) -> list[str]:
    """The excerpt, with an arrow at the cause."""
    lines = failure.excerpt or (failure.text,)
    start = failure.text[:CHARS_THAT_TELL_A_LINE]
    cause = next((index for index, line in enumerate(lines) if start in line), None)
    return [f"{'>' if index == cause else ' '} | {line}" for index, line in enumerate(lines)]


def _listed(label: str, names: Sequence[str]) -> list[str]:
    lines = [f"  {label}: {name}" for name in names[:NAMES_SHOWN]]
    if len(names) > NAMES_SHOWN:
        lines.append(f"  and {len(names) - NAMES_SHOWN} more")
    return lines
